#include "plan/row_sums.h"

#include "plan/pipeline.h"

enum { LONGEST_EVALUATED = 1024 };

typedef struct {
    const CompilingSummer *summer;
    const Term *term;
    double *sums;
} Job;

static void compile_and_run(Context *context, void *argument) {
    Job *job = argument;
    const Term *term = job->term;
    Terms terms = terms_extending(context, job->summer->terms);
    Machine machine = job->summer->target->machine;
    if (machine.c_target) machine = machine_current(context); /* which is quicker than interpreting for that target */
    Request request = contiguous_request(context, (Target){machine, sizeof(double)}, term, false);
    int in_parts = term_is(term, TAKES_REAL) ? 1 : 2;
    double *ones = NEW(context, double, in_parts * term->columns);
    for (int64_t i = 0; i < term->columns; i++) ones[in_parts * i] = 1;
    pipeline_run_once(&terms, &request, term, ones, NULL, job->sums);
    for (int64_t i = term->rows - 1; i >= 0 && term_is(term, GIVES_REAL); i--) {
        job->sums[2 * i] = job->sums[i];
        job->sums[2 * i + 1] = 0;
    }
}

static const double *row_sums(const RowSummer *self, const Term *term) {
    if (term->widest <= LONGEST_EVALUATED || !is_finished(term)) return NULL;
    const CompilingSummer *summer = (const CompilingSummer *)self;
    Job job = {summer, term, NEW(summer->terms->context, double, 2 * term->rows)};
    context_run_nested(summer->terms->context, compile_and_run, &job);
    return job.sums;
}

CompilingSummer compiling_summer(Terms *t, const Target *target) { return (CompilingSummer){{row_sums}, t, target}; }
