#include "loops/pass.h"

#include "base/integers.h"
#include "kernel/network.h"
#include "kernel/weave.h"
#include "loops/access.h"
#include "loops/scaling.h"

/* Each table takes a pointer register, so the diagonals past the first share the second. */
enum { FACTOR_TABLES = 2 };

typedef struct {
    Side side;
    const Port *port;
    int slot_count;
    Reader factors[FACTOR_TABLES];
    Side *operands; /* by track */
} End;

typedef struct {
    Ends ends;
    End from, to, between;
} Pass;

/* Vectors that are scaled together. A complex factor needs both parts of a number among them. */
typedef struct {
    Slots *slots;
    Value *values;
    int count, lanes;
    int *seat; /* for each slot: 1 + vector·MAX_LANES + lane, or 0 */
} Batch;

static void add_vector(Batch *batch, Slots slots) {
    for (int i = 0; i < batch->lanes; i++)
        if (slots.slot[i] != NONE) batch->seat[slots.slot[i]] = 1 + batch->count * MAX_LANES + i;
    batch->slots[batch->count++] = slots;
}

static Batch new_batch(const End *end, const Slots *slots, int count) {
    Builder *b = end->side.builder;
    Batch batch = {NEW(b->context, Slots, 2 * count), NEW(b->context, Value, 2 * count), 0, b->block.lanes,
                   NEW(b->context, int, end->slot_count)};
    for (int v = 0; v < count; v++) add_vector(&batch, slots[v]);
    return batch;
}

static void add_missing_partners(Batch *batch) {
    for (int v = 0, count = batch->count; v < count; v++) {
        Slots partners = batch->slots[v];
        bool misses = false;
        for (int i = 0; i < batch->lanes; i++) {
            if (partners.slot[i] == NONE) continue;
            partners.slot[i] ^= 1;
            misses |= !batch->seat[partners.slot[i]];
        }
        if (misses) add_vector(batch, partners);
    }
}

static Parts parts_in(Builder *b, const Batch *batch, int v) {
    Parts parts = {.value = batch->values[v], .interleaved = true};
    const int *slot = batch->slots[v].slot;
    int other = NONE, any_part = 0;
    bool side_by_side = true;
    for (int i = 0; i < batch->lanes; i++) {
        if (slot[i] == NONE) continue;
        int seat = batch->seat[slot[i] ^ 1] - 1;
        parts.interleaved &= slot[i] % 2 == i % 2 && slot[i ^ 1] == (slot[i] ^ 1);
        side_by_side &= seat % MAX_LANES == i && (other == NONE || other == seat / MAX_LANES);
        other = seat / MAX_LANES;
        any_part = slot[i] % 2;
    }
    if (parts.interleaved) return interleaved_parts(parts.value);
    Wanted wanted = wanted_nothing();
    for (int i = 0; i < batch->lanes; i++) {
        parts.imaginary_lanes |= (unsigned)(slot[i] == NONE ? any_part : slot[i] % 2) << i;
        int seat = slot[i] == NONE || side_by_side ? NONE : batch->seat[slot[i] ^ 1] - 1;
        if (seat != NONE) wanted.lane[i] = (Pick){value_node(b, batch->values[seat / MAX_LANES]), seat % MAX_LANES};
    }
    parts.partner = side_by_side ? batch->values[other] : value_of(*build_network(b, &wanted, 1));
    return parts;
}

/* Whether either part of any of the numbers is ever in memory. */
static bool matters(End *end, const Slots *slots) {
    for (int i = 0; i < end->side.builder->block.lanes; i++)
        for (int part = 0; part < 2 && slots->slot[i] != NONE; part++)
            if (end->side.locator.cells[slots->slot[i] ^ part].present) return true;
    return false;
}

/* With part NONE each lane gets its own slot's factor, and otherwise that part of its number's. */
static int operand_factors(Side *operand, Slots slots, int part) {
    Value value;
    for (int i = 0; i < MAX_LANES && part != NONE; i++)
        slots.slot[i] = slots.slot[i] == NONE ? NONE : (slots.slot[i] & ~1) + part;
    int same = side_broadcast(operand, &slots);
    if (same != NONE) return same;
    side_load(operand, &slots, &value, 1);
    return value_node(operand->builder, value);
}

static Value times_operand(Side *operand, const Track *track, Slots slots, Parts parts) {
    Builder *b = operand->builder;
    if (!track_is_complex(track)) return value_times_node(b, parts.value, operand_factors(operand, slots, NONE));
    if (!parts.interleaved) {
        int re = operand_factors(operand, slots, 0);
        return parts_times_nodes(b, parts, re, operand_factors(operand, slots, 1));
    }
    int both = operand_factors(operand, slots, NONE), im = repeated_part(b, both, 1);
    return parts_times_nodes(b, parts, repeated_part(b, both, 0), im);
}

