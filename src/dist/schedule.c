#include "dist/schedule.h"

#include "base/integers.h"
#include "dist/landing.h"
#include "dist/local.h"
#include "plan/request.h"

#include <stdlib.h>

/* The exchange that leads to a leg. */
typedef struct {
    Crossing crossing;
    Bricks bricks;
    Landing landings[2];
    bool is_shared;
    int chunks;
} Junction;

typedef struct {
    Context *context;
    const Task *task;
    const Course *course;
    Crew *crew;
    Schedule result;
    Space shared; /* the one that was used last */
} Scheduler;

/* An end whose leg has no operations. */
static bool is_bare(const Course *course, int side) {
    return course->legs.items[side == IN ? 0 : course->legs.count - 1].operations.count == 0;
}

static bool has_digit(Placement p, Spread digit) {
    for (int d = 0; d < p.count; d++)
        if (same_digit(p.digits[d], digit)) return true;
    return false;
}

/* Along the outermost digit that is dealt out in blocks all through the leg. */
static void choose_chunks(const Scheduler *s, const Leg *leg, Placement entry, Junction *j) {
    Placement exit = j->crossing.sides[SENDER];
    for (const Spread *d = exit.digits; d < exit.digits + exit.count && s->course->chunks > 1 && leg->operations.count;
         d++) {
        bool lasts =
            d->ranks > 1 && d->block > 1 && !goes_round(*d) && has_digit(entry, *d) && has_digit(leg->entry, *d);
        for (int i = 0; i < leg->operations.count; i++) lasts &= has_digit(leg->operations.items[i].placement, *d);
        if (!lasts) continue;
        j->crossing.chunked = *d;
        j->crossing.width = ceiling_division(d->block, s->course->chunks);
        j->chunks = (int)ceiling_division(d->block, j->crossing.width);
        return;
    }
}

static bool overlap(const int64_t *a, const int64_t *b, int digits) {
    for (int d = 0; d < digits; d++)
        if (a[1 + 2 * d] >= b[1 + 2 * d] + b[2 + 2 * d] || b[1 + 2 * d] >= a[1 + 2 * d] + a[2 + 2 * d]) return false;
    return true;
}

static int by_word(const void *a, const void *b, void *word) {
    int64_t x = ((const int64_t *)a)[*(int *)word], y = ((const int64_t *)b)[*(int *)word];
    return (x > y) - (x < y);
}

/* In order along the digit that is cut finest, so that each meets only its neighbours. */
static void check_apart(Context *context, int64_t *notes, int64_t count, Placement p) {
    int words = 1 + 2 * p.count, finest = 0;
    for (int d = 0; d < p.count; d++) finest = p.digits[d].ranks > p.digits[finest].ranks ? d : finest;
    int first = 1 + 2 * finest;
    if (count > 1 && p.count) qsort_r(notes, (size_t)count, (size_t)words * sizeof *notes, by_word, &first);
    for (const int64_t *a = notes, *end = notes + count * words; a < end; a += words)
        for (const int64_t *b = a + words; b < end && (!p.count || b[first] < a[first] + a[first + 1]); b += words)
            if (overlap(a, b, p.count))
                context_fail(context, WHORL_INVALID, "the bricks of ranks %d and %d overlap", (int)min64(*a, *b),
                             (int)max64(*a, *b));
}

/* Each brick's holder tells the ranks that it meets, and those see to it that the bricks cover their share once. */
static Bricks find_bricks(const Scheduler *s, const Crossing *c, int side) {
    Network *network = s->crew->network;
    Placement p = c->sides[side];
    int words = 1 + 2 * p.count;
    int64_t *note = NEW(s->context, int64_t, words), **heard = context_owned(s->context, sizeof *heard, free_owned),
            covered = 0;
    note[0] = network->rank;
    for (int d = 0; d < p.count; d++) {
        note[1 + 2 * d] = comb_of(p.digits[d], (Seat){0}).first;
        note[2 + 2 * d] = comb_of(p.digits[d], (Seat){0}).count;
    }
    Messages met = messages_of(s->context, c, side, network->rank, NULL, (Bricks){0});
    crew_agree(s->crew);
    int64_t count = network->tell(network, met, note, words, heard);
    if (count < 0)
        context_fail(s->context, WHORL_NO_MEMORY, "out of memory: could not get room for the other ranks' bricks");
    Bricks bricks = {*heard, count};
    check_apart(s->context, *heard, count, p);
    met = messages_of(s->context, c, !side, network->rank, NULL, bricks);
    for (int i = 0; i < met.count; i++) covered += met.items[i].elements;
    if (covered != share_size(c->sides[!side], (Seat){network->rank}))
        context_fail(s->context, WHORL_INVALID, "the bricks do not cover the whole array");
    return bricks;
}

