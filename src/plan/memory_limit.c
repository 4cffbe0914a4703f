#include "plan/memory_limit.h"

#include "run/executable.h"

#include <math.h>

/* The cost model's estimate of a plan's bytes is not this many times too high. */
static const double ESTIMATE_SLACK = 4;
/* With smaller panels, tables and not buffers are what is left. */
enum { SMALLEST_FAST_MEMORY = 32 << 10 };
/* The estimate leaves out padding and maps, so each attempt aims lower by one part in this many. */
enum { TIGHTENING = 4 };

void check_machine_holds(Context *context, Cost cost) {
    double bytes = fmin(cost.table_bytes + cost.buffer_bytes + cost.planning_bytes, 0x1p62);
    if (exceeds_machine((size_t)bytes))
        context_fail(context, WHORL_NO_MEMORY, "out of memory: the plan needs about %.0f GiB", bytes / 0x1p30);
}

/* A plan that may be near the limit is compiled to see. */
static double bytes_needed(Terms *t, const Request *request, const Term *finished, Cost cost) {
    double estimate = cost.table_bytes + cost.buffer_bytes;
    if (estimate > ESTIMATE_SLACK * (double)request->memory_limit) return estimate;
    check_machine_holds(t->context, cost);
    Program program = pipeline_lower(t, request, finished);
    Code code = emit_program(t->context, request->target.machine.isa, &program);
    Executable outline = executable_outline(&program, &code);
    return (double)executable_bytes(&outline);
}

bool is_within_limit(Terms *t, const Request *request, const Term *finished, Cost cost) {
    return !request->memory_limit || bytes_needed(t, request, finished, cost) <= (double)request->memory_limit;
}

/* The rules are told of the limit only if they must be, and then get ever smaller panels. */
Search *search_within_limit(Terms *t, const Request *request, const Term *formula, int options_kept) {
    Setting setting = pipeline_setting(request);
    Search *best = search_create(t, formula, setting, options_kept);
    if (!request->memory_limit || !best->uses_rules) return best;
    Solution solution = search_solution(best);
    double least = bytes_needed(t, request, solution.term, solution.cost);
    for (setting.memory_limit = request->memory_limit; least > (double)request->memory_limit;
         setting.stream.bytes /= 2) {
        Search *search = search_create(t, formula, setting, options_kept);
        const Term *before = solution.term;
        solution = search_solution(search);
        double bytes = solution.term == before ? least : bytes_needed(t, request, solution.term, solution.cost);
        if (bytes < least) best = search;
        least = fmin(least, bytes);
        if (setting.stream.bytes <= SMALLEST_FAST_MEMORY) break;
        setting.memory_limit -= setting.memory_limit / TIGHTENING;
    }
    return best;
}
