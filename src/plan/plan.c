#include "plan/plan.h"

#include "base/clock.h"
#include "run/scratch.h"

#include <stdlib.h>
#include <string.h>

static bool uses_pool(const Executable *executable) { return executable->workspace_bytes > STACK_WORKSPACE_BYTES; }

whorl_plan *plan_assemble(Context *context, Executable executable, const Text *formula, const void *key,
                          size_t key_bytes) {
    size_t own_bytes = sizeof(whorl_plan) + key_bytes + formula->length + 1;
    whorl_plan *plan = malloc(own_bytes);
    if (!plan || (uses_pool(&executable) && !scratch_reserve(executable.workspace_bytes))) {
        size_t wanted = plan ? executable.workspace_bytes : own_bytes;
        free(plan);
        executable_destroy(&executable);
        context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for the plan and its workspace",
                     wanted);
    }
    *plan =
        (whorl_plan){.executable = executable,
                     .has_second = executable.second_bytes && !executable.has_state,
                     .has_state = executable.has_state,
                     .references = 1,
                     .key_bytes = key_bytes,
                     .key_hash = hash_bytes(0, key, key_bytes),
                     .bytes = own_bytes + executable.code_bytes + executable.data_bytes + executable.workspace_bytes};
    memcpy(plan->key, key, key_bytes);
    plan->formula = memcpy(plan->key + key_bytes, formula->bytes, formula->length + 1);
    return plan;
}

void plan_free(whorl_plan *plan) {
    if (uses_pool(&plan->executable)) scratch_unreserve(plan->executable.workspace_bytes);
    executable_destroy(&plan->executable);
    free(plan);
}

static bool can_run(const whorl_plan *plan, const void *in, const void *second, const void *out) {
    return plan && in && out && (in == out) == plan->in_place && !second == !(plan->has_second || plan->has_state) &&
           second != out;
}

/* Not inlined, so that a plan with no workspace jumps straight into its code. */
__attribute__((noinline)) static void run_with_own_workspace(const Executable *executable, const void *in, void *second,
                                                             void *out) {
    if (uses_pool(executable)) {
        void *workspace = scratch_borrow(executable->workspace_bytes);
        executable_run_with_second(executable, in, second, out, workspace);
        scratch_return(workspace);
    } else {
        char workspace[executable->workspace_bytes];
        executable_run_with_second(executable, in, second, out, workspace);
    }
}

static inline void run(const Executable *executable, const void *in, void *second, void *out, void *workspace) {
    if (!executable->workspace_bytes)
        executable->entry(in, out, NULL, executable->tables);
    else if (workspace)
        executable_run_with_second(executable, in, second, out, workspace);
    else
        run_with_own_workspace(executable, in, second, out);
}

__attribute__((noinline)) static void run_and_tally(const whorl_plan *plan, const void *in, void *second, void *out,
                                                    void *workspace) {
    double start = seconds_now();
    run(&plan->executable, in, second, out, workspace);
    tally_call(plan->tally, seconds_now() - start);
}

static inline whorl_status execute(const whorl_plan *plan, const void *in, void *second, void *out, void *workspace) {
    if (!can_run(plan, in, second, out)) return WHORL_INVALID;
    if (plan->tally)
        run_and_tally(plan, in, second, out, workspace);
    else
        run(&plan->executable, in, second, out, workspace);
    return WHORL_OK;
}

whorl_status plan_execute(const whorl_plan *plan, const void *in, void *third, void *out, void *workspace) {
    return execute(plan, in, third, out, workspace);
}

whorl_status whorl_execute(const whorl_plan *plan, const void *in, void *out) {
    return execute(plan, in, NULL, out, NULL);
}

whorl_status whorl_execute_with(const whorl_plan *plan, const void *in, void *out, void *workspace) {
    return workspace || !whorl_workspace_bytes(plan) ? execute(plan, in, NULL, out, workspace) : WHORL_INVALID;
}

whorl_status whorl_execute_pair(const whorl_plan *plan, const void *in, const void *second, void *out) {
    return plan && plan->has_second ? execute(plan, in, (void *)second, out, NULL) : WHORL_INVALID;
}

whorl_status whorl_execute_stream(const whorl_plan *plan, const void *in, void *state, void *out) {
    return plan && plan->has_state && state != in ? execute(plan, in, state, out, NULL) : WHORL_INVALID;
}

size_t whorl_state_bytes(const whorl_plan *plan) {
    return plan && plan->executable.has_state ? plan->executable.second_bytes : 0;
}

int64_t whorl_input_length(const whorl_plan *plan) { return plan ? plan->lengths[0] : 0; }

int64_t whorl_output_length(const whorl_plan *plan) { return plan ? plan->lengths[1] : 0; }

whorl_cost whorl_plan_cost(const whorl_plan *plan) { return plan ? plan->cost : (whorl_cost){0}; }

size_t whorl_workspace_bytes(const whorl_plan *plan) { return plan ? plan->executable.workspace_bytes : 0; }

size_t whorl_table_bytes(const whorl_plan *plan) { return plan ? plan->executable.data_bytes : 0; }

const char *whorl_plan_formula(const whorl_plan *plan) { return plan ? plan->formula : ""; }