static Junction junction_before(const Scheduler *s, int at, Placement entry_before) {
    const Leg *next = &s->course->legs.items[at];
    bool is_first = at == 1 && is_bare(s->course, IN),
         is_last = at == s->course->legs.count - 1 && is_bare(s->course, OUT);
    Junction j = {crossing_of(s->context, is_first ? s->result.ends[IN].placement : next[-1].exit,
                              is_last ? s->result.ends[OUT].placement : next->entry, next->is_real[0]),
                  .chunks = 1};
    Messages partners[2];
    for (int side = SENDER; side <= RECEIVER; side++)
        if (j.crossing.sides[side].is_bricks) j.bricks = find_bricks(s, &j.crossing, side);
    if (s->course->exchange == WHORL_SHARED && s->crew) {
        for (int side = SENDER; side <= RECEIVER; side++)
            partners[side] = messages_of(s->context, &j.crossing, side, s->task->rank, NULL, j.bricks);
        j.is_shared = land_in_shared_array(s->crew, &j.crossing, partners, s->task->target.real_bytes, j.landings);
    }
    if (j.is_shared) return j;
    if (!is_first && !is_last) order_for_messages(&j.crossing);
    choose_chunks(s, next - 1, entry_before, &j);
    for (int side = SENDER; side <= RECEIVER; side++)
        j.landings[side] = landing_in_buffer(s->context, &j.crossing, side, s->task->rank);
    return j;
}

static void act(Scheduler *s, Action action) { PUSH(s->context, s->result.actions, action); }
static void reserve(Scheduler *s, Space space, int64_t reals) {
    s->result.room[space] = max64(s->result.room[space], reals);
}

static const Request *request_of(const Scheduler *s, const Pass *pass, Space from, Space to) {
    const Problem *problem = s->task->problem;
    bool in_place = from == to || (from == SPACE_IN && to == SPACE_OUT && problem->in_place);
    bool is_expendable = from != SPACE_IN || ((problem->in_place || problem->destroy_input) &&
                                              layout_overlap(s->context, pass->in) == OVERLAP_NONE);
    Request request = {s->task->target,  pass->formula,          {pass->in, pass->out, in_place, is_expendable},
                       problem->threads, problem->exact_threads, s->task->is_printed};
    return COPY(s->context, Request, &request, 1);
}

static void add_passes(Scheduler *s, const Leg *leg, Seat seat, const Landing landings[2], const Space spaces[2]) {
    if (!share_size(leg->entry, seat)) return;
    Address from = {spaces[IN]}, last = {spaces[OUT]};
    Passes passes = passes_of(s->task, leg, seat, layout_at(s->context, &landings[IN], seat, &from.offset),
                              layout_at(s->context, &landings[OUT], seat, &last.offset));
    for (int i = 0; i < passes.count; i++) {
        const Pass *pass = &passes.items[i];
        Address to = i + 1 < passes.count ? (Address){SPACE_CALL + i % 2} : last;
        if (i + 1 < passes.count) reserve(s, to.space, 2 * pass->out.axes[0].size);
        if (pass->call)
            act(s, (Action){ACT_CALL, from, to, NULL, (whorl_kind)pass->call->kind, pass->call->rows, pass->count});
        else if (from.space != to.space || leg->operations.count)
            act(s, (Action){leg->operations.count && !term_is(pass->formula, IS_SELECTION) ? ACT_COMPUTE : ACT_COPY,
                            from, to, request_of(s, pass, from.space, to.space)});
        from = to;
    }
}

/* MPI is slow on elements that are not neighbours, and Whorl's copies are not. */
static bool serves_as_buffer(const Landing *end, int64_t rank) {
    for (int d = end->placement.count - 1; d >= 0; d--)
        if (comb_of(end->placement.digits[d], (Seat){rank}).count > 1)
            return end->lies[d].stride == (end->is_real ? 1 : 2);
    return true;
}

static Space free_buffer(Space taken, Space also_taken) {
    Space space = SPACE_BUFFER;
    while (space == taken || space == also_taken) space++;
    return space;
}

static int add_shipment(Scheduler *s, const Junction *j) {
    const Task *task = s->task;
    Shipment shipment = {.chunks = j->chunks,
                         j->crossing.item_reals,
                         task->target.real_bytes,
                         s->course->exchange == WHORL_ALL_TO_ALL,
                         colour_of(&j->crossing, task->rank)};
    for (int side = SENDER; side <= RECEIVER; side++)
        shipment.sides[side] =
            messages_of(s->context, &j->crossing, side, task->rank, j->landings[side].lies, j->bricks);
    for (const Message *m = shipment.sides[SENDER].items;
         m < shipment.sides[SENDER].items + shipment.sides[SENDER].count; m++) {
        s->result.traffic.messages += m->peer != task->rank;
        s->result.traffic.bytes += m->peer != task->rank ? m->elements * shipment.item_reals * shipment.real_bytes : 0;
    }
    PUSH(s->context, s->result.shipments, shipment);
    return s->result.shipments.count - 1;
}

