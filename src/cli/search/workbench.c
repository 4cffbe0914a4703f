#include "cli/search/workbench.h"

#include "base/clock.h"
#include "base/integers.h"
#include "cli/model/prediction.h"
#include "cli/model/rates.h"
#include "cli/report.h"
#include "formula/syntax.h"
#include "gen/embedded.h"
#include "gen/interruption.h"
#include "gen/preamble.h"
#include "plan/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 7, MOST_CANDIDATES = 20000 };
static const double ROUND_SECONDS = 3e-4;

typedef struct {
    Workbench *bench;
    const Proposal *proposal;
    Candidate candidate;
} Trial;

Request request_with(const Workbench *bench, const Term *formula) {
    Request request = bench->request;
    request.formula = formula;
    return request;
}

static const void *run_here(Context *context, Trial *trial, const Program *program, void *in) {
    const Workbench *bench = trial->bench;
    int64_t bytes = (int64_t)bench->probe.bytes;
    const Executable *executable = executable_for_context(context, bench->request.target.machine.isa, program);
    void *workspace = NEW(context, char, (int64_t)executable->workspace_bytes);
    void *out = bench->request.arrays.in_place
                    ? in
                    : (char *)arena_allocate_pages(context, bytes + ARRAY_SKEW_BYTES) + ARRAY_SKEW_BYTES;
    executable_run_with_second(executable, in,
                               program->has_state ? NEW(context, char, program->second_bytes) : bench->probe.second,
                               out, workspace);
    const void *result = COPY(context, char, out, bytes);
    memset(in, 0, (size_t)bytes);
    trial->candidate.seconds = time_executable(executable, in, out, workspace, ROUND_SECONDS, ROUNDS);
    return result;
}

static const void *run_compiled(Terms *t, Trial *trial, Compilation compiled, const void *in) {
    Context *context = t->context;
    const Workbench *bench = trial->bench;
    size_t bytes = bench->probe.bytes, second_bytes = (size_t)compiled.program.second_bytes;
    Text source = text_create(context), code = generate_standalone(t, &bench->request, compiled, &bench->wishes).source;
    TEMPLATE(&source, "stopwatch.in", NULL);
    text_append(&source, code.bytes, code.length);
    TEMPLATE(&source, "trial.in", bench->wishes.name, formatted(context, "%zu", bytes),
             bench->request.arrays.in_place ? "1" : "0", macro_prefix(context, bench->wishes.name),
             formatted(context, "%g", ROUND_SECONDS), formatted(context, "%d", ROUNDS),
             formatted(context, "%zu", second_bytes), second_bytes ? "trial_second, " : "");
    Text input = text_create(context);
    text_append(&input, in, bytes);
    text_append(&input, compiled.program.has_state ? NEW(context, char, (int64_t)second_bytes) : bench->probe.second,
                second_bytes);

    Text output =
        toolchain_run(context, bench->toolchain, &source, compiled.formula->threads > 0, input.bytes, input.length);
    if (output.length != bytes + sizeof(double))
        context_fail(context, WHORL_INVALID, "the compiled program wrote %zu bytes, not %zu", output.length,
                     bytes + sizeof(double));
    memcpy(&trial->candidate.seconds, output.bytes + bytes, sizeof(double));
    return output.bytes;
}

static void run_trial(Context *context, void *argument) {
    Trial *trial = argument;
    const Workbench *bench = trial->bench;
    Context *lasting = bench->call->context;
    Candidate *candidate = &trial->candidate;
    Terms terms = terms_extending(context, &bench->call->terms);
    Request request = request_with(bench, trial->proposal->formula);
    Compilation compiled = pipeline_compile(&terms, &request);
    Text finished = text_create(context), rules = text_create(context);
    formula_print(&finished, search_solution(compiled.search).term);
    search_print_derivation(&rules, compiled.search);
    if (compiled.thread_search) search_print_derivation(&rules, compiled.thread_search);
    candidate->finished = formatted(lasting, "%s", finished.bytes);
    candidate->rules = formatted(lasting, "%s%s%s", candidate->rules,
                                 *candidate->rules && rules.length ? "\nand then:\n" : "", rules.bytes);
    Work work = work_of(context, &request.target.machine, &compiled.program);
    work.kernels.items = COPY(lasting, Demand, work.kernels.items, work.kernels.count);
    candidate->work = work;
    candidate->table_bytes = compiled.program.table_bytes;
    candidate->workspace_bytes = program_buffer_bytes(&compiled.program);

    void *in = arena_allocate_pages(context, (int64_t)bench->probe.bytes);
    probe_write_input(&bench->probe, in);
    const void *out =
        bench->toolchain ? run_compiled(&terms, trial, compiled, in) : run_here(context, trial, &compiled.program, in);
    double error = probe_error(&bench->probe, out);
    candidate->roundings = error / bench->probe.rounding;
    if (!(candidate->roundings <= roundings_allowed(bench->probe.formula)))
        context_fail(context, WHORL_INVALID, "its result is wrong, by %.2g relative", error);
}

