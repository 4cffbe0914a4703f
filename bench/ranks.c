/* What one rank of many spends on choosing a distributed course and on its own schedule, apart from compiling passes.
 */
#include "base/clock.h"
#include "dist/decide.h"
#include "dist/schedule.h"

#include <stdio.h>

typedef struct {
    const char *name;
    whorl_problem problem;
    whorl_spread spread;
    int ranks;
} Case;

static void measure(Context *context, void *argument) {
    const Case *c = argument;
    Terms terms = {.context = context};
    whorl_dist_options options = {{c->spread}, {c->spread}, WHORL_PAIRWISE, .chunks = 1};
    double start = seconds_now();
    Task task = task_read(&terms, &c->problem, sizeof c->problem, &options, sizeof options, c->ranks / 3, c->ranks);
    Description cluster = usual_cluster(context, 1);
    Schedule schedule = schedule_of(&task, courses_for(&task, &cluster).items, NULL);
    printf("| %s | %d | %lld | %.1f ms | %.1f MB |\n", c->name, c->ranks, (long long)schedule.traffic.messages,
           1e3 * (seconds_now() - start), 1e-6 * (double)context->arena.total);
}

int main(void) {
    Case cases[] = {{"pencils", {.n = {8192, 8192, 8192}}, WHORL_ANY_SPREAD}, {"2-D slabs", {.n = {400000, 400000}}}};
    whorl_error error;
    printf("| problem | ranks | messages | time | memory |\n");
    for (Case *c = cases; c < cases + LENGTH(cases); c++)
        for (c->ranks = 100; c->ranks <= 100000; c->ranks *= 10)
            if (context_run(measure, c, &error)) return fprintf(stderr, "%s\n", error.message), 1;
    return 0;
}