/* The leg writes its part of the shared array. Returns that array's space. */
static Space through_shared_array(Scheduler *s, const Leg *leg, Landing entry, Space from, const Junction *j) {
    bool stays =
        from >= SPACE_SHARED && crew_all(s->crew, lie_alike(s->context, &entry, &j->landings[SENDER], s->task->rank));
    if (!stays) s->shared = s->shared == SPACE_SHARED ? SPACE_SHARED + 1 : SPACE_SHARED;
    reserve(s, s->shared, j->landings[SENDER].room);
    add_passes(s, leg, (Seat){s->task->rank}, (Landing[]){entry, j->landings[SENDER]}, (Space[]){from, s->shared});
    act(s, (Action){ACT_BARRIER});
    return s->shared;
}

/* The leg writes messages, and each chunk of them sets out while the next is computed. Returns where they arrive. */
static Space through_messages(Scheduler *s, int at, Landing entry, Space from, Junction *j) {
    const Task *task = s->task;
    const Leg *leg = &s->course->legs.items[at];
    Landing ends[2];
    bool is_direct[] = {at == 0 && is_bare(s->course, IN), at == s->course->legs.count - 2 && is_bare(s->course, OUT)};
    for (int side = IN; side <= OUT; side++) {
        if (!is_direct[side]) continue;
        ends[side] = landing_at_end(s->context, &s->result.ends[side], j->crossing.sides[side], task->rank);
        bool would_overwrite = side == OUT && task->problem->in_place && at == 0 && (is_direct[IN] || j->chunks > 1);
        is_direct[side] = !would_overwrite && serves_as_buffer(&ends[side], task->rank);
        if (is_direct[side]) j->landings[side] = ends[side];
    }
    bool stays =
        from >= SPACE_BUFFER && from < SPACE_CALL && lie_alike(s->context, &entry, &j->landings[SENDER], task->rank);
    Space sent = is_direct[IN] ? SPACE_IN : stays ? from : free_buffer(from, from);
    Space received = is_direct[OUT] ? SPACE_OUT : free_buffer(sent, j->chunks > 1 ? from : sent);
    reserve(s, sent, j->landings[SENDER].room);
    reserve(s, received, j->landings[RECEIVER].room);
    int shipment = add_shipment(s, j);
    for (int chunk = 0; chunk < j->chunks; chunk++) {
        Seat seat = {task->rank, j->crossing.chunked, j->crossing.width, chunk};
        if (!is_direct[IN]) add_passes(s, leg, seat, (Landing[]){entry, j->landings[SENDER]}, (Space[]){from, sent});
        act(s, (Action){ACT_START, {sent}, {received}, .shipment = shipment, chunk});
    }
    act(s, (Action){ACT_FINISH, .shipment = shipment});
    return received;
}

Schedule schedule_of(const Task *task, const Course *course, Crew *crew) {
    Context *context = task->terms->context;
    Scheduler s = {context, task, course, crew, .result.traffic.exchanges = course->legs.count - 1};
    const Leg *legs = course->legs.items, *last = &legs[course->legs.count - 1];
    Landing ends[2];
    for (int side = IN; side <= OUT; side++) {
        End end = task->ends[side];
        s.result.ends[side] =
            end.is_free ? end_of(context, side == IN ? legs->entry : last->exit, end.is_real, task->rank) : end;
        ends[side] = landing_at_end(context, &s.result.ends[side], s.result.ends[side].placement, task->rank);
    }
    if (share_size(ends[OUT].placement, (Seat){task->rank}))
        check_outputs_apart(context, layout_at(context, &ends[OUT], (Seat){task->rank}, &(int64_t){0}));
    Landing entry = ends[IN];
    Space from = SPACE_IN;
    for (int at = 0; at + 1 < course->legs.count; at++) {
        Junction j = junction_before(&s, at + 1, entry.placement);
        from = j.is_shared ? through_shared_array(&s, &legs[at], entry, from, &j)
                           : through_messages(&s, at, entry, from, &j);
        entry = j.landings[RECEIVER];
    }
    if (from != SPACE_OUT)
        add_passes(&s, last, (Seat){task->rank}, (Landing[]){entry, ends[OUT]}, (Space[]){from, SPACE_OUT});
    return s.result;
}
