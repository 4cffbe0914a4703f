/* Lowers I ⊗ A and A ⊗ I: peels the identity's digits off every view, and binds them to loops and to the lanes. */
#include "base/integers.h"
#include "loops/aliasing.h"
#include "loops/lowering.h"
#include "loops/panels.h"

/* What is left of one. */
typedef struct {
    const Term *body;
    int64_t count;
    bool in_front;
    int width;          /* how many copies are to share a vector */
    const Term *panels; /* the lanes, if they have panels */
    const Term *then;   /* the body of a second loop that is fused with it */
    bool picks_second;  /* each copy has its own part of the second array */
} Repetition;

static int track_count(const Site *site) { return site->from.count + site->to.count + site->between.count; }

static View *track_view(Site *site, int i) {
    int to = i - site->from.count, between = to - site->to.count;
    return &(to < 0        ? &site->from.tracks[i]
             : between < 0 ? &site->to.tracks[to]
                           : &site->between.tracks[between])
                ->view;
}

static int64_t body_length(Repetition repetition, const Site *site, int track) {
    if (track < site->from.count) return repetition.body->columns;
    return repetition.then && track < site->from.count + site->to.count ? repetition.then->rows : repetition.body->rows;
}

static Site site_copy(Lowering *l, const Site *site) {
    return (Site){site->nest, port_copy(l->context, site->from), port_copy(l->context, site->to),
                  site->between.count ? port_copy(l->context, site->between) : site->between};
}

/* Takes the largest leading factor of the repetition that is one digit in every view. strides gets its strides. */
static int64_t peel_digit(Lowering *l, Site *site, Repetition repetition, Stride *strides) {
    int *digits = NEW(l->context, int, track_count(site));
    int64_t count = 1;
    for (int attempt = 0; count == 1; attempt++) {
        count = repetition.count;
        for (int i = 0; i < track_count(site); i++) {

            View *view = track_view(site, i);
            Range range = {repetition.in_front ? 1 : body_length(repetition, site, i), repetition.count};
            digits[i] = view_isolate(l->context, &site->nest, view, range, attempt > 0);
            count = gcd(count, view->digits[digits[i]].size);
        }
    }
    for (int i = 0; i < track_count(site); i++)
        strides[i] = view_peel(l->context, track_view(site, i), digits[i], count);
    return count;
}

/* A digit's values from first on, width at a time. */
typedef struct {
    int64_t first, count;
    int width;
} Sweep;

static void lower_repetition(Lowering *l, Repetition repetition, const Site *site);

static void lower_sweep(Lowering *l, Repetition rest, const Site *outside, const Stride *strides, Sweep sweep) {
    Site *site = NEW(l->context, Site, 1);
    *site = site_copy(l, outside);
    int64_t trips = ceiling_division(sweep.count, sweep.width);
    int depth = site->nest.depth;
    for (int i = 0; i < track_count(site); i++) {
        View *view = track_view(site, i);
        view->origin = stride_sum(view->origin, stride_times(strides[i], sweep.first));
        if (sweep.width > 1) view->lane = strides[i];
        LoopStride *loops = NEW(l->context, LoopStride, depth + 1);
        for (int d = 0; d < depth; d++) loops[d] = view->loops[d];
        loops[depth] = (LoopStride){stride_times(strides[i], sweep.width),
                                    stride_times(strides[i], trips * sweep.width - sweep.count)};
        view->loops = loops;
    }
    if (sweep.width > 1) site->nest.lanes = sweep.width;
    site->from.expendable &= sweep.count % sweep.width == 0; /* an overlapping trip reads some of it again */
    if (trips == 1) {
        lower_repetition(l, rest, site);
        return;
    }
    int64_t *all_trips = NEW(l->context, int64_t, depth + 1);
    for (int d = 0; d <= depth; d++) all_trips[d] = d < depth ? site->nest.trips[d] : trips;
    bool is_in_turn = (rest.body->threads || (rest.then && rest.then->threads)) && site->nest.in_turn == depth &&
                      depth < MAX_LOOPS_IN_TURN;
    site->nest = (Nest){depth + 1, all_trips, site->nest.lanes, site->nest.in_turn + is_in_turn};
    Node *loop = append_node(l, (Node){NODE_LOOP, .loop = {trips, NULL, sweep.count % sweep.width != 0,
                                                           is_in_turn ? LOOP_IN_TURN : LOOP_PRIVATE}});
    l->tail = &loop->loop.body;
    lower_repetition(l, rest, site);
    l->tail = &loop->next;
}

