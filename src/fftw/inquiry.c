/* What a program can ask about a plan, and about the library. */
#include "layer.h"

/* A program gets its own copy of these when it is linked, so they have the sizes of Debian's for x86-64. */
const char FFTW(version)[21] = "fftw-3.3.10-whorl";
const char FFTW(cc)[96] = "Whorl " WHORL_VERSION;
const char FFTW(codelet_optim)[1] = "";

static whorl_cost cost_of_plan(const Plan *plan) {
    return plan->plan ? whorl_plan_cost(plan->plan) : whorl_dist_cost(plan->distributed);
}
static const char *formula_of(const Plan *plan) {
    return plan->plan ? whorl_plan_formula(plan->plan) : whorl_dist_formula(plan->distributed);
}

void FFTW(flops)(Plan *plan, double *additions, double *multiplications, double *fused) {
    whorl_cost cost = cost_of_plan(plan);
    *additions = cost.additions;
    *multiplications = cost.multiplications;
    *fused = cost.fused_multiply_adds;
}

double FFTW(estimate_cost)(Plan *plan) { return cost_of_plan(plan).predicted_cycles; }

/* In one unit, so that a plan that was too long to time compares with one that was not. */
double FFTW(cost)(Plan *plan) {

    whorl_cost cost = cost_of_plan(plan);
    return cost.measured_seconds > 0 ? cost.measured_seconds * WHORL_NOMINAL_HERTZ : cost.predicted_cycles;
}

#define PLAN_FORMAT "(whorl-plan\n%s)"

void FFTW(fprint_plan)(Plan *plan, FILE *file) { fprintf(file, PLAN_FORMAT, formula_of(plan)); }
void FFTW(print_plan)(Plan *plan) { FFTW(fprint_plan)(plan, stdout); }

char *FFTW(sprint_plan)(Plan *plan) {
    char *text = NULL;
    return asprintf(&text, PLAN_FORMAT, formula_of(plan)) < 0 ? NULL : text;
}
