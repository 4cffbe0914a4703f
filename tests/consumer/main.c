/* A program outside the project. It must also be valid C++. */
#include <string.h>
#include <whorl.h>

/* The library has a function of this name, which must not clash with a program's. */
int product(void) { return 0; }

int main(void) {
    whorl_problem problem;
    memset(&problem, 0, sizeof problem);
    problem.n[0] = 2;
    whorl_plan *plan = NULL;
    double in[] = {3, 0, 1, 0}, out[4] = {0};
    if (whorl_plan_create(&plan, &problem, NULL) || whorl_execute(plan, in, out)) return 1;
    whorl_plan_destroy(plan);
    return out[0] == 4 && out[2] == 2 ? product() : 1;
}
