/* A stream in calls of any length, on a plan for one block. An unfinished block is run on a copy of the state, with
 * zeros for the samples still to come, on which no output that is due depends. */
#include "base/integers.h"
#include "base/reals.h"
#include "base/text.h"
#include "plan/plan.h"
#include "plan/signals.h"

#include <stdlib.h>
#include <string.h>

struct whorl_filter {
    whorl_plan *plan;
    int64_t block, up, down, sample_bytes;
    int64_t waiting; /* the samples of the unfinished block */
    char *state, *trial_state, *in, *out, *workspace;
};

typedef struct {
    whorl_filter **filter;
    const whorl_fir *fir;
    const whorl_problem *options;
    size_t options_size;
} Call;

/* Long enough that the history and the ends hardly count. */
static int64_t default_block(Context *context, int64_t history) {
    enum { SHORTEST = 4096, HISTORIES = 16, LONGEST_FOR_THAT = 1 << 18 };
    return max64(max64(SHORTEST, min64(checked_product(context, HISTORIES, history), LONGEST_FOR_THAT)), 3 * history);
}

static void destroy_owned(void *filter) { whorl_filter_destroy(*(whorl_filter **)filter); }

static void create(Context *context, void *argument) {
    const Call *call = argument;
    const whorl_fir *fir = call->fir;
    if (call->filter) *call->filter = NULL;
    whorl_problem *o = signal_options(context, call->options, call->options_size);
    if (!call->filter || !fir)
        context_fail(context, WHORL_INVALID, "the place for the filter, or its description, is NULL");
    if (!fir->taps || fir->tap_count < 1) context_fail(context, WHORL_INVALID, "the filter has no taps");
    if (fir->block < 0 || fir->up < 0 || fir->down < 0)
        context_fail(context, WHORL_INVALID, "block, up and down must not be negative");
    if (o->batch[0] || o->batch_rank || o->in_place || o->destroy_input || o->in_stride[0] || o->out_stride[0] ||
        o->exact_strides || o->in_split || o->out_split || o->in_n[0] || o->out_n[0] || o->shift_in[0] ||
        o->shift_out[0])
        context_fail(context, WHORL_INVALID,
                     "a filter has one contiguous stream; for other layouts, plan a formula with FIR");
    if (fir->is_complex && o->input == WHORL_REAL)
        context_fail(context, WHORL_INVALID, "a filter with complex taps takes complex samples");
    whorl_filter **owned = context_owned(context, sizeof *owned, destroy_owned), *f = *owned = calloc(1, sizeof *f);
    if (!f) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get a filter");
    f->up = checked_sum(context, max64(fir->up, 1), 0);
    f->down = checked_sum(context, max64(fir->down, 1), 0);
    f->block =
        round_up(fir->block ? checked_sum(context, fir->block, 0) : default_block(context, fir->tap_count / f->up),
                 f->down / gcd(f->up, f->down));
    f->sample_bytes = real_bytes_of(o->type) * (fir->is_complex || o->input == WHORL_COMPLEX ? 2 : 1);
    state_signal(
        context,
        formatted(context, "FIR(taps, %lld, %lld, %lld)", (long long)f->block, (long long)f->up, (long long)f->down),
        (whorl_data){"taps", fir->taps, fir->tap_count, fir->is_complex}, o);
    plan_signal(context, &f->plan, o);
    enum { LINE = 64 };
    int64_t state = round_up((int64_t)whorl_state_bytes(f->plan), LINE),
            in = round_up(f->block * f->sample_bytes, LINE);
    int64_t out = round_up(whorl_output_length(f->plan) * f->sample_bytes, LINE);
    size_t bytes = (size_t)(2 * state + in + out) + whorl_workspace_bytes(f->plan);
    if (exceeds_machine(bytes) || posix_memalign((void **)&f->state, LINE, bytes) != 0)
        context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for the filter's state", bytes);
    f->trial_state = f->state + state;
    f->in = f->trial_state + state;
    f->out = f->in + in;
    f->workspace = f->out + out;
    whorl_filter_reset(*call->filter = f);
    *owned = NULL;
}

whorl_status whorl_filter_create_sized(whorl_filter **filter, const whorl_fir *fir, const whorl_problem *options,
                                       size_t options_size, whorl_error *error) {
    return context_run(create, &(Call){filter, fir, options, options_size}, error);
}

void whorl_filter_destroy(whorl_filter *filter) {
    if (!filter) return;
    whorl_plan_destroy(filter->plan);
    free(filter->state);
    free(filter);
}

void whorl_filter_reset(whorl_filter *filter) {
    if (!filter) return;
    memset(filter->state, 0, whorl_state_bytes(filter->plan));
    filter->waiting = 0;
}

const whorl_plan *whorl_filter_plan(const whorl_filter *filter) { return filter ? filter->plan : NULL; }

static int64_t outputs_due(const whorl_filter *f, int64_t samples) {
    return ceiling_division(samples * f->up, f->down);
}

/* Returns how many outputs that gives. */
static int64_t add_to_block(whorl_filter *f, const char *in, int64_t count, char *out) {
    int64_t first = outputs_due(f, f->waiting), all = f->waiting + count, given = outputs_due(f, all) - first;
    memcpy(f->in + f->waiting * f->sample_bytes, in, (size_t)(count * f->sample_bytes));
    f->waiting = all % f->block;
    if (f->waiting && !given) return 0;
    memset(f->in + all * f->sample_bytes, 0, (size_t)((f->block - all) * f->sample_bytes));
    plan_execute(f->plan, f->in, f->waiting ? memcpy(f->trial_state, f->state, whorl_state_bytes(f->plan)) : f->state,
                 f->out, f->workspace);
    memcpy(out, f->out + first * f->sample_bytes, (size_t)(given * f->sample_bytes));
    return given;
}

int64_t whorl_filter_run(whorl_filter *f, const void *in, int64_t count, void *out) {
    if (!f || count < 0 || (count && (!in || !out || in == out))) return -1;
    int64_t given = 0;
    for (int64_t done = 0, next = 0; done < count; done += next) {
        const char *from = (const char *)in + done * f->sample_bytes;
        char *to = (char *)out + given * f->sample_bytes;
        next = min64(count - done, f->block - f->waiting);
        if (next == f->block) plan_execute(f->plan, from, f->state, to, f->workspace);
        given += next == f->block ? whorl_output_length(f->plan) : add_to_block(f, from, next, to);
    }
    return given;
}
