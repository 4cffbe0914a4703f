#include "dist/choices.h"

#include "base/integers.h"

enum { USUAL_CHUNKS = 4 };

typedef struct {
    const Task *task;
    const Description *cluster;
    Courses courses;
    Map seen;
} Chooser;

/* Axes that the input has whole go first, and those that the output has whole last. A real DFT is nearest to the real
 * array in any case. To defer is to keep an axis that both have whole for a last leg that would otherwise only copy. */
static int *order_of_axes(const Task *task, bool defers) {
    const Steps *s = &task->steps;
    int *order = NEW(task->terms->context, int, s->count), *turn = NEW(task->terms->context, int, s->count), count = 0;
    for (int a = s->count - 1; a >= 0; a--) {
        bool is_whole[2];
        for (int side = IN; side <= OUT; side++) {
            const End *end = &task->ends[side];
            is_whole[side] = end->axis_count != s->count || end->is_free || !is_dealt(end->axes[a]);
        }
        turn[a] = is_whole[IN] ? 1 : is_whole[OUT] ? 3 : 2;
        if (defers && is_whole[IN] && is_whole[OUT] && is_transform(s->steps[a].formula)) turn[a] = 4, defers = false;
        if (is_halving_kind(s->steps[a].kind)) turn[a] = s->is_real[IN] ? 0 : 5;
    }
    for (int now = 0; now <= 5; now++)
        for (int a = s->count - 1; a >= 0; a--)
            if (turn[a] == now) order[count++] = a;
    return order;
}

static void offer_course(Chooser *c, Course course) {
    const Task *task = c->task;
    void **seen = map_place(task->terms->context, &c->seen, (uint64_t)course_term(task->terms, &course)->id);
    if (*seen) return;
    *seen = c;
    for (int leg = 0; leg < course.legs.count; leg++)
        course.seconds += estimate_leg(task, c->cluster, &course, leg) +
                          (leg ? estimate_exchange(task, c->cluster, &course, leg).seconds : 0);
    PUSH(task->terms->context, c->courses, course);
}

static void offer_exchanges(Chooser *c, Course course, const Flattened *flat) {
    const whorl_dist_options *options = &c->task->options;
    whorl_exchange named = flat->exchange ? flat->exchange : options->exchange;
    int chunks = flat->chunks ? flat->chunks : options->chunks;
    for (course.exchange = WHORL_SHARED; course.exchange > WHORL_ANY_EXCHANGE; course.exchange--) {
        bool can_share = course.legs.count == 1;
        for (int leg = 1; leg < course.legs.count && !c->task->is_printed && chunks < 2; leg++)
            can_share |= is_shared(c->task, c->cluster, &course, leg);
        if (named ? course.exchange != named : course.exchange == WHORL_SHARED && !can_share) continue;
        course.chunks = course.exchange == WHORL_SHARED || !chunks ? 1 : chunks;
        offer_course(c, course);
        course.chunks = USUAL_CHUNKS;
        if (!chunks && course.exchange != WHORL_SHARED && !c->task->is_printed) offer_course(c, course);
    }
}

static Operations with_output(const Task *task, Operations list, bool defers) {
    Context *context = task->terms->context;
    Operations all = {0};
    int last = list.count - 1;
    while (last >= 0 && list.items[last].deed == DO_SCALE) last--;
    Operation output = {.deed = DO_PLACE, .placement = task->ends[OUT].placement};
    defers = defers && last >= 0 && list.items[last].deed == DO_APPLY && !output.placement.is_bricks &&
             list.items[last].term->rows == list.items[last].term->columns;
    for (int i = 0; i <= list.count; i++) {
        if (!task->ends[OUT].is_free && (i == list.count || (defers && i == last))) PUSH(context, all, output);
        if (i < list.count) PUSH(context, all, list.items[i]);
    }
    return all;
}

static Grid grid_of(Context *context, int64_t outer, int64_t inner) {
    Grid grid = {0};
    if (outer > 1) PUSH(context, grid, (Spread){.ranks = outer, .rank_stride = inner});
    if (inner > 1) PUSH(context, grid, (Spread){.ranks = inner, .rank_stride = 1});
    return grid;
}

static Grid grid_in(Context *context, Placement p) {
    Grid grid = {0};
    for (int d = 0; d < p.count && !p.is_bricks; d++)
        if (is_dealt(p.digits[d])) PUSH(context, grid, p.digits[d]);
    return grid;
}

typedef LIST(Grid) Grids;

