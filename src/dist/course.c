#include "dist/course.h"

#include "base/integers.h"

#include <stdlib.h>

enum { MOST_OPERATIONS_AHEAD = 64, MOST_LEGS = 1024 };

/* A placement that employs less than this share of the ranks is worse, even if it lasts longer. */
static const double NEARLY_AS_MANY = 0.9;

static double ranks_employed(Placement p) { return (double)placement_size(p) / (double)largest_share(p); }

/* A probe is a whole vector whose digits are followed through the operations ahead. Those that any of them needs whole
 * lose their weight, and the rest can be dealt out. */
static Placement probe_of(Context *context, Placement p) {
    Spread *digits = NEW(context, Spread, p.count);
    for (int64_t d = p.count - 1, weight = 1; d >= 0; weight *= p.digits[d--].n) {
        digits[d] = whole_digit(p.digits[d].n);
        digits[d].weight = weight;
    }
    return (Placement){digits, p.count};
}

static int by_falling_weight(const void *a, const void *b) {
    int64_t x = ((const Spread *)a)->weight, y = ((const Spread *)b)->weight;
    return (x < y) - (x > y);
}

/* Back in the order of the start, with whole digits for those that were lost. */
static Placement pulled_back(Context *context, Spread *digits, int count, int64_t size) {
    qsort(digits, (size_t)count, sizeof *digits, by_falling_weight);
    Grid all = {0};
    for (Spread *d = digits; d < digits + count && d->weight; d++) {
        PUSH(context, all, whole_digit(size / d->weight / d->n));
        size = d->weight;
        d->weight = 0;
        PUSH(context, all, *d);
    }
    PUSH(context, all, whole_digit(size));
    return placement_of(context, all.items, all.count);
}

static void deal(Spread *digit, Spread like) {
    int64_t weight = digit->weight;
    *digit = dealt_digit(digit->n, like.ranks, like.n == digit->n ? like.block : 0, like.rank_stride);
    digit->weight = weight;
}

/* Where the current placement has that dimension of the grid, if the probe has left it alone. */
static bool keep(Spread *digits, int count, Placement current, Spread dimension) {
    for (int64_t c = current.count - 1, weight = 1; c >= 0 && !current.is_bricks; weight *= current.digits[c--].n) {
        Spread old = current.digits[c];
        for (Spread *d = digits; d < digits + count; d++) {
            if (old.ranks != dimension.ranks || old.rank_stride != dimension.rank_stride || d->weight != weight ||
                d->n != old.n)
                continue;
            deal(d, old);
            return true;
        }
    }
    return false;
}

/* Each dimension of the grid stays where it is, or goes to the outermost free digit that shares out well. */
static Placement housed(Context *context, Placement probe, Placement current, Grid grid) {
    Spread *digits = COPY(context, Spread, probe.digits, probe.count);
    bool *stays = NEW(context, bool, grid.count);
    for (int g = 0; g < grid.count; g++) stays[g] = keep(digits, probe.count, current, grid.items[g]);
    for (int g = 0; g < grid.count; g++) {
        Spread *best = NULL;
        double most = 1;
        for (Spread *d = digits; d < digits + probe.count && !stays[g]; d++) {
            double employed = (double)d->n / (double)ceiling_division(d->n, grid.items[g].ranks);
            if (!d->weight || is_dealt(*d) || NEARLY_AS_MANY * employed <= most) continue;
            if (!best || d->weight < best->weight || employed > most) best = d, most = employed;
        }
        if (best) deal(best, (Spread){0, grid.items[g].ranks, 0, grid.items[g].rank_stride});
    }
    return pulled_back(context, digits, probe.count, placement_size(current));
}

static bool adopt(Context *context, Placement probe, Placement later, int64_t size, Placement *adopted) {
    placements_align(context, &probe, &later);
    Spread *digits = COPY(context, Spread, probe.digits, probe.count);
    Groups groups = groups_of(context, probe, later);
    for (const Group *g = groups.items; g < groups.items + groups.count; g++) {
        Spread *digit = &digits[g->first[0]];
        for (const Spread *d = later.digits + g->first[1]; d < later.digits + g->end[1]; d++) {
            if (!is_dealt(*d)) continue;
            if (d->n != g->n || digit->n != g->n || !digit->weight) return false;
            int64_t weight = digit->weight;
            *digit = *d;
            digit->weight = weight;
        }
    }
    *adopted = pulled_back(context, digits, probe.count, size);
    adopted->is_bricks = later.is_bricks;
    adopted->is_empty = later.is_empty;
    return true;
}

/* The placement that serves the most operations from here, as long as it employs about as many ranks as one for only
 * the first. False if the first does not fit the probe's digits. */
static bool look_ahead(Context *context, Placement probe, Operations ahead, Placement current, Habits habits,
                       Placement *best) {
    double first_employs = 0;
    bool fits = false;
    for (int i = 0; i < ahead.count && i < MOST_OPERATIONS_AHEAD; i++) {
        Operation o = ahead.items[i];
        if (o.deed == DO_PLACE && habits.adopts && fits && !(o.placement.is_bricks && current.is_bricks))
            adopt(context, probe, o.placement, placement_size(current), best);
        if (o.deed == DO_SCALE) continue;
        if (o.deed == DO_PLACE || !work_in(context, &o, &probe)) break;
        Placement candidate = housed(context, probe, current, habits.grid);
        if (ranks_employed(candidate) >= NEARLY_AS_MANY * first_employs) *best = candidate;
        if (o.deed == DO_APPLY && first_employs == 0) first_employs = ranks_employed(candidate);
        fits = true;
    }
    return fits;
}

