/* A program as one function. A loop around a single kernel steps its pointers in registers; every other loop counts in
 * the frame, and the pointers are worked out from the counters. */
#include "emit/emit.h"

#include "base/integers.h"
#include "emit/x86/block.h"

#define TRIP_COUNTER R8
#define SHARED_BASE R15
#define ASSIGNED(field) at_address(SCRATCH_BASE, offsetof(Assignment, field))

static const Gpr bases[MEMORY_COUNT] = {RDI, RSI, SCRATCH_BASE, TABLES_BASE, SHARED_BASE};
static const Gpr stream_registers[MAX_STREAMS] = {R9, R10, R11, RBX, RBP, R12, R13, R14};
enum { CALLER_SAVED_STREAM_REGISTERS = 3 };

typedef struct {
    Emitter emitter;
    LIST(int64_t) trips; /* of the loops that count in the frame */
    int stream_registers_used;
    bool needs_fence; /* other threads see stores that bypass the caches only after one */
} Function;

static Operand counter_of(int depth) { return at_address(SCRATCH_BASE, -(depth + 1) * (int32_t)sizeof(int64_t)); }

static int64_t counter_bytes(const Function *f) {
    return round_up(f->trips.count * (int64_t)sizeof(int64_t), MAX_VECTOR_BYTES);
}

static void with_constant(Text *code, IntegerOperation operation, Gpr reg, int64_t value) {
    if (value >= INT32_MIN && value <= INT32_MAX) {
        if (value != 0 || operation != INTEGER_ADD)
            encode_immediate(code, operation, in_register((int)reg), (int32_t)value);
        return;
    }
    encode_constant(code, RAX, value);
    encode_integer(code, operation, reg, in_register(RAX));
}

static void aim(Function *f, const Stream *stream, Gpr reg) {
    Text *code = &f->emitter.code;
    encode_integer(code, INTEGER_LEA, reg, x86_address(code, bases[stream->memory], stream->offset));
    for (int d = 0; d < f->trips.count; d++) {
        Motion motion = stream->motion[d];
        if (motion.step == 0) continue;
        encode_constant(code, RAX, motion.step);
        encode_integer(code, INTEGER_IMUL, RAX, counter_of(d));
        encode_integer(code, INTEGER_ADD, reg, in_register(RAX));
        if (motion.back == 0) continue;
        encode_constant(code, RAX, f->trips.items[d] - 1);
        encode_integer(code, INTEGER_CMP, RAX, counter_of(d));
        size_t not_last = encode_jump(code, IF_NOT_EQUAL, 0);
        with_constant(code, INTEGER_ADD, reg, -motion.back);
        retarget_jump(code, not_last, code->length);
    }
}

static void close_own_loop(Function *f, const Kernel *kernel, const Pointer *pointers, size_t top) {
    Text *code = &f->emitter.code;
    int depth = f->trips.count;
    bool overlaps = false;
    for (int s = 0; s < kernel->stream_count; s++) {
        with_constant(code, INTEGER_ADD, pointers[s].reg, kernel->streams[s].motion[depth].step);
        overlaps |= kernel->streams[s].motion[depth].back != 0;
    }
    with_constant(code, INTEGER_ADD, TRIP_COUNTER, -1);
    if (overlaps) with_constant(code, INTEGER_CMP, TRIP_COUNTER, 1);
    encode_jump(code, IF_GREATER, top);
    if (!overlaps) return;
    size_t done = encode_jump(code, IF_LESS, 0);
    for (int s = 0; s < kernel->stream_count; s++)
        with_constant(code, INTEGER_ADD, pointers[s].reg, -kernel->streams[s].motion[depth].back);
    encode_jump(code, ALWAYS_JUMP, top);
    retarget_jump(code, done, code->length);
}

static void emit_own_loop(Function *f, const Kernel *kernel, const Pointer *pointers, int64_t trips) {
    if (trips > 1) encode_constant(&f->emitter.code, TRIP_COUNTER, trips);
    size_t top = x86_emit_block(&f->emitter, &kernel->block, pointers, trips > 1);
    if (trips > 1) close_own_loop(f, kernel, pointers, top);
}

/* Only execution knows whether the caller's array is aligned, so there the kernel is written both ways. */
static void emit_bypassing(Function *f, const Kernel *kernel, Pointer *pointers, int64_t trips) {
    Text *code = &f->emitter.code;
    Pointer plain = pointers[STREAM_OUT];
    bool may_be_unaligned = kernel->streams[STREAM_OUT].memory <= MEMORY_OUTPUT;
    size_t unaligned = 0;
    if (may_be_unaligned) {
        encode_integer(code, INTEGER_MOV, RAX, in_register((int)plain.reg));
        encode_test_low_bits(code, block_vector_bytes(&kernel->block) - 1);
        unaligned = encode_jump(code, IF_NOT_EQUAL, 0);
    }
    pointers[STREAM_OUT] = (Pointer){.reg = plain.reg, .offset = plain.offset, .bypasses = true};
    emit_own_loop(f, kernel, pointers, trips);
    f->needs_fence = true;
    if (!may_be_unaligned) return;
    size_t done = encode_jump(code, ALWAYS_JUMP, 0);
    retarget_jump(code, unaligned, code->length);
    pointers[STREAM_OUT] = plain;
    emit_own_loop(f, kernel, pointers, trips);
    retarget_jump(code, done, code->length);
}

