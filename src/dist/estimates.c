/* The cost model for ranks. */
#include "dist/choices.h"

#include "base/integers.h"

#include <math.h>

static const double GIGA = 1e9;
/* The share of a core's FMA peak that a transform reaches, counting 5·n·log2(n). */
static const double OF_PEAK = 0.6;
/* In seconds: a message within a node, and a barrier's round. */
static const double NODE_LATENCY = 0.5e-6;

static double item_bytes(const Task *task, bool is_real) { return task->target.real_bytes * (is_real ? 1 : 2); }

static double ranks_on_a_node(const Task *task, const Description *cluster) {
    return (double)min64(task->ranks, cluster->network.node_ranks);
}

static double memory_seconds(const Task *task, const Description *cluster, double bytes) {
    const Rates *rates = &cluster->rates;
    double neighbours = ranks_on_a_node(task, cluster);
    int level = neighbours * bytes > (double)cluster->machine.cache[2].bytes ? LEVEL_MEMORY : LEVEL_MEMORY - 1;
    return bytes / GIGA / fmin(task->threads * rates->one_core[level], rates->all_cores[level] / neighbours);
}

/* How many of the other side's parts one of this side's meets, within a group. */
static double ways(Placement own, Placement other, const Group *g, int side) {
    Spread mine = own.digits[g->first[side]], theirs = other.digits[g->first[!side]];
    double parts = 1, values = 1;
    for (int d = g->first[!side]; d < g->end[!side]; d++)
        parts *= (double)min64(other.digits[d].ranks, ceiling_division(other.digits[d].n, other.digits[d].block));
    for (int d = g->first[side]; d < g->end[side]; d++) values *= (double)most_values(own.digits[d]);
    if (same_digit(mine, theirs)) return 1;
    if (mine.n == g->n && theirs.n == g->n && !goes_round(mine)) values = ceil(values / (double)theirs.block);
    return fmin(parts, values);
}

/* The ranks that an exchange connects lie within so many. */
static int64_t reach(const Placement sides[2], Groups groups, int64_t ranks) {
    int64_t most = 1;
    for (const Group *g = groups.items; g < groups.items + groups.count; g++)
        for (int side = 0; side < 2 && !same_digit(sides[0].digits[g->first[0]], sides[1].digits[g->first[1]]); side++)
            for (const Spread *d = sides[side].digits + g->first[side]; d < sides[side].digits + g->end[side]; d++)
                most = max64(most, d->ranks * d->rank_stride);
    return sides[0].is_bricks || sides[1].is_bricks ? ranks : most;
}

typedef struct {
    double partners, bytes, all_bytes;
    int64_t reach;
    bool is_in_nodes;
} Pattern;

static Pattern pattern_of(const Task *task, const Description *cluster, const Course *course, int leg) {
    Context *context = task->terms->context;
    const Leg *next = &course->legs.items[leg];
    Placement sides[] = {next[-1].exit, next->entry};
    placements_align(context, &sides[0], &sides[1]);
    Groups groups = groups_of(context, sides[0], sides[1]);
    double item = item_bytes(task, next->is_real[0]);
    Pattern p = {.all_bytes = item * (double)placement_size(sides[0]), .reach = reach(sides, groups, task->ranks)};
    for (int side = 0; side < 2; side++) {
        double parts = 1;
        for (int g = 0; g < groups.count; g++) parts *= ways(sides[side], sides[!side], &groups.items[g], side);
        p.partners = fmax(p.partners, fmax(parts - 1, 1));
        p.bytes = fmax(p.bytes, item * (double)largest_share(sides[side]) * (parts > 1 ? 1 - 1 / parts : 1));
    }
    p.is_in_nodes = task->ranks <= cluster->network.node_ranks || cluster->network.node_ranks % p.reach == 0;
    return p;
}

bool is_shared(const Task *task, const Description *cluster, const Course *course, int leg) {
    return course->exchange == WHORL_SHARED && leg > 0 && leg < course->legs.count &&
           pattern_of(task, cluster, course, leg).is_in_nodes;
}

