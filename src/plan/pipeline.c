#include "plan/pipeline.h"

#include "base/integers.h"
#include "plan/row_sums.h"
#include "plan/timing.h"
#include "search/tune.h"

#include <math.h>
#include <stdlib.h>

/* How many of each goal's options are kept for timing, by effort. */
static const int options_kept[] = {[WHORL_ESTIMATE] = 1, [WHORL_MEASURE] = 64, [WHORL_PATIENT] = 200};

static bool ends_contiguously(Layout layout) {
    return layout.axes[layout.count - 1].stride == (layout.imaginary ? 2 : 1) && layout.imaginary <= 1;
}

/* As if the array were one evenly strided vector along its outermost axis. A half spectrum has one element more. */
static int crowding_in(const Target *target, Layout layout) {
    Axis outermost = {1, 0};
    for (int i = 0; i < layout.count; i++)
        if (llabs(layout.axes[i].stride) > outermost.stride)
            outermost = (Axis){layout.axes[i].size, llabs(layout.axes[i].stride)};
    return (int)max64(
        crowding_of(&target->machine, (outermost.size & ~INT64_C(1)) * outermost.stride * target->real_bytes), 1);
}

Request contiguous_request(Context *context, Target target, const Term *formula, bool in_place) {
    return (Request){.target = target, .formula = formula, .arrays = contiguous_arrays(context, formula, in_place)};
}

static FastMemory fast_memory_of(const Request *request) {
    const Machine *machine = &request->target.machine;
    int64_t in = bytes_in(request->formula, &request->target), out = bytes_out(request->formula, &request->target);
    return fast_memory_for(machine, fast_memory_bytes(machine), machine->packet_bytes,
                           request->arrays.in_place ? max64(in, out) : in + out);
}

Setting pipeline_setting(const Request *request) {
    const Target *target = &request->target;
    return (Setting){.target = target,
                     .memory_limit = request->memory_limit,
                     .stream = fast_memory_of(request),
                     .in_place = request->arrays.in_place,
                     .vec = vector_elements(target),
                     .lanes = 1,
                     .output_is_spare = !request->arrays.in_place && ends_contiguously(request->arrays.out),
                     .exhaustive = request->effort != WHORL_ESTIMATE,
                     .in_crowding = crowding_in(target, request->arrays.in),
                     .out_crowding = crowding_in(target, request->arrays.out)};
}

Compilation pipeline_spread(Terms *t, const Request *request, const Term *finished, int threads) {
    Setting setting = pipeline_setting(request);
    setting.places_threads = true;
    Search *search = search_create(t, par(t, threads, finished), setting, 1);
    Solution solution = search_solution(search);
    return (Compilation){.thread_search = search, .formula = solution.term, .cost = solution.cost};
}

static void check_machine_holds(Context *context, Cost cost) {
    double bytes = fmin(cost.table_bytes + cost.buffer_bytes + cost.planning_bytes, 0x1p62);
    if (exceeds_machine((size_t)bytes))
        context_fail(context, WHORL_NO_MEMORY, "out of memory: the plan needs about %.0f GiB", bytes / 0x1p30);
}

/* The model only estimates what a plan needs, so where that is near the limit, it is compiled to see. */
static bool is_within_limit(Terms *t, const Request *request, const Term *formula, Cost cost) {
    if (!request->memory_limit) return true;
    if (cost.table_bytes + cost.buffer_bytes > 2 * (double)request->memory_limit) return false;
    check_machine_holds(t->context, cost);
    Program program = pipeline_lower(t, request, formula);
    Code code = emit_program(t->context, request->target.machine.isa, &program);
    Executable outline = executable_outline(&program, &code);
    return executable_bytes(&outline) <= (size_t)request->memory_limit;
}

/* They are counted after the search, and so have no say in the arithmetic. */
static int threads_for(Terms *t, const Request *request, Solution serial) {
    static const double GAIN_WORTH_MORE_THREADS = 1.1, LEAST_CYCLES = 4000;
    if (serial.term->threads || request->threads < 2) return 1;
    if (request->exact_threads) return request->threads;
    if (serial.cost.cycles < LEAST_CYCLES) return 1;
    int best = 1, most = (int)min64(request->threads, machine_cores(&request->target.machine));
    double least = INFINITY;
    for (int threads = 1; threads < 2 * most; threads *= 2) {
        Compilation spread = pipeline_spread(t, request, serial.term, (int)min64(threads, most));
        if (spread.cost.cycles * GAIN_WORTH_MORE_THREADS > least) continue;
        if (threads > 1 && !is_within_limit(t, request, spread.formula, spread.cost)) break;
        best = (int)min64(threads, most);
        least = spread.cost.cycles;
    }
    return best;
}

/* Under a memory limit, with ever smaller panels until the plan fits. */
static Search *search_for(Terms *t, const Request *request, const Term *formula) {
    enum { SMALLEST_FAST_MEMORY = 32 << 10 };
    Setting setting = pipeline_setting(request);
    for (;; setting.stream.bytes /= 2) {
        Search *search = search_create(t, formula, setting, options_kept[request->effort]);
        if (!request->memory_limit || !search->uses_rules || setting.stream.bytes <= SMALLEST_FAST_MEMORY)
            return search;
        Solution solution = search_solution(search);
        if (is_within_limit(t, request, solution.term, solution.cost)) return search;
    }
}

Compilation pipeline_rewrite(Terms *t, const Request *request) {
    const Term *formula = request->formula;
    bool names_threads = formula->kind == TERM_PAR && !is_finished(formula);
    Search *search = search_for(t, request, names_threads ? formula->child[0] : formula);
    Solution solution = search_solution(search);
    Trials trials = {.terms = t,
                     .request = *request,
                     .threads = names_threads ? (int)formula->param[0] : threads_for(t, request, solution)};
    if (request->effort != WHORL_ESTIMATE && trials_prepare(&trials, solution.cost.cycles)) {
        search_tune(search, time_trial, &trials, trials.request.deadline);
        solution = search_solution(search);
    }
    Compilation c = {.formula = solution.term, .cost = solution.cost};
    if (trials.threads > 1) c = pipeline_spread(t, request, solution.term, trials.threads);
    c.search = search;
    return c;
}

Program pipeline_lower(Terms *t, const Request *request, const Term *formula) {
    CompilingSummer summer = compiling_summer(t, &request->target);
    return lower_formula(t, &request->target, formula, &request->arrays, &summer.summer);
}

Compilation pipeline_compile(Terms *t, const Request *request) {
    Compilation c = pipeline_rewrite(t, request);
    check_machine_holds(t->context, c.cost);
    c.program = pipeline_lower(t, request, c.formula);
    c.program.memory_limit = request->memory_limit;
    c.program.may_run_serially = !request->exact_threads && !request->formula->threads;
    return c;
}
