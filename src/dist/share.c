/* Who holds what, for callers. */
#include "base/integers.h"
#include "dist/task.h"

whorl_share share_of(Context *context, const End *end, int64_t rank) {
    if (end->axis_count > WHORL_MAX_RANK)
        context_fail(context, WHORL_TOO_LARGE, "a distributed array has more than %d axes", WHORL_MAX_RANK);
    whorl_share share = {end->axis_count, end->is_real, .elements = share_size(end->placement, (Seat){rank})};
    share.room = share.elements > 0;
    for (int a = 0; a < share.axes; a++) {
        Spread digit = end->axes[a];
        Comb comb = comb_of(digit, (Seat){rank});
        share.n[a] = digit.n;
        share.count[a] = share.elements ? comb.count : 0;
        share.first[a] = comb.first;
        share.block[a] = comb.block;
        share.period[a] = comb.period;
        share.stride[a] = end->strides[a];
        share.rank_stride[a] = end->placement.is_bricks ? -1 : digit.rank_stride;
        if (share.elements)
            share.room = checked_sum(context, share.room, checked_product(context, comb.count - 1, share.stride[a]));
    }
    return share;
}

typedef struct {
    whorl_share *shares[2];
    const whorl_problem *problem;
    const whorl_dist_options *options;
    size_t problem_bytes, options_bytes;
    int rank, ranks;
} Question;

static void answer(Context *context, void *argument) {
    const Question *q = argument;
    Terms terms = {.context = context};
    Task task = task_read(&terms, q->problem, q->problem_bytes, q->options, q->options_bytes, q->rank, q->ranks);
    for (int side = IN; side <= OUT; side++) {
        if (!q->shares[side]) continue;
        if (task.ends[side].is_free)
            context_fail(context, WHORL_INVALID,
                         "only a plan knows the shares of WHORL_ANY_SPREAD; ask whorl_dist_share");
        *q->shares[side] = share_of(context, &task.ends[side], q->rank);
    }
}

whorl_status whorl_shares_of_sized(whorl_share *in, whorl_share *out, const whorl_problem *problem, size_t problem_size,
                                   const whorl_dist_options *options, size_t options_size, int rank, int ranks,
                                   whorl_error *error) {
    return context_run(answer, &(Question){{in, out}, problem, options, problem_size, options_size, rank, ranks},
                       error);
}

int64_t whorl_share_index(const whorl_share *s, int64_t i) {
    int64_t index = 0, weight = 1;
    for (int a = s->axes - 1; a >= 0 && s->elements; i /= s->count[a], weight *= s->n[a--])
        index += weight * comb_value((Comb){s->first[a], s->count[a], s->block[a], s->period[a]}, i % s->count[a]);
    return index;
}

int64_t whorl_share_offset(const whorl_share *s, int64_t i) {
    int64_t offset = 0;
    for (int a = s->axes - 1; a >= 0 && s->elements; i /= s->count[a--]) offset += i % s->count[a] * s->stride[a];
    return offset;
}

int whorl_share_owner(const whorl_share *s, int64_t index) {
    int64_t rank = 0;
    for (int a = s->axes - 1; a >= 0; index /= s->n[a--]) {
        if (s->rank_stride[a] < 0) return -1;
        rank += index % s->n[a] % s->period[a] / s->block[a] * s->rank_stride[a];
    }
    return (int)rank;
}
