#include "kernel/spots.h"

#include "kernel/network.h"

/* The numbers of one vector; NULL where a lane is unused. */
typedef struct {
    const Strand *strand[MAX_LANES];
} Lanes;

static int lane_count(const Loom *loom) { return loom->unroller.builder->block.lanes; }

/* For each vector, one with those of its numbers that are in memory, in their places. */
static Value *gather_lanes(Loom *loom, const Lanes *vectors, int count) {
    Slots *slots = NEW_IN_KERNEL(loom, Slots, count);
    Value *values = NEW_IN_KERNEL(loom, Value, count);
    for (int v = 0; v < count; v++) {
        for (int i = 0; i < MAX_LANES; i++) {
            const Strand *strand = vectors[v].strand[i];
            slots[v].slot[i] = strand && strand->vector == IN_MEMORY ? strand->position : NONE;
        }
    }
    loom->ends->gather(loom->ends, slots, values, count);
    return values;
}

static Value source_of(const Loom *loom, const Strand *strand, Value gathered) {
    return strand->vector == IN_MEMORY     ? gathered
           : strand->vector == ALWAYS_ZERO ? (Value){0}
                                           : loom->vectors.items[strand->vector];
}

/* A number that stands for them all, if they are in their places in one vector. */
static const Strand *already_together(const Loom *loom, const Lanes *lanes) {
    const Strand *first = NULL;
    for (int i = 0; i < lane_count(loom); i++) {
        const Strand *strand = lanes->strand[i];
        if (!strand) continue;
        if (!first) first = strand;
        if (strand->vector != first->vector || (strand->vector >= 0 && strand->position != i)) return NULL;
    }
    return first;
}

static Value with_scales(const Loom *loom, const Lanes *lanes, Value value) {
    long double scales[MAX_LANES], any = 1;
    for (int i = 0; i < MAX_LANES; i++)
        if (lanes->strand[i] && lanes->strand[i]->vector != ALWAYS_ZERO) any = lanes->strand[i]->scale;
    for (int i = 0; i < MAX_LANES; i++)
        scales[i] = lanes->strand[i] && lanes->strand[i]->vector != ALWAYS_ZERO ? lanes->strand[i]->scale : any;
    return value_scaled_each(loom->unroller.builder, value, scales);
}

static Value *assemble_lanes(Loom *loom, const Lanes *vectors, int count) {
    Builder *b = loom->unroller.builder;
    b->on_demand = true;
    Value *values = gather_lanes(loom, vectors, count);
    Wanted *wanted = NEW_IN_KERNEL(loom, Wanted, count);
    for (int v = 0; v < count; v++) {
        wanted[v] = wanted_nothing();
        const Strand *whole = already_together(loom, &vectors[v]);
        if (whole) values[v] = source_of(loom, whole, values[v]);
        for (int i = 0; !whole && i < lane_count(loom); i++) {
            const Strand *strand = vectors[v].strand[i];
            if (strand)
                wanted[v].lane[i] = (Pick){value_node(b, source_of(loom, strand, values[v])),
                                           strand->vector >= 0 ? strand->position : i};
        }
    }
    const int *shuffled = build_network(b, wanted, count);
    for (int v = 0; v < count; v++)
        values[v] = with_scales(loom, &vectors[v], shuffled[v] == NONE ? values[v] : value_of(shuffled[v]));
    return values;
}

static Element with_factors(const Loom *loom, const Group *group, Element x, bool planar) {
    Complex factors[MAX_LANES] = {{0, 0}};
    const Spot *any = NULL;
    for (int e = 0; e < MAX_LANES && !any; e++) any = group->spot[e];
    bool all_one = true;
    for (int i = 0; i < lane_count(loom); i++) {
        const Spot *spot = group->spot[planar ? i : i / 2];
        if (!spot) spot = any;
        factors[i] = spot && spot->factor ? *spot->factor : (Complex){1, 0};
        all_one &= !spot || !spot->factor;
    }
    Element y = x;
    for (int p = 0; p <= planar && !all_one; p++)
        y.part[p] = parts_times_each(loom->unroller.builder, parts_of(x, planar, p), factors);
    return y;
}

Element *loom_assemble(Loom *loom, const Group *groups, int count, bool planar) {
    int per_group = 1 + planar;
    Lanes *vectors = NEW_IN_KERNEL(loom, Lanes, count * per_group);
    for (int g = 0; g < count; g++)
        for (int e = 0; e < group_size(loom, planar); e++)
            for (int p = 0; p < 2 && groups[g].spot[e]; p++)
                vectors[planar ? 2 * g + p : g].strand[planar ? e : 2 * e + p] = &groups[g].spot[e]->part[p];
    const Value *values = assemble_lanes(loom, vectors, count * per_group);
    Element *elements = NEW_IN_KERNEL(loom, Element, count);
    for (int g = 0; g < count; g++) {
        for (int p = 0; p < per_group; p++) elements[g].part[p] = values[g * per_group + p];
        elements[g] = with_factors(loom, &groups[g], elements[g], planar);
    }
    return elements;
}

int loom_add(Loom *loom, Element element, bool planar) {
    for (int p = 0; p <= planar; p++) PUSH(loom->unroller.builder->context, loom->vectors, element.part[p]);
    return loom->vectors.count - 1 - planar;
}

Spot loom_spot(int added, int place, bool planar) {
    return planar ? (Spot){{{added, place, 1}, {added + 1, place, 1}}, NULL}
                  : (Spot){{{added, 2 * place, 1}, {added, 2 * place + 1, 1}}, NULL};
}

