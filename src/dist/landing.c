#include "dist/landing.h"

#include "base/integers.h"

#include <string.h>

Landing landing_at_end(Context *context, const End *end, Placement p, int64_t rank) {
    Lie *lies = NEW(context, Lie, p.count);
    for (int a = end->axis_count - 1, d = p.count - 1; a >= 0; a--) {
        int64_t stride = end->strides[a] * (end->is_real ? 1 : 2);
        for (int64_t rest = end->axes[a].n; rest > 1; rest /= p.digits[d--].n) {
            lies[d].stride = stride;
            stride *= comb_of(p.digits[d], (Seat){rank}).count;
        }
    }
    return (Landing){p, lies, .is_real = end->is_real};
}

/* Whether a group is one digit, which this side has whole and the other in blocks. */
static bool is_gathered(const Crossing *c, int side, const Group *g) {
    Spread own = c->sides[side].digits[g->first[side]], other = c->sides[!side].digits[g->first[!side]];
    return own.n == g->n && other.n == g->n && !is_dealt(own) && other.ranks > 1 && !other.is_brick &&
           !goes_round(other);
}

void order_for_messages(Crossing *c) {
    for (int g = 0; g < c->groups.count; g++) {
        if (!is_gathered(c, SENDER, &c->groups.items[g]) && !is_gathered(c, RECEIVER, &c->groups.items[g])) continue;
        memmove(c->order + 1, c->order, (size_t)g * sizeof *c->order);
        c->order[0] = g;
        return;
    }
}

Landing landing_in_buffer(Context *context, const Crossing *c, int side, int64_t rank) {
    Placement p = c->sides[side];
    Lie *lies = NEW(context, Lie, p.count), *in_blocks = NULL;
    int64_t next = c->item_reals, blocks = 1;
    for (int level = c->groups.count - 1; level >= 0; level--) {
        const Group *g = &c->groups.items[c->order[level]];
        int64_t block = c->sides[!side].digits[g->first[!side]].block;
        /* Uneven blocks would need padding, which takes a pass of its own. Their messages are strided instead. */
        bool is_parted = level > 0 && !in_blocks && is_gathered(c, side, g) && g->n % block == 0;
        for (int d = g->end[side] - 1; d >= g->first[side]; d--) {
            lies[d] = (Lie){next, is_parted ? block : 0};
            next *= is_parted ? block : comb_of(p.digits[d], (Seat){rank}).count;
        }
        if (is_parted) in_blocks = &lies[g->first[side]], blocks = g->n / block;
    }
    if (in_blocks) in_blocks->block_stride = next;
    return (Landing){p, lies, 0, share_size(p, (Seat){rank}) ? next * blocks : 0, c->item_reals == 1};
}

static bool can_share(Network *network, const Crossing *c, const Messages partners[2]) {
    for (int side = SENDER; side <= RECEIVER; side++) {
        for (int d = 0; d < c->sides[side].count; d++)
            if (goes_round(c->sides[side].digits[d]) && c->sides[side].digits[d].block > 1) return false;
        for (int i = 0; i < partners[side].count; i++)
            if (!network->is_on_node(network, (int)partners[side].items[i].peer)) return false;
    }
    return true;
}

/* For each group, the node's least value, and its greatest one negated. */
static const int64_t *node_bounds(Crew *crew, const Crossing *c) {
    Seat seat = {crew->network->rank};
    int64_t *bounds = NEW(crew->context, int64_t, 2 * c->groups.count);
    for (int i = 0; i < c->groups.count; i++) {
        const Group *g = &c->groups.items[i];
        bounds[2 * i] = g->n - 1;
        for (int side = SENDER; side <= RECEIVER; side++) {
            Spread digit = c->sides[side].digits[g->first[side]];
            Comb comb = digit.n == g->n ? comb_of(digit, seat) : (Comb){0, g->n, g->n};
            if (!share_size(c->sides[side], seat)) continue;
            bounds[2 * i] = min64(bounds[2 * i], comb.first);
            bounds[2 * i + 1] = min64(bounds[2 * i + 1], -comb_value(comb, comb.count - 1));
        }
    }
    crew_minimum(crew, WITHIN_NODE, bounds, 2 * c->groups.count);
    return bounds;
}

bool land_in_shared_array(Crew *crew, const Crossing *c, const Messages partners[2], int real_bytes,
                          Landing landings[2]) {
    enum { LINE_BYTES = 64, CROWDING_BYTES = 1024, MOST_WASTE = 2 };
    if (!crew_all(crew, can_share(crew->network, c, partners))) return false;
    const int64_t *bounds = node_bounds(crew, c);
    Lie *lies[] = {NEW(crew->context, Lie, c->sides[SENDER].count), NEW(crew->context, Lie, c->sides[RECEIVER].count)};
    int64_t next = c->item_reals, offsets[2] = {0}, box = 1;
    for (int i = c->groups.count - 1; i >= 0; i--) {
        const Group *g = &c->groups.items[i];
        if (i == 0 && next * real_bytes % CROWDING_BYTES == 0) next += LINE_BYTES / real_bytes;
        for (int side = SENDER; side <= RECEIVER; side++) {
            offsets[side] -= bounds[2 * i] * next;
            for (int64_t d = g->end[side] - 1, stride = next; d >= g->first[side];
                 stride *= c->sides[side].digits[d--].n) {
                Comb comb = comb_of(c->sides[side].digits[d], (Seat){crew->network->rank});
                lies[side][d].stride = stride * (comb.count > comb.block ? comb.period : 1);
                offsets[side] += comb.first * stride;
            }
        }
        int64_t extent = max64(-bounds[2 * i + 1] - bounds[2 * i] + 1, 1);
        next *= extent;
        box *= extent;
    }
    for (int side = SENDER; side <= RECEIVER; side++)
        landings[side] = (Landing){c->sides[side], lies[side], offsets[side], next, c->item_reals == 1};
    return crew_all(crew, box / MOST_WASTE / crew->network->node_ranks <= largest_share(c->sides[SENDER]));
}

Layout layout_at(Context *context, const Landing *landing, Seat seat, int64_t *offset) {
    LIST(Axis) axes = {0};
    *offset += landing->offset;
    for (int d = 0; d < landing->placement.count; d++) {
        Spread digit = landing->placement.digits[d];
        Lie lie = landing->lies[d];
        int64_t count = comb_of(digit, seat).count;
        if (seat.width && same_digit(digit, seat.chunked)) *offset += seat.chunk * seat.width * lie.stride;
        if (lie.block) PUSH(context, axes, (Axis){count / lie.block, lie.block_stride});
        if (lie.block != 1 && count != 1) PUSH(context, axes, (Axis){lie.block ? lie.block : count, lie.stride});
    }
    if (!axes.count) PUSH(context, axes, (Axis){1, 0});
    return (Layout){axes.items, axes.count, !landing->is_real};
}

bool lie_alike(Context *context, const Landing *a, const Landing *b, int64_t rank) {
    Seat seat = {rank};
    if (!share_size(a->placement, seat) && !share_size(b->placement, seat)) return true;
    int64_t offsets[2] = {0};
    Layout x = layout_at(context, a, seat, &offsets[0]), y = layout_at(context, b, seat, &offsets[1]);
    return offsets[0] == offsets[1] && x.imaginary == y.imaginary && x.count == y.count &&
           memcmp(x.axes, y.axes, (size_t)x.count * sizeof(Axis)) == 0;
}
