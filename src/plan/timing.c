#include "plan/timing.h"

#include "base/clock.h"
#include "base/integers.h"

#include <math.h>
#include <stdlib.h>

static const double TRIAL_ROUND_SECONDS = 15e-6, CYCLES_PER_SECOND = 3e9;
enum { TRIAL_ROUNDS = 5, RUNS_WORTH_STARTING = 24 };

static double time_runs(const Executable *executable, const void *in, void *out, void *workspace, int64_t runs) {
    double start = seconds_now();
    for (int64_t i = 0; i < runs; i++) executable_run(executable, in, out, workspace);
    return seconds_now() - start;
}

double time_executable(const Executable *executable, const void *in, void *out, void *workspace, double round_seconds,
                       int rounds) {
    executable_run(executable, in, out, workspace); /* takes the page faults */
    int64_t runs = 1;
    double best = 0;
    while ((best = time_runs(executable, in, out, workspace, runs)) < round_seconds) runs *= 2;
    for (int round = 1; round < rounds; round++) best = fmin(best, time_runs(executable, in, out, workspace, runs));
    return best / (double)runs;
}

bool trial_fits(const Request *request, double cycles) {
    return seconds_now() + RUNS_WORTH_STARTING * cycles / CYCLES_PER_SECOND < request->deadline;
}

/* The elements that an array touches, before and from its element 0. */
typedef struct {
    int64_t below, above;
} Span;

static Span span_of(Layout layout, int64_t length) {
    Span span = {0, layout.count ? 1 : length};
    for (int i = 0; i < layout.count; i++) {
        int64_t reach = layout.axes[i].stride * (layout.axes[i].size - 1);
        span = (Span){span.below + max64(-reach, 0), span.above + max64(reach, 0)};
    }
    return span;
}

/* Zeros, which stay zeros in place. */
static char *new_array(Context *context, Span span, int element_size, int64_t skew) {
    return (char *)arena_allocate_pages(context, (span.below + span.above) * element_size + skew) + skew +
           span.below * element_size;
}

typedef struct {
    Trials *trials;
    const Term *formula;
    double seconds;
} Trial;

static void run_trial(Context *context, void *argument) {
    Trial *trial = argument;
    Trials *trials = trial->trials;
    const Request *request = trials->request;
    Terms terms = terms_extending(context, trials->terms);
    Program program = pipeline_lower(&terms, request, trial->formula);
    const Executable *executable = executable_for_context(context, request->target.machine.isa, &program);
    void *workspace = NEW(context, char, (int64_t)executable->workspace_bytes);
    trial->seconds = time_executable(executable, trials->in, trials->out, workspace, TRIAL_ROUND_SECONDS, TRIAL_ROUNDS);
}

double time_trial(void *state, const Term *formula) {
    Trials *trials = state;
    const Request *request = trials->request;
    if (!trials->in) {
        Context *context = trials->terms->context;
        int size = element_bytes(&request->target);
        Span in = span_of(request->arrays.in, formula->columns), out = span_of(request->arrays.out, formula->rows);
        Span both = {max64(in.below, out.below), max64(in.above, out.above)};
        trials->out =
            new_array(context, request->arrays.in_place ? both : out, size, ARRAY_SKEW_BYTES + request->timing_offset);
        trials->in = request->arrays.in_place ? trials->out : new_array(context, in, size, request->timing_offset);
    }
    Trial trial = {trials, formula, INFINITY};
    context_run(run_trial, &trial, NULL);
    return trial.seconds;
}