static void show_progress(const Workbench *bench) {
    if (!isatty(STDERR_FILENO)) return;
    double best = INFINITY;
    for (int i = 0; i < bench->candidates.count; i++) best = fmin(best, bench->candidates.items[i].seconds);
    fprintf(stderr, "\r%d tried in %.0f of at most %.0f s; the best takes %s\033[K", bench->candidates.count,
            seconds_now() - bench->start, bench->time_limit, isfinite(best) ? time_text(best).bytes : "-");
}

/* A name leaves out the details that no rule stands for. */
static const char *unique_name(Workbench *bench, const char *name) {
    Context *context = bench->call->context;
    void **place = map_place(context, &bench->name_uses, hash_bytes(0, name, strlen(name)));
    if (!*place) *place = NEW(context, int, 1);
    int uses = ++*(int *)*place;
    return formatted(context, uses > 1 ? "%s (%d)" : "%s", name, uses);
}

static double time_proposal(Judge *self, const Proposal *proposal) {
    Workbench *bench = (Workbench *)self;
    Context *context = bench->call->context;
    Trial trial = {bench,
                   proposal,
                   {unique_name(bench, proposal->name), formatted(context, "%s", proposal->rules),
                    .readable = proposal->readable, .number = bench->candidates.count + 1}};
    whorl_error error;
    if (context_run(run_trial, &trial, &error)) {
        if (is_interrupted()) return INFINITY;
        trial.candidate.failure = formatted(context, "%s", error.message);
        trial.candidate.seconds = INFINITY;
    }
    PUSH(context, bench->candidates, trial.candidate);
    show_progress(bench);
    return trial.candidate.seconds;
}

static bool is_out_of_time(Judge *self) {
    const Workbench *bench = (const Workbench *)self;
    return is_interrupted() || seconds_now() - bench->start > bench->time_limit ||
           bench->candidates.count >= MOST_CANDIDATES;
}

static int compare_times(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return a->seconds != b->seconds ? (a->seconds > b->seconds) - (a->seconds < b->seconds) : a->number - b->number;
}

/* Behind a run command there may be another machine, which only a description can tell of. The rates are
 * those of floating point. */
static void add_bounds(Workbench *bench) {
    Invocation *call = bench->call;
    LIST(Work) works = {0};
    for (int i = 0; i < bench->candidates.count && !bench->candidates.items[i].failure; i++)
        PUSH(call->context, works, bench->candidates.items[i].work);
    if (!works.count || call->options.is_q15 || (call->options.runner && !call->described)) return;
    Machine host = machine_current(call->context);
    if (!bench->request.target.machine.c_target) host = bench->request.target.machine;
    Rates rates =
        call->described ? call->described->rates : measure_rates_for(call->context, &host, works.items, works.count);
    for (int i = 0; i < works.count; i++)
        bench->candidates.items[i].bound = predict(&works.items[i], &bench->request.target.machine, &rates).bound;
}

void workbench_run(Workbench *bench, Space *space, Strategy strategy) {
    Invocation *call = bench->call;
    bench->judge = (Judge){time_proposal, is_out_of_time};
    bench->probe = probe_create(&call->terms, &bench->request);
    bench->start = seconds_now();
    interruption_watch(true);
    bench->is_complete = explore_space(call->context, space, strategy, call->options.seed, &bench->judge);
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
    if (!bench->candidates.count)
        context_fail(call->context, WHORL_INVALID, "interrupted before any candidate was timed");
    qsort(bench->candidates.items, (size_t)bench->candidates.count, sizeof(Candidate), compare_times);
    add_bounds(bench);
}