double estimate_leg(const Task *task, const Description *cluster, const Course *course, int at) {
    static const double PER_FURTHER_AXIS = 0.5;   /* of a trip over memory; neighbouring axes share part of one */
    static const double SHORTEST_FULL_SPEED = 16; /* a shorter pass waits for its loads and stores */
    static const double TWIDDLE_FLOPS = 12;       /* from two tables */
    const Leg *leg = &course->legs.items[at];
    double flops = 0, trips = 0;
    for (const Operation *o = leg->operations.items; o < leg->operations.items + leg->operations.count; o++) {
        if (o->deed == DO_SCALE && o->term->rows > 1) flops += TWIDDLE_FLOPS * (double)largest_share(o->placement);
        if (o->deed != DO_APPLY) continue;
        double length = (double)o->term->widest,
               copies = (double)largest_share(o->placement) / (double)o->term->columns;
        flops += term_is(o->term, IS_MOVE) ? 0
                                           : copies * length * log2(fmax(length, SHORTEST_FULL_SPEED)) *
                                                 (term_is(o->term, IS_LINEAR) ? 5 : 2.5);
        bool is_long =
            length * item_bytes(task, false) * (o->inner > 1 ? 16 : 1) > (double)cluster->machine.cache[1].bytes;
        trips += (trips > 0 ? PER_FURTHER_AXIS : 1) + 2 * is_long;
    }
    bool is_end = at == 0 || at == course->legs.count - 1;
    if (leg->operations.count || !is_end || course->legs.count == 1 || is_shared(task, cluster, course, at + (at == 0)))
        trips = fmax(trips, 1);
    double bytes = item_bytes(task, leg->is_real[0]) * (double)largest_share(leg->entry) +
                   item_bytes(task, leg->is_real[1]) * (double)largest_share(leg->exit);
    double peak = GIGA * cluster->rates.peak_gflops * sizeof(double) / task->target.real_bytes * task->threads;
    return flops / (OF_PEAK * peak) + trips * memory_seconds(task, cluster, bytes);
}

ExchangeEstimate estimate_exchange(const Task *task, const Description *cluster, const Course *course, int leg) {
    enum { COPIES_IN_A_NODE = 2 };
    static const double HIDDEN = 0.5; /* of the shorter of a leg and its exchange, if they overlap */
    const NetworkRates *net = &cluster->network;
    Pattern p = pattern_of(task, cluster, course, leg);
    double latency = p.is_in_nodes ? NODE_LATENCY : 1e-6 * net->latency_us, rounds = ceil(log2(p.partners + 1));
    if (course->exchange == WHORL_SHARED && p.is_in_nodes)
        return (ExchangeEstimate){p.partners, p.bytes, ceil(log2(ranks_on_a_node(task, cluster))) * latency};
    double moving = COPIES_IN_A_NODE * memory_seconds(task, cluster, 2 * p.bytes);
    if (!p.is_in_nodes) moving = fmax(moving, p.bytes * ranks_on_a_node(task, cluster) / GIGA / net->link_gbs);
    if (!p.is_in_nodes && 2 * p.reach > task->ranks && net->bisection_gbs > 0)
        moving = fmax(moving, p.all_bytes / 4 / GIGA / net->bisection_gbs);
    double chunks = course->chunks, seconds = chunks * p.partners * latency + moving;
    /* A collective can send short messages in a few rounds, each with half of the data. */
    if (course->exchange == WHORL_ALL_TO_ALL)
        seconds =
            fmin(seconds + chunks * latency, rounds * (chunks * latency + moving * fmax(0.5, 1 / rounds)) + latency);
    if (!p.is_in_nodes && course->legs.items[leg - 1].operations.count)
        seconds -= HIDDEN * (1 - 1 / chunks) * fmin(moving, estimate_leg(task, cluster, course, leg - 1));
    return (ExchangeEstimate){p.partners, p.bytes, seconds};
}
