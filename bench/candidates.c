/* Times the search's candidates for some formulas, to show how far the cost model's choice is from the fastest.
 * Usage: candidates f32|f64 OFFSET_BYTES COUNT FORMULA... ; a negative COUNT also lists each candidate. */
#include "formula/syntax.h"
#include "plan/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int real_bytes, offset, count;
    bool lists;
    const char *formula;
    double loss;
} Job;

static double time_formula(Terms *t, const Request *request, const Term *formula, char *in, char *out) {
    Program program = pipeline_lower(t, request, formula);
    const Executable *executable = executable_for_context(t->context, request->target.machine.isa, &program);
    return time_executable(executable, in, out, NEW(t->context, char, (int64_t)executable->workspace_bytes), 1e-4, 9);
}

static void list_candidate(Context *context, const Search *search, double cycles, double seconds) {
    printf("%10.0f cycles modelled %10.1f ns  variant %2u ", cycles, 1e9 * seconds,
           search->root->options[search->root->chosen].choice.variant);
    for (int i = 0; i < search->derivation.count; i++) {
        const Goal *goal = search->derivation.items[i];
        const Option *option = &goal->options[goal->chosen];
        if (!goal->setting.in_kernel || goal->setting.vec > 1)
            printf(" %lld:%s(%lld,%u)", (long long)goal->term->rows, option->rule->name,
                   (long long)option->choice.value, option->choice.variant);
    }
    puts("");
}

static void compare(Context *context, void *argument) {
    Job *job = argument;
    Terms terms = {.context = context};
    Request request = contiguous_request(context, (Target){machine_current(context), job->real_bytes},
                                         formula_parse(&terms, job->formula), false);
    request.arrays.in_place = getenv("IP");
    if (getenv("IP")) request.arrays.input_is_expendable = 1;
    request.effort = job->lists ? WHORL_PATIENT : WHORL_ESTIMATE;
    Search *search = search_create(&terms, request.formula, pipeline_setting(&request), job->count);
    int64_t bytes = request.formula->widest * element_bytes(&request.target) + 4096;
    char *in = (char *)arena_allocate_pages(context, bytes) + job->offset,
         *out = (char *)arena_allocate_pages(context, bytes) + 2048 + job->offset;
    if (getenv("IP")) out = in;
    memset(in, 0, (size_t)bytes - 4096); /* or all its pages would be one */
    double first = 0, best = INFINITY;
    for (int option = 0; option < search->root->option_count; option++) {
        search->root->chosen = option;
        Solution solution = search_solution(search);
        double seconds = time_formula(&terms, &request, solution.term, in, out);
        if (job->lists) list_candidate(context, search, solution.cost.cycles, seconds);
        first = option == 0 ? seconds : first;
        best = fmin(best, seconds);
    }
    job->loss = first / best;
    printf("%s: the model's choice %.1f ns, the fastest %.1f ns, ratio %.2f\n", job->formula, 1e9 * first, 1e9 * best,
           job->loss);
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: candidates f32|f64 OFFSET_BYTES COUNT FORMULA...\n", stderr);
        return 2;
    }
    int count = (int)strtol(argv[3], NULL, 10);
    Job job = {strcmp(argv[1], "f32") == 0 ? sizeof(float) : sizeof(double), (int)strtol(argv[2], NULL, 10),
               abs(count) + !count, .lists = count < 0};
    double log_loss = 0;
    for (int i = 4; i < argc; i++) {
        job.formula = argv[i];
        whorl_error error;
        if (context_run(compare, &job, &error)) {
            fprintf(stderr, "candidates: %s\n", error.message);
            return 2;
        }
        log_loss += log(job.loss);
    }
    printf("geometric mean of the ratios %.3f\n", exp(log_loss / (argc - 4)));
    return 0;
}