/* The current digits are the caller's axes, and quicker to work on than a merger of them. */
static Placement choose(Context *context, Operations ahead, Placement current, Habits habits) {
    static const double WORTH_MERGING = 1.25;
    Placement flat = placement_of(context, (Spread[]){whole_digit(placement_size(current))}, 1);
    Placement by_axes = housed(context, probe_of(context, current), current, habits.grid), merged = by_axes;
    bool fits = look_ahead(context, probe_of(context, current), ahead, current, habits, &by_axes);
    look_ahead(context, probe_of(context, flat), ahead, current, habits, &merged);
    return fits && WORTH_MERGING * ranks_employed(by_axes) >= ranks_employed(merged) ? by_axes : merged;
}

static Leg *last_leg(const Course *course) { return &course->legs.items[course->legs.count - 1]; }

static void start_leg(Context *context, Course *course, Placement entry, bool is_real) {
    if (course->legs.count == MOST_LEGS)
        context_fail(context, WHORL_TOO_LARGE, "the formula needs more than %d exchanges", MOST_LEGS);
    PUSH(context, course->legs, (Leg){entry, entry, .is_real = {is_real, is_real}});
}

static bool same_bricks(Placement a, Placement b) {
    for (int d = 0; d < a.count && d < b.count; d++)
        if (a.digits[d].is_brick != b.digits[d].is_brick) return false;
    return a.is_bricks && b.is_bricks;
}

static void place(Context *context, Course *course, Placement wanted, Habits habits) {
    Leg *leg = last_leg(course);
    bool is_real = leg->is_real[1];
    /* Only the output's can have been adopted. */
    if (placements_equal(context, leg->exit, wanted) || (course->legs.count > 1 && same_bricks(leg->exit, wanted))) {
        leg->exit = wanted;
        return;
    }
    if (leg->exit.is_bricks && wanted.is_bricks) /* neither side would know whom to talk to */
        start_leg(context, course, choose(context, (Operations){0}, leg->exit, habits), is_real);
    start_leg(context, course, wanted, is_real);
}

/* Twiddles are cheapest next to the columns, so they wait for an exchange that leads to those. */
static const Operation *next_to_place(Operations ahead, const Leg *leg) {
    const Operation *next = ahead.items;
    int count = leg->operations.count;
    bool waits = next->deed == DO_SCALE && next->term->rows > 1 && ahead.count > 1 && next[1].deed == DO_APPLY &&
                 (count == 0 || next[1].inner > leg->operations.items[count - 1].inner);
    return next + waits;
}

static bool must_move(Context *context, Operations ahead, const Leg *leg, Habits habits) {
    Operation next = *next_to_place(ahead, leg);
    Placement current = leg->exit, after = current;
    if (!work_in(context, &next, &after)) return true;
    return habits.spreads && next.deed == DO_APPLY && !current.is_bricks &&
           ranks_employed(choose(context, ahead, current, habits)) >= 2 * ranks_employed(current);
}

Course course_of(Context *context, Operations operations, Placement in, bool in_is_free, bool is_real, Habits habits) {
    Course course = {0};
    start_leg(context, &course, in_is_free ? choose(context, operations, in, habits) : in, is_real);
    for (int i = 0; i < operations.count; i++) {
        Operations ahead = {operations.items + i, operations.count - i};
        Operation o = operations.items[i];
        Leg *leg = last_leg(&course);
        if (o.deed == DO_PLACE) {
            if (i == 0 && in_is_free) leg->entry = leg->exit = o.placement;
            place(context, &course, o.placement, habits);
            continue;
        }
        if (must_move(context, ahead, leg, habits))
            start_leg(context, &course, choose(context, ahead, leg->exit, habits), leg->is_real[1]);
        leg = last_leg(&course);
        if (!work_in(context, &o, &leg->exit))
            context_fail(context, WHORL_INTERNAL, "internal error: a step has no distribution");
        leg->is_real[1] = result_is_real(o.term, leg->is_real[1]);
        PUSH(context, leg->operations, o);
    }
    return course;
}

const Term *course_term(Terms *t, const Course *course) {
    TermList factors = {0};
    const Leg *last = last_leg(course);
    if (last->operations.count) PUSH(t->context, factors, placement_term(t, last->exit));
    for (const Leg *leg = last + 1; leg-- > course->legs.items;) {
        for (int i = leg->operations.count - 1; i >= 0; i--)
            PUSH(t->context, factors, operation_term(t, &leg->operations.items[i]));
        PUSH(t->context, factors, placement_term(t, leg->entry));
    }
    int64_t n = placement_size(course->legs.items[0].entry);
    TermKind word = word_for_exchange(course->exchange);
    if (course->legs.count > 1) PUSH(t->context, factors, ATOM(t, word, n, word == TERM_SHARED ? 0 : course->chunks));
    return product(t, factors.items, factors.count);
}