/* trips is that of the kernel's own loop, or 1 if it has none. */
static void emit_kernel(Function *f, const Kernel *kernel, int64_t trips) {
    Pointer pointers[MAX_STREAMS] = {{0}};
    for (int s = 0; s < kernel->stream_count; s++) {
        const Stream *stream = &kernel->streams[s];
        pointers[s] = (Pointer){.reg = bases[stream->memory], .offset = stream->offset};
        if (f->trips.count == 0 && trips == 1) continue;
        pointers[s] = (Pointer){.reg = stream_registers[s], .ahead = stream->ahead};
        f->stream_registers_used = (int)max64(f->stream_registers_used, s + 1);
        aim(f, stream, pointers[s].reg);
    }
    f->emitter.reserved_frame_bytes = counter_bytes(f);
    if (kernel->streams[STREAM_OUT].bypasses)
        emit_bypassing(f, kernel, pointers, trips);
    else
        emit_own_loop(f, kernel, pointers, trips);
}

static void emit_node(Function *f, const Node *node);

static void emit_loop(Function *f, const Node *loop) {
    const Node *body = loop->loop.body;
    if (body && body->kind == NODE_KERNEL && !body->next && !loop->loop.is_dealt) {
        emit_kernel(f, body->kernel, loop->loop.trips);
        return;
    }
    Text *code = &f->emitter.code;
    Operand counter = counter_of(f->trips.count);
    if (loop->loop.is_dealt)
        encode_integer(code, INTEGER_MOV, TRIP_COUNTER, ASSIGNED(first));
    else
        encode_constant(code, TRIP_COUNTER, 0);
    size_t top = code->length;
    encode_integer(code, INTEGER_STORE, TRIP_COUNTER, counter);
    PUSH(code->context, f->trips, loop->loop.trips);
    f->emitter.frame_bytes = max64(f->emitter.frame_bytes, counter_bytes(f));
    for (; body; body = body->next) emit_node(f, body);
    f->trips.count--;
    encode_integer(code, INTEGER_MOV, TRIP_COUNTER, counter);
    with_constant(code, INTEGER_ADD, TRIP_COUNTER, 1);
    if (loop->loop.is_dealt)
        encode_integer(code, INTEGER_CMP, TRIP_COUNTER, ASSIGNED(end));
    else
        with_constant(code, INTEGER_CMP, TRIP_COUNTER, loop->loop.trips);
    encode_jump(code, IF_LESS, top);
}

static void emit_node(Function *f, const Node *node) {
    switch (node->kind) {
    case NODE_KERNEL: emit_kernel(f, node->kernel, 1); break;
    case NODE_LOOP: emit_loop(f, node); break;
    }
}

static void emit_phases(Function *f, const Node *node) {
    Text *code = &f->emitter.code;
    encode_push(code, SHARED_BASE);
    encode_integer(code, INTEGER_MOV, SHARED_BASE, ASSIGNED(shared));
    for (int phase = 0; node; node = node->next, phase++) {
        encode_immediate(code, INTEGER_CMP, ASSIGNED(phase), phase);
        size_t other_phase = encode_jump(code, IF_NOT_EQUAL, 0);
        emit_node(f, node);
        retarget_jump(code, other_phase, code->length);
    }
    encode_pop(code, SHARED_BASE);
}

Code emit_x86(Context *context, Isa isa, const Program *program) {
    Function f = {.emitter = {.code = text_create(context), .evex = isa == ISA_AVX512}};
    if (program->threads)
        emit_phases(&f, program->first);
    else
        for (const Node *node = program->first; node; node = node->next) emit_node(&f, node);

    Code code = {NULL, text_create(context), text_create(context), f.emitter.frame_bytes};
    int saved = (int)min64(f.stream_registers_used, MAX_STREAMS);
    for (int r = CALLER_SAVED_STREAM_REGISTERS; r < saved; r++) encode_push(&code.instructions, stream_registers[r]);
    text_append(&code.instructions, f.emitter.code.bytes, f.emitter.code.length);
    for (int r = MAX_STREAMS - 1; r >= CALLER_SAVED_STREAM_REGISTERS; r--)
        if (r < saved) encode_pop(&code.instructions, stream_registers[r]);
    if (f.needs_fence) encode_store_fence(&code.instructions);
    encode_return(&code.instructions);
    for (int i = f.emitter.pool.entries.count - 1; i >= 0; i--)
        text_append(&code.pool, &f.emitter.pool.entries.items[i], sizeof(Words));
    return code;
}
