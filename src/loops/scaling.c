#include "loops/scaling.h"

/* How the factors of one vector vary. */
typedef struct {
    bool by_trip, by_lane, complex;
} Variation;

/* Lanes that read the same entry get the same slot, and unused lanes that of a used one. */
static Slots canonical(const Scaling *s, Slots slots) {
    int used = 0;
    while (slots.slot[used] == NONE) used++;
    int previous = slots.slot[used] & (track_is_complex(s->diagonal) ? ~1 : ~0);
    for (int i = 0; i < s->builder->block.lanes; i++) {
        int slot = slots.slot[i] == NONE ? previous : slots.slot[i] & (track_is_complex(s->diagonal) ? ~1 : ~0);
        bool repeats = stride_equal(table_place(s->reader->table, s->track, 0, slot),
                                    table_place(s->reader->table, s->track, 0, previous));
        slots.slot[i] = previous = repeats ? previous : slot;
    }
    return slots;
}

static void read_factors(const Scaling *s, const Slots *slots, int64_t record, Complex *factors) {
    for (int i = 0; i < s->builder->block.lanes; i++)
        factors[i] = i > 0 && slots->slot[i] == slots->slot[i - 1]
                         ? factors[i - 1]
                         : table_factor(s->reader->table, s->track, record, slots->slot[i]);
}

static Variation variation_of(const Scaling *s, const Slots *slots, const Complex *first_trip) {
    int lanes = s->builder->block.lanes;
    Variation found = {0}, possible = {true, false, track_is_complex(s->diagonal)};
    for (int i = 1; i < lanes; i++) possible.by_lane |= slots->slot[i] != slots->slot[0];
    for (int64_t r = 0; r < table_records(s->reader->table); r++) {
        Complex factors[MAX_LANES];
        read_factors(s, slots, r, factors);
        for (int i = 0; i < lanes; i++) {
            found.by_trip |= !complex_equal(factors[i], first_trip[i]);
            found.by_lane |= !complex_equal(factors[i], factors[0]);
            found.complex |= factors[i].im != 0;
        }
        if (found.by_trip && found.by_lane == possible.by_lane && found.complex == possible.complex) break;
    }
    bool is_one = !found.by_trip && !found.by_lane && complex_equal(first_trip[0], (Complex){1, 0});
    return s->is_general && !is_one ? possible : found;
}

int repeated_part(Builder *b, int node, int part) {
    int pattern[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) pattern[i] = i / 2 * 2 + part;
    return build_shuffle(b, node, NONE, pattern);
}

Value scaled(const Scaling *s, Slots slots, Parts parts) {
    const Multiplier *multiplier = s->diagonal->multiplier;
    if (multiplier) return multiplier->times(multiplier, s, slots, parts);
    Builder *b = s->builder;
    Field field = {.track = s->track, .scale = 1, .slots = canonical(s, slots)};
    Complex first_trip[MAX_LANES] = {{0, 0}};
    read_factors(s, &field.slots, 0, first_trip);
    Variation varies = variation_of(s, &field.slots, first_trip);
    if (!varies.by_trip) return parts_times_each(b, parts, first_trip);

    bool is_compact = parts.interleaved && s->diagonal->diagonal->term->kind == TERM_COMPACT;
    field.kind = !varies.by_lane   ? FIELD_FACTOR
                 : !varies.complex ? FIELD_REAL_PARTS
                 : is_compact      ? FIELD_FACTORS
                                   : FIELD_ALL_PARTS;
    if (parts.interleaved ||
        !track_is_complex(s->diagonal)) { /* no partner shares the field, so it can take what is pending */
        field.scale = parts.value.scale;
        parts.value.scale = 1;
    }
    Access access = table_field(b->context, s->kernel, s->reader, &field);
    int re = build_load(b, access, NONE);
    if (!varies.complex) return value_times_node(b, parts.value, re);
    if (field.kind == FIELD_FACTORS) {
        int im = repeated_part(b, re, 1);
        return parts_times_nodes(b, parts, repeated_part(b, re, 0), im);
    }
    access.offset += access.broadcast ? b->block.real_bytes : block_vector_bytes(&b->block);
    return parts_times_nodes(b, parts, re, build_load(b, access, NONE));
}
