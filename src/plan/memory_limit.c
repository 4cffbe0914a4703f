#include "plan/memory_limit.h"

#include "run/executable.h"

#include <math.h>

/* The cost model's estimate of a plan's bytes is not this many times too high. */
static const double ESTIMATE_SLACK = 4;
/* With smaller panels, tables and not buffers are what is left. */
enum { SMALLEST_FAST_MEMORY = 32 << 10 };
/* The estimate leaves out padding and maps, so each attempt aims lower by one part in this many. */
enum { TIGHTENING = 4 };

/* Up to here a plan is compiled even so, and the refusal is exact. */
static const double QUICK_TO_COMPILE_BYTES = 16 << 20;

#define NEEDS "the plan needs %s%.0f bytes of tables and workspace, but the memory limit is %lld"

static double estimated_bytes(Cost cost) { return cost.table_bytes + cost.buffer_bytes; }

static void check_machine_holds(Context *context, Cost cost) {
    double bytes = fmin(estimated_bytes(cost) + cost.planning_bytes, 0x1p62);
    if (exceeds_machine((size_t)bytes))
        context_fail(context, WHORL_NO_MEMORY, "out of memory: the plan needs about %.0f GiB", bytes / 0x1p30);
}

static bool is_hopeless(const Request *request, Cost cost) {
    return estimated_bytes(cost) > ESTIMATE_SLACK * (double)request->memory_limit &&
           estimated_bytes(cost) > QUICK_TO_COMPILE_BYTES;
}

static double program_bytes(Context *context, const Request *request, const Program *program) {
    if (request->is_printed) return (double)(program->table_bytes + program_buffer_bytes(program));
    Code code = emit_program(context, request->target.machine.isa, program);
    Executable outline = executable_outline(program, &code);
    return (double)executable_bytes(&outline);
}

/* A plan that may be near the limit is compiled to see. */
static double bytes_needed(Terms *t, const Request *request, const Term *finished, Cost cost) {
    if (is_hopeless(request, cost)) return estimated_bytes(cost);
    check_machine_holds(t->context, cost);
    Program program = pipeline_lower(t, request, finished);
    return program_bytes(t->context, request, &program);
}

Program lower_within_limit(Terms *t, const Request *request, const Term *finished, Cost cost) {
    long long limit = request->memory_limit;
    if (limit && is_hopeless(request, cost))
        context_fail(t->context, WHORL_NO_MEMORY, NEEDS, "about ", estimated_bytes(cost), limit);
    check_machine_holds(t->context, cost);
    Program program = pipeline_lower(t, request, finished);
    double bytes = limit ? program_bytes(t->context, request, &program) : 0;
    if (bytes > (double)limit) context_fail(t->context, WHORL_NO_MEMORY, NEEDS, "", bytes, limit);
    return program;
}

bool is_within_limit(Terms *t, const Request *request, const Term *finished, Cost cost) {
    return !request->memory_limit || bytes_needed(t, request, finished, cost) <= (double)request->memory_limit;
}

typedef struct {
    Search *search;
    double bytes;
} Attempt;

static Attempt attempt(Terms *t, const Request *request, const Term *formula, Setting setting, int options_kept) {
    Search *search = search_create(t, formula, setting, options_kept);
    Solution solution = search_solution(search);
    return (Attempt){search, bytes_needed(t, request, solution.term, solution.cost)};
}

/* The rules are told of the limit only if they must be, and then get ever smaller panels. The first and the last
 * attempt do not depend on the limit, so a refusal names a size that will do. */
Search *search_within_limit(Terms *t, const Request *request, const Term *formula, int options_kept) {
    Setting setting = pipeline_setting(request);
    double limit = (double)request->memory_limit;
    if (!request->memory_limit || is_finished(formula)) return search_create(t, formula, setting, options_kept);
    Attempt usual = attempt(t, request, formula, setting, options_kept), last = usual;
    for (setting.memory_limit = request->memory_limit;
         last.bytes > limit && setting.stream.bytes >= SMALLEST_FAST_MEMORY; setting.stream.bytes /= 2) {
        last = attempt(t, request, formula, setting, options_kept);
        setting.memory_limit -= setting.memory_limit / TIGHTENING;
    }
    setting.memory_limit = 1;
    setting.stream.bytes = SMALLEST_FAST_MEMORY;
    if (last.bytes > limit) last = attempt(t, request, formula, setting, options_kept);
    return (last.bytes < usual.bytes ? last : usual).search;
}