static void scale_batch(End *end, int track, Batch *batch) {
    Builder *b = end->side.builder;
    int table = (int)min64(track, FACTOR_TABLES) - 1;
    Scaling scaling = {b,
                       end->side.kernel,
                       &end->factors[table],
                       track - 1 - table,
                       &end->port->tracks[track],
                       end->side.machine->catalogue != NULL};
    Value *results = NEW(b->context, Value, batch->count);
    for (int v = 0; v < batch->count; v++) {
        if (!matters(end, &batch->slots[v])) continue;
        Parts parts = track_is_complex(scaling.diagonal) ? parts_in(b, batch, v) : (Parts){.value = batch->values[v]};
        if (is_zero(parts.value) && is_zero(parts.partner)) continue;
        results[v] = scaling.diagonal->operand
                         ? times_operand(&end->operands[track], scaling.diagonal, batch->slots[v], parts)
                         : scaled(&scaling, batch->slots[v], parts);
    }
    batch->values = results;
}

static void gather(Ends *self, const Slots *slots, Value *values, int count) {
    End *end = &((Pass *)self)->from;
    Batch batch = new_batch(end, slots, count);
    if (port_mixes_parts(end->port)) add_missing_partners(&batch);
    side_load(&end->side, batch.slots, batch.values, batch.count);
    for (int track = 1; track < end->port->count; track++) scale_batch(end, track, &batch);
    for (int v = 0; v < count; v++) values[v] = batch.values[v];
}

static void scatter(Ends *self, const Slots *slots, const Value *values, int count) {
    End *end = &((Pass *)self)->to;
    Batch batch = new_batch(end, slots, count);
    for (int v = 0; v < count; v++) batch.values[v] = values[v];
    for (int track = end->port->count - 1; track > 0; track--) scale_batch(end, track, &batch);
    side_store(&end->side, slots, batch.values, count);
}

static void scale_between(Ends *self, const Slots *slots, Value *values, int count) {
    End *end = &((Pass *)self)->between;
    Batch batch = new_batch(end, slots, count);
    batch.values = values;
    for (int track = 1; track < end->port->count; track++) scale_batch(end, track, &batch);
    for (int v = 0; v < count; v++) values[v] = batch.values[v];
}

/* So many times the loops' addresses, and their distances in a fold. */
static const Motion *motion_of(Context *context, const Nest *nest, const View *view, int addresses, int distances) {
    Motion *motion = NEW(context, Motion, nest->depth);
    for (int l = 0; l < nest->depth; l++) {
        Stride step = view->loops[l].step, back = view->loops[l].back;
        motion[l] = (Motion){addresses * step.address + distances * (step.key / 2),
                             addresses * back.address + distances * (back.key / 2)};
    }
    return motion;
}

Stream port_stream(Context *context, const Nest *nest, const Port *port, int real_bytes) {
    const View *view = port_data(port);
    return (Stream){port->memory, port->buffer,
                    motion_of(context, nest, view, real_bytes, view->is_folded * real_bytes)};
}

static Port for_kernel(Context *context, const Nest *nest, Port port) {
    if (!port_data(&port)->is_folded) return port;
    port = port_copy(context, port);
    port.tracks[0].view = view_for_kernel(context, nest, port.tracks[0].view);
    return port;
}

static void check_streams(Context *context, int count) {
    if (count > MAX_STREAMS)
        context_fail(context, WHORL_TOO_LARGE, "a pass reads too many tables; put a buffer between its diagonals");
}

static Side open_operand(const Side *data, const Nest *nest, const Track *track) {
    Context *context = data->builder->context;
    Port port = port_copy(context, *track->operand);
    View *view = &port.tracks[0].view;
    *view = track->view;
    if (track_is_complex(track)) view->imaginary = port_data(track->operand)->imaginary;
    if (view->is_folded) *view = view_without_fold(context, nest, *view);
    check_streams(context, data->kernel->stream_count + 1);
    Side side = {data->builder, data->machine,
                 data->kernel,  data->kernel->stream_count++,
                 NONE,          locator_create(context, nest, port.tracks, &data->builder->block)};
    data->kernel->streams[side.stream] = port_stream(context, nest, &port, data->builder->block.real_bytes);
    return side;
}

/* The end between two joined bodies has no stream. */
static End open_end(Builder *b, const Target *target, Kernel *kernel, const Nest *nest, const Port *port, int stream) {
    const View *view = port_data(port);
    End end = {{b, &target->machine, kernel, stream, NONE, locator_create(b->context, nest, port->tracks, &b->block)},
               port,
               2 * (int)view_length(view) * nest->lanes,
               {{NULL, NONE}, {NULL, NONE}},
               NEW(b->context, Side, port->count)};
    for (int i = 1; i < port->count; i++)
        if (port->tracks[i].operand) end.operands[i] = open_operand(&end.side, nest, &port->tracks[i]);
    for (int i = 0; i < FACTOR_TABLES && i < port->count - 1; i++)
        end.factors[i] = table_create(b->context, nest, &port->tracks[1 + i],
                                      i == FACTOR_TABLES - 1 ? port->count - FACTOR_TABLES : 1, &b->block);
    if (stream == NONE) return end;
    kernel->streams[stream] = port_stream(b->context, nest, port, target->real_bytes);
    if (end.side.locator.has_mirror) {
        check_streams(b->context, kernel->stream_count + 1);
        end.side.mirror_stream = kernel->stream_count++;
        kernel->streams[end.side.mirror_stream] =
            (Stream){MEMORY_NONE, 0, motion_of(b->context, nest, view, 0, -2 * target->real_bytes)};
    }
    return end;
}

