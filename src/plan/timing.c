#include "plan/timing.h"
#include "plan/threads.h"

#include "base/clock.h"
#include "base/integers.h"
#include "run/pages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TRIAL_ROUND_SECONDS = 15e-6, FRESH_BYTES_PER_SECOND = 1e9;
enum { TRIAL_ROUNDS = 5, RUNS_WORTH_STARTING = 24, LOWERINGS_WORTH_STARTING = 3 };

static double time_runs(const Executable *executable, const void *in, void *second, void *out, void *workspace,
                        int64_t runs) {
    double start = seconds_now();
    for (int64_t i = 0; i < runs; i++) executable_run_with_second(executable, in, second, out, workspace);
    return seconds_now() - start;
}

double time_executable(const Executable *executable, const void *in, void *out, void *workspace, double round_seconds,
                       int rounds) {
    void *second = allocate_for_streaming(executable->second_bytes + 1);
    if (!second) return INFINITY;
    time_runs(executable, in, memset(second, 0, executable->second_bytes), out, workspace,
              1); /* takes the page faults */
    int64_t runs = 1;
    double best = 0;
    while ((best = time_runs(executable, in, second, out, workspace, runs)) < round_seconds) runs *= 2;
    for (int round = 1; round < rounds; round++)
        best = fmin(best, time_runs(executable, in, second, out, workspace, runs));
    free(second);
    return best / (double)runs;
}

/* Split parts may be anywhere, so for timing they follow each other. */
static Span span_for_timing(Context *context, Layout *layout) {
    Span span = layout_span(context, *layout);
    if (llabs(layout->imaginary) > span.high - span.low)
        layout->imaginary = round_up(span.high - span.low + 1, MAX_VECTOR_BYTES);
    return (Span){span.low + min64(layout->imaginary, 0), span.high + max64(layout->imaginary, 0)};
}

/* Zeros, which stay zeros in place. NULL if there is no memory. */
static char *new_array(Context *context, Span span, int real_bytes, int64_t skew) {
    void **memory = context_owned(context, sizeof *memory, free_owned);
    size_t bytes = (size_t)((span.high - span.low + 1) * real_bytes + skew);
    if (exceeds_machine(bytes) || posix_memalign(memory, 2 * (size_t)ARRAY_SKEW_BYTES, bytes) != 0) return NULL;
    return (char *)memset(*memory, 0, bytes) + skew - span.low * real_bytes;
}

bool trials_prepare(Trials *trials, Cost cost) {
    Context *context = trials->terms->context;
    Request *request = &trials->request;
    int real_bytes = request->target.real_bytes;
    Span in = span_for_timing(context, &request->arrays.in), out = span_for_timing(context, &request->arrays.out);
    double bytes = (double)(in.high - in.low + out.high - out.low) * real_bytes;
    double least_seconds = RUNS_WORTH_STARTING * cost.cycles / WHORL_NOMINAL_HERTZ +
                           LOWERINGS_WORTH_STARTING * lowering_seconds(cost) + bytes / FRESH_BYTES_PER_SECOND;
    if (seconds_now() + least_seconds > request->deadline) return false;
    if (request->arrays.in_place) out = (Span){min64(in.low, out.low), max64(in.high, out.high)};
    trials->out = new_array(context, out, real_bytes, ARRAY_SKEW_BYTES + request->timing_offset);
    trials->in = request->arrays.in_place ? trials->out : new_array(context, in, real_bytes, request->timing_offset);
    return trials->in && trials->out;
}

typedef struct {
    Trials *trials;
    const Term *formula;
    double seconds;
} Trial;

static void run_trial(Context *context, void *argument) {
    Trial *trial = argument;
    Trials *trials = trial->trials;
    const Request *request = &trials->request;
    Terms terms = terms_extending(context, trials->terms);
    const Term *formula = trials->threads > 1
                              ? spread_over_threads(&terms, request, trial->formula, trials->threads).formula
                              : trial->formula;
    Program program = pipeline_lower(&terms, request, formula);
    const Executable *executable = executable_for_context(context, request->target.machine.isa, &program);
    if (request->memory_limit && executable_bytes(executable) > (size_t)request->memory_limit) return;
    void *workspace = NEW(context, char, (int64_t)executable->workspace_bytes);
    trial->seconds = time_executable(executable, trials->in, trials->out, workspace, TRIAL_ROUND_SECONDS, TRIAL_ROUNDS);
}

double time_trial(void *state, const Term *formula) {
    Trials *trials = state;
    Trial trial = {trials, formula, INFINITY};
    context_run(run_trial, &trial, NULL);
    return trial.seconds;
}