/* Deals numbers out to new vectors. Each keeps its neighbours and its place; one that has none, or whose place is
 * taken, goes to the next free place of a spare vector. */
typedef struct {
    int *number_for; /* from 1, for each old vector */
    LIST(unsigned) taken;
    int places, spare, spare_used;
} Dealer;

typedef struct {
    int vector, place;
} Seat;

static Dealer new_dealer(Loom *loom, int places) {
    return (Dealer){
        .number_for = NEW_IN_KERNEL(loom, int, loom->vectors.count), .places = places, .spare_used = places};
}

static Seat deal(Context *context, Dealer *d, int vector, int place) {
    if (vector >= 0 && !d->number_for[vector]) {
        PUSH(context, d->taken, 0U);
        d->number_for[vector] = d->taken.count;
    }
    if (vector >= 0 && !(d->taken.items[d->number_for[vector] - 1] >> place & 1)) {
        d->taken.items[d->number_for[vector] - 1] |= 1U << place;
        return (Seat){d->number_for[vector] - 1, place};
    }
    if (d->spare_used == d->places) {
        d->spare = d->taken.count;
        d->spare_used = 0;
        PUSH(context, d->taken, 0U);
    }
    return (Seat){d->spare, d->spare_used++};
}

static bool lies_planar(const Spot *spot) {
    return spot->part[0].vector >= 0 && spot->part[0].vector != spot->part[1].vector &&
           spot->part[0].position == spot->part[1].position;
}

static void settle_as(Loom *loom, Spot *spots, int64_t count, bool planar) {
    Dealer dealer = new_dealer(loom, group_size(loom, planar));
    Seat *seats = NEW_IN_KERNEL(loom, Seat, count);
    for (int64_t i = 0; i < count; i++) {
        Strand re = spots[i].part[0];
        bool is_due = spots[i].factor && lies_planar(&spots[i]) == planar;
        seats[i] =
            is_due ? deal(loom->unroller.builder->context, &dealer, re.vector, planar ? re.position : re.position / 2)
                   : (Seat){NONE, 0};
    }
    Group *groups = NEW_IN_KERNEL(loom, Group, dealer.taken.count);
    for (int64_t i = 0; i < count; i++)
        if (seats[i].vector != NONE) groups[seats[i].vector].spot[seats[i].place] = &spots[i];
    const Element *elements = loom_assemble(loom, groups, dealer.taken.count, planar);
    int first = loom->vectors.count;
    for (int g = 0; g < dealer.taken.count; g++) loom_add(loom, elements[g], planar);
    for (int64_t i = 0; i < count; i++)
        if (seats[i].vector != NONE)
            spots[i] = loom_spot(first + seats[i].vector * (1 + planar), seats[i].place, planar);
}

void loom_settle(Loom *loom, Spot *spots, int64_t count) {
    bool any_due = false;
    for (int64_t i = 0; i < count; i++) any_due |= spots[i].factor != NULL;
    for (int planar = 0; planar < 2 && any_due; planar++) settle_as(loom, spots, count, planar);
}

typedef struct {
    const Slots *slots;
    Value *values;
    int count;
} Results;

static Strand *strand_of_slot(Spot *results, int slot, int64_t rows, int instances) {
    return &results[slot / 2 % instances * rows + slot / 2 / instances].part[slot % 2];
}

static Results in_vectors(Loom *loom, Spot *results, int64_t rows, int instances) {
    loom_settle(loom, results, rows * instances);
    Dealer dealer = new_dealer(loom, lane_count(loom));
    LIST(Lanes) vectors = {0};
    LIST(Slots) slots = {0};
    Context *context = loom->unroller.builder->context;
    Slots unused;
    for (int i = 0; i < MAX_LANES; i++) unused.slot[i] = NONE;
    for (int slot = 0; slot < 2 * rows * instances; slot++) {
        const Strand *strand = strand_of_slot(results, slot, rows, instances);
        Seat seat = deal(context, &dealer, strand->vector, strand->position);
        while (vectors.count <= seat.vector) {
            PUSH(context, vectors, (Lanes){{NULL}});
            PUSH(context, slots, unused);
        }
        vectors.items[seat.vector].strand[seat.place] = strand;
        slots.items[seat.vector].slot[seat.place] = slot;
    }
    return (Results){slots.items, assemble_lanes(loom, vectors.items, vectors.count), vectors.count};
}

void loom_finish(Loom *loom, Spot *results, int64_t rows, int instances) {
    Results r = in_vectors(loom, results, rows, instances);
    loom->ends->scatter(loom->ends, r.slots, r.values, r.count);
}

/* Nothing stays pending, as in a store, so that joining two kernels changes no bit. */
void loom_scale_between(Loom *loom, Spot *results, int64_t rows, int instances) {
    Builder *b = loom->unroller.builder;
    Results r = in_vectors(loom, results, rows, instances);
    for (int v = 0; v < r.count; v++)
        r.values[v] = is_zero(r.values[v]) ? r.values[v] : value_of(value_node(b, r.values[v]));
    loom->ends->scale(loom->ends, r.slots, r.values, r.count);
    for (int v = 0; v < r.count; v++) {
        for (int i = 0; i < lane_count(loom); i++)
            if (r.slots[v].slot[i] != NONE)
                *strand_of_slot(results, r.slots[v].slot[i], rows, instances) =
                    (Strand){is_zero(r.values[v]) ? ALWAYS_ZERO : loom->vectors.count, i, 1};
        PUSH(b->context, loom->vectors, r.values[v]);
    }
}