/* Where a trip would overwrite what a later one reads. */
static void lower_apart(Lowering *l, Repetition r, const Site *site) {
    Terms *t = l->terms;
    const Term *copies =
        r.width > 1 ? lanes(t, r.count, r.width) : ATOM(t, r.picks_second ? TERM_EACH : TERM_IDENTITY, r.count);
    const Term *all = r.in_front ? kron(t, copies, r.body) : kron(t, r.body, copies);
    Scope outer = l->scope;
    if (r.picks_second) l->scope = (Scope){site->between, site->nest.depth};
    if (r.then)
        lower_one_after_the_other(l, all, r.in_front ? kron(t, copies, r.then) : kron(t, r.then, copies), site);
    else
        lower_through_buffer(l, all, site);
    l->scope = outer;
}

static void lower_in_panels(Lowering *l, Repetition r, const Site *site) {
    const Term *first = in_panels(l->terms, l->target, r.body, r.count, r.panels);
    if (r.then)
        lower_joined(l, first, in_panels(l->terms, l->target, r.then, r.count, r.panels), site);
    else
        lower(l, first, site);
}

static void lower_repetition(Lowering *l, Repetition repetition, const Site *site) {
    if (repetition.count == 1) {
        if (repetition.then)
            lower_joined(l, repetition.body, repetition.then, site);
        else if (repetition.picks_second)
            lower_in_scope(l, repetition.body, &(Site){site->nest, site->from, site->to}, site->between);
        else
            lower(l, repetition.body, site);
        return;
    }
    Site peeled = site_copy(l, site);
    Stride *strides = NEW(l->context, Stride, track_count(site));
    int64_t count = peel_digit(l, &peeled, repetition, strides);
    if (repetition.panels && count == repetition.count) {
        lower_in_panels(l, repetition, site);
        return;
    }
    bool aliased = ports_share_memory(&site->from, &site->to);
    View read = aliased ? view_without_repeats(l->context, *port_data(&peeled.from)) : (View){0};
    if (aliased &&
        !views_part_cleanly(&read, port_data(&peeled.to), &site->nest, strides[0], strides[site->from.count], count)) {
        lower_apart(l, repetition, site);
        return;
    }
    repetition.count /= count;
    int width = repetition.count == 1 ? (int)min64(repetition.width, count) : 1;
    /* In place, a last vector that overlapped the one before it would transform some elements twice. */
    int64_t tail = aliased ? count % width : 0;
    lower_sweep(l, repetition, &peeled, strides, (Sweep){0, count - tail, width});
    if (tail) lower_sweep(l, repetition, &peeled, strides, (Sweep){count - tail, tail, (int)tail});
}

static Repetition repetition_of(const Lowering *l, Repeated repeated, const Term *then, const Nest *nest) {
    bool may_bind = nest->lanes == 1 && !is_gpu(&l->target->machine) && !repeated.body->has_imports &&
                    !repeated.body->calls_blas && !(then && (then->has_imports || then->calls_blas));
    bool is_swept = has_panels(repeated.copies) && !repeated.in_front && may_bind;
    int width =
        may_bind && repeated.copies->lanes ? (int)min64(repeated.copies->lanes, 2 * vector_elements(l->target)) : 1;
    return (Repetition){
        repeated.body, repeated.copies->rows, repeated.in_front, width, is_swept ? repeated.copies : NULL,
        then,          picks_second(repeated)};
}

void lower_repeated(Lowering *l, Repeated repeated, const Site *site) {
    Site inside = {site->nest, site->from, site->to, picks_second(repeated) ? second_array(l, &site->nest) : (Port){0}};
    lower_repetition(l, repetition_of(l, repeated, NULL, &site->nest), &inside);
}

void lower_joined_loops(Lowering *l, Repeated first, Repeated second, const Site *site) {
    lower_repetition(l, repetition_of(l, first, second.body, &site->nest), site);
}
