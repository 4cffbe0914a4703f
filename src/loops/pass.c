#include "loops/pass.h"

#include "base/integers.h"
#include "loops/access.h"

/* Each table takes a pointer register. Diagonals past the first are multiplied together into the second. */
enum { FACTOR_TABLES = 2 };

typedef struct {
    Side side;
    Reader factors[FACTOR_TABLES];
    bool compact[FACTOR_TABLES];
    int factor_count;
} End;

typedef struct {
    Ends ends;
    End from, to;
} Pass;

/* How the factors of one vector vary. */
typedef struct {
    bool by_trip, by_lane, complex;
} Variation;

static Variation variation_of(const Table *table, const Slots *slots, int width, const Complex *first_trip) {
    Variation found = {0};
    for (int64_t r = 0; r < table_records(table) && !(found.by_trip && found.by_lane && found.complex); r++) {
        Complex previous = {0, 0};
        for (int e = 0; e < width; e++) {
            Complex factor = table_factor(table, r, slots->slot[e]);
            found.by_trip |= !complex_equal(factor, first_trip[e]);
            found.by_lane |= e > 0 && !complex_equal(factor, previous);
            found.complex |= factor.im != 0;
            previous = factor;
        }
    }
    return found;
}

static int repeated_part(Builder *b, int node, int part) {
    int pattern[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) pattern[i] = i / 2 * 2 + part;
    return build_shuffle(b, node, NONE, pattern);
}

static Value times_table(End *end, int which, Slots slots, Value value) {
    Builder *b = end->side.builder;
    Reader *reader = &end->factors[which];
    int width = elements_per_vector(b), used = 0;
    while (slots.slot[used] == NONE) used++;
    Complex first_trip[MAX_LANES] = {{0, 0}};
    for (int e = 0; e < width; e++) {
        if (slots.slot[e] == NONE) slots.slot[e] = slots.slot[used];
        first_trip[e] = table_factor(reader->table, 0, slots.slot[e]);
    }
    Variation varies =
        variation_of(reader->table, &slots, table_follows_lanes(reader->table, &slots) ? width : 1, first_trip);
    if (!varies.by_trip) return value_times_each(b, value, first_trip);

    FieldKind kind = !varies.by_lane       ? FIELD_FACTOR
                     : !varies.complex     ? FIELD_REAL_PARTS
                     : end->compact[which] ? FIELD_FACTORS
                                           : FIELD_ALL_PARTS;
    Access access = reader_field(b->context, end->side.kernel, reader, &(Field){kind, slots, value.scale});
    value.scale = 1; /* it is in the table now */
    access.broadcast = kind == FIELD_FACTOR;
    int re = build_load(b, access, NONE);
    if (kind == FIELD_FACTORS) {
        int im = repeated_part(b, re, 1);
        return value_times_nodes(b, value, repeated_part(b, re, 0), im);
    }
    access.offset += access.broadcast ? b->block.real_bytes : block_vector_bytes(&b->block);
    return value_times_nodes(b, value, re, varies.complex ? build_load(b, access, NONE) : NONE);
}

static Value times_diagonals(End *end, const Slots *slots, Value value) {
    for (int i = 0; i < end->factor_count && !is_zero(value); i++) value = times_table(end, i, *slots, value);
    return value;
}

static void gather(Ends *self, const Slots *slots, Value *values, int count) {
    End *end = &((Pass *)self)->from;
    side_load(&end->side, slots, values, count);
    for (int v = 0; v < count; v++) values[v] = times_diagonals(end, &slots[v], values[v]);
}

static void scatter(Ends *self, const Slots *slots, const Value *values, int count) {
    End *end = &((Pass *)self)->to;
    Value *scaled = NEW(end->side.builder->context, Value, count);
    for (int v = 0; v < count; v++)
        if (side_has_any(&end->side, &slots[v])) scaled[v] = times_diagonals(end, &slots[v], values[v]);
    side_store(&end->side, slots, scaled, count);
}

static End open_end(Builder *b, const Target *target, Kernel *kernel, const Nest *nest, const Port *port, int stream) {
    const View *view = port_data(port);
    Reader map = {table_create(b->context, nest, port->tracks, 1, &b->block), NONE};
    End end = {.side = {b, &target->machine, kernel, view, stream, map},
               .factor_count = (int)min64(port->count - 1, FACTOR_TABLES)};
    for (int i = 0; i < end.factor_count; i++) {
        int tracks = i == FACTOR_TABLES - 1 ? port->count - FACTOR_TABLES : 1;
        end.factors[i] = (Reader){table_create(b->context, nest, &port->tracks[1 + i], tracks, &b->block), NONE};
        end.compact[i] = port->tracks[1 + i].compact;
    }
    Motion *motion = NEW(b->context, Motion, nest->depth);
    for (int l = 0; l < nest->depth; l++)
        motion[l] = (Motion){view->loops[l].step.address * target->real_bytes,
                             view->loops[l].back.address * target->real_bytes};
    kernel->streams[stream] = (Stream){port->memory, port->buffer, motion};
    return end;
}

static void close_end(End *end, Program *program) {
    for (int i = 0; i <= end->factor_count; i++) {
        Reader *reader = i < end->factor_count ? &end->factors[i] : &end->side.map;
        if (reader->stream != NONE)
            end->side.kernel->streams[reader->stream] =
                table_commit(end->side.builder->context, reader->table, program);
    }
}

const Kernel *pass_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, const Term *body,
                          Port from, Port to) {
    int64_t elements = min64(max64(body->lanes, next_power_of_two(nest->lanes)), vector_elements(target));
    int vector_bytes = (int)max64(elements * element_bytes(target), MIN_VECTOR_BYTES);
    Block shape = {target->real_bytes, vector_bytes / target->real_bytes, .in_place = ports_share_memory(&from, &to)};
    Builder builder = {.context = t->context, .block = shape};
    Kernel *kernel = NEW(t->context, Kernel, 1);
    *kernel = (Kernel){.term = body, .block = shape, .stream_count = STREAM_TABLE};
    Pass pass = {{gather, scatter},
                 open_end(&builder, target, kernel, nest, &from, STREAM_IN),
                 open_end(&builder, target, kernel, nest, &to, STREAM_OUT)};
    weave_kernel(&builder, t, body, nest->lanes, &pass.ends);
    close_end(&pass.from, program);
    close_end(&pass.to, program);
    kernel->block = block_schedule(t->context, &builder.block);
    block_verify(t->context, &kernel->block);
    return kernel;
}