static void close_end(End *end, Program *program) {
    Context *context = end->side.builder->context;
    check_streams(context, end->side.kernel->stream_count);
    table_commit(context, end->side.kernel, &end->side.locator.reader, program);
    for (int i = 1; i < end->port->count; i++)
        if (end->port->tracks[i].operand)
            table_commit(context, end->side.kernel, &end->operands[i].locator.reader, program);
    for (int i = 0; i < FACTOR_TABLES; i++) table_commit(context, end->side.kernel, &end->factors[i], program);
}

/* A store past the caches is a whole, aligned vector. */
static bool can_bypass(const Kernel *kernel, int depth) {
    const Block *block = &kernel->block;
    const Motion *motion = kernel->streams[STREAM_OUT].motion;
    int64_t offsets = 0;
    for (int l = 0; l < depth; l++) offsets |= motion[l].step | motion[l].back;
    for (const Op *op = block->ops.items; op < block->ops.items + block->ops.count; op++) {
        if (op->opcode != OP_STORE) continue;
        if (op->access.lanes != all_lanes(block) || op->access.index_stream != NONE || op->operand[0] != NONE)
            return false;
        offsets |= op->access.offset;
    }
    return depth > 0 && !block->in_place && offsets % block_vector_bytes(block) == 0;
}

/* An empty block whose vectors are as narrow as so many instances allow. */
static Block pass_shape(const Target *target, const Term *body, int instances, bool planar) {
    int64_t reals = max64(body->lanes, next_power_of_two(instances)) * (planar ? 1 : 2);
    int vector_bytes = (int)max64(min64(reals * target->real_bytes, target->machine.vector_bytes), MIN_VECTOR_BYTES);
    return (Block){target->real_bytes, vector_bytes / target->real_bytes};
}

/* The most that it may need. */
static int tables_of(const Port *port) {
    int count = (port_data(port)->map || port_data(port)->is_folded) + (int)min64(port->count - 1, FACTOR_TABLES);
    for (int i = 1; i < port->count; i++)
        count += port->tracks[i].operand && (port->count > 2 || port->tracks[i].view.map);
    return count;
}

bool can_join_kernels(const Port *from, const Port *between, const Port *to) {
    return STREAM_TABLE + tables_of(from) + tables_of(between) + tables_of(to) <= MAX_STREAMS;
}

Kernel *pass_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, const Term *body, Port from,
                    Port to) {
    return joined_kernel(t, target, program, nest, (Joined){body}, from, to);
}

Kernel *joined_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, Joined bodies, Port from,
                      Port to) {
    const Term *body = bodies.second ? PRODUCT(t, bodies.second, bodies.first) : bodies.first;
    if (body->widest > MAX_KERNEL_LENGTH)
        context_fail(t->context, WHORL_TOO_LARGE, "a kernel works on %lld elements; the limit is %d",
                     (long long)body->widest, MAX_KERNEL_LENGTH);
    from = for_kernel(t->context, nest, from);
    to = for_kernel(t->context, nest, to);
    bool planar = !body->lanes && (!term_is(body, IS_LINEAR) || nest->lanes > vector_elements(target) ||
                                   (port_is_real(&from) && port_is_real(&to)));
    Block shape = pass_shape(target, body, nest->lanes, planar);
    shape.in_place = ports_share_memory(&from, &to) || target->machine.catalogue; /* one codelet serves both ways */
    Builder builder = {.context = t->context, .block = shape};
    Kernel *kernel = NEW(t->context, Kernel, 1);
    *kernel = (Kernel){.term = body, .block = shape, .stream_count = STREAM_TABLE};
    Pass pass = {{gather, scatter, scale_between},
                 open_end(&builder, target, kernel, nest, &from, STREAM_IN),
                 open_end(&builder, target, kernel, nest, &to, STREAM_OUT)};
    if (bodies.second) pass.between = open_end(&builder, target, kernel, nest, bodies.between, NONE);
    weave_kernel(&builder, t, bodies.first, bodies.second, nest->lanes, planar, &pass.ends);
    if (bodies.second) close_end(&pass.between, program);
    close_end(&pass.from, program);
    close_end(&pass.to, program);
    kernel->block = block_schedule(t->context, &builder.block);
    block_verify(t->context, &kernel->block);
    kernel->streams[STREAM_IN].is_far = from.is_far;
    kernel->streams[STREAM_OUT].is_far = to.is_far;
    kernel->streams[STREAM_OUT].bypasses = to.bypasses && can_bypass(kernel, nest->depth);
    return kernel;
}
