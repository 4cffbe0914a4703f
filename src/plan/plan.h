/* What a whorl_plan is. It does not change once it is made, but for its place in the cache. */
#pragma once

#include "plan/verbose.h"
#include "run/executable.h"

/* A workspace up to this size goes on the caller's stack. */
enum { STACK_WORKSPACE_BYTES = 16 * 1024 };

struct whorl_plan {
    Executable executable;
    bool in_place, gives_reals;
    bool has_second, has_state; /* by its formula, also where the batch is empty */
    Tally *tally;               /* NULL unless verbose */
    whorl_cost cost;
    int64_t lengths[2]; /* of a formula's input and output */
    const char *formula;
    size_t bytes; /* all that it holds */

    /* The cache's, under its lock. */
    int64_t references;
    whorl_plan *newer, *older, *same_bucket;
    uint64_t key_hash;
    size_t key_bytes;
    _Alignas(int64_t) char key[]; /* its Problem */
};

/* Takes over the executable, also when it fails. */
whorl_plan *plan_assemble(Context *context, Executable executable, const Text *formula, const void *key,
                          size_t key_bytes);
/* What whorl.h's functions call. third is the second array, the state or NULL; workspace may be NULL. */
whorl_status plan_execute(const whorl_plan *plan, const void *in, void *third, void *out, void *workspace);
void plan_free(whorl_plan *plan);