/* The ends' own; then for all ranks, and for fewer, a row of them and the grids that are nearest to square. */
static Grids grids_for(const Chooser *c, int64_t ranks) {
    enum { SHAPES = 3, MOST_IDLE = 16 }; /* one rank in so many, for a better shape */
    Context *context = c->task->terms->context;
    Grids grids = {0};
    for (int side = IN; side <= OUT && ranks == c->task->ranks; side++) {
        Grid own = grid_in(context, c->task->ends[side].placement);
        if (own.count) PUSH(context, grids, own);
    }
    PUSH(context, grids, grid_of(context, ranks, 1));
    int64_t inner = 1, node = c->cluster->network.node_ranks;
    while ((inner + 1) * (inner + 1) <= ranks) inner++;
    for (int shapes = 0; inner > 1 && shapes < SHAPES; inner--)
        if (ranks % inner * MOST_IDLE < ranks) PUSH(context, grids, grid_of(context, ranks / inner, inner)), shapes++;
    if (node > 1 && node < ranks) PUSH(context, grids, grid_of(context, ranks / node, node));
    return grids;
}

static void offer_breakdown(Chooser *c, const Term *formula, Breakdown how, bool defers) {
    const Task *task = c->task;
    Flattened flat = flatten(task->terms, formula, task->ranks, how);
    Operations all = with_output(task, flat.list, defers);
    Grids grids = grids_for(c, how.ranks);
    const End *in = &task->ends[IN];
    for (int g = 0; g < grids.count; g++) {
        for (int habit = 0; habit < 4; habit++) {
            Habits habits = {grids.items[g], habit & 2, !(habit & 1)};
            offer_exchanges(c, course_of(task->terms->context, all, in->placement, in->is_free, in->is_real, habits),
                            &flat);
            if (flat.has_placements || how.cut == CUT_IN_HALVES) return; /* they leave nothing to choose */
        }
    }
}

/* A factor of the length that keeps this end's blocks whole, or else one that shares out evenly. */
static int64_t period_of(const End *end, int64_t ranks) {
    for (int d = 0; d < end->placement.count; d++) {
        Spread digit = end->placement.digits[d];
        if (goes_round(digit)) return digit.block * digit.ranks;
    }
    return ranks;
}

static void offer_cuts(Chooser *c, const Term *formula, int64_t ranks, bool defers) {
    const Task *task = c->task;
    whorl_algorithm wanted = task->options.algorithm;
    int64_t n = flatten(task->terms, formula, task->ranks, (Breakdown){.ranks = ranks}).longest_cut;
    if (!n || !wanted) offer_breakdown(c, formula, (Breakdown){UNCUT, ranks}, defers);
    if (!n) return;
    if (wanted != WHORL_TRANSPOSING) offer_breakdown(c, formula, (Breakdown){CUT_IN_HALVES, ranks}, defers);
    int64_t even = even_factor(n, ranks, ranks), in = period_of(&task->ends[IN], ranks),
            out = period_of(&task->ends[OUT], ranks);
    int64_t factors[] = {even, n / even, even, even, even};
    for (int i = 0; i < 3 && (in != ranks || out != ranks); i++)
        factors[2 + i] = even_factor(n, i == 1 ? ranks : out, i == 2 ? ranks : in);
    for (int i = 0; i < LENGTH(factors) && wanted != WHORL_BINARY_EXCHANGE; i++) {
        if (i > 0 && factors[i] == even) continue;
        offer_breakdown(c, formula, (Breakdown){CUT_IN_FREQUENCY, ranks, n, factors[i]}, defers);
        offer_breakdown(c, formula, (Breakdown){CUT_IN_TIME, ranks, n, n / factors[i]}, defers);
    }
}

/* Ties keep the order of the offers, which does not depend on the C library. */
static void sort_by_time(Courses courses) {
    for (int i = 1; i < courses.count; i++) {
        Course moved = courses.items[i];
        int to = i;
        for (; to > 0 && courses.items[to - 1].seconds > moved.seconds; to--) courses.items[to] = courses.items[to - 1];
        courses.items[to] = moved;
    }
}

Courses courses_for(const Task *task, const Description *cluster) {
    enum { FEWER_BY = 4 };
    Chooser c = {task, cluster};
    for (int defers = 0; defers < 2; defers++) {
        const Term *formula = task_formula(task, order_of_axes(task, defers));
        if (defers && (task->steps.count < 2 || task->ends[OUT].is_free)) break;
        for (int64_t ranks = task->ranks; ranks > 0;
             ranks = ranks > 1 && !task->options.algorithm ? max64(ranks / FEWER_BY, 1) : 0)
            offer_cuts(&c, formula, ranks, defers);
    }
    sort_by_time(c.courses);
    return c.courses;
}
