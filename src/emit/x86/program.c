/* A program as one function. A loop around a single kernel steps its pointers in registers; every other loop counts in
 * the frame, and the pointers are worked out from the counters. */
#include "emit/emit.h"

#include "base/integers.h"
#include "emit/blas.h"
#include "emit/x86/block.h"

#include <string.h>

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

static Operand assigned_trips(const Function *f, Operand of_outermost) {
    of_outermost.displacement += f->trips.count * (int32_t)sizeof(Trips);
    return of_outermost;
}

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

static void advance(Text *code, Gpr reg, int64_t step, Operand trips) {
    if (step == 0) return;
    encode_constant(code, RAX, step);
    encode_integer(code, INTEGER_IMUL, RAX, trips);
    encode_integer(code, INTEGER_ADD, reg, in_register(RAX));
}

static void aim(Function *f, const Stream *stream, Gpr reg) {
    Text *code = &f->emitter.code;
    if (stream->memory == MEMORY_NONE)
        encode_constant(code, reg, stream->offset);
    else if (stream->memory == MEMORY_SECOND)
        encode_integer(code, INTEGER_MOV, reg, ASSIGNED(second));
    else
        encode_integer(code, INTEGER_LEA, reg, x86_address(code, bases[stream->memory], stream->offset));
    if (stream->memory == MEMORY_SECOND) with_constant(code, INTEGER_ADD, reg, stream->offset);
    for (int d = 0; d < f->trips.count; d++) {
        Motion motion = stream->motion[d];
        advance(code, reg, motion.step, counter_of(d));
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

/* loop is the kernel's own, or NULL. */
static void emit_own_loop(Function *f, const Kernel *kernel, const Pointer *pointers, const Node *loop) {
    if (loop && loop->loop.sharing == LOOP_DEALT)
        encode_integer(&f->emitter.code, INTEGER_MOV, TRIP_COUNTER, assigned_trips(f, ASSIGNED(trips[0].count)));
    else if (loop)
        encode_constant(&f->emitter.code, TRIP_COUNTER, loop->loop.trips);
    size_t top = x86_emit_block(&f->emitter, &kernel->block, pointers, loop != NULL);
    if (loop) close_own_loop(f, kernel, pointers, top);
}

/* Only execution knows whether the caller's array is aligned, so there the kernel is written both ways. */
static void emit_bypassing(Function *f, const Kernel *kernel, const Pointer *pointers, const Node *loop) {
    Text *code = &f->emitter.code;
    Pointer bypassing[MAX_STREAMS];
    for (int s = 0; s < MAX_STREAMS; s++) {
        bypassing[s] = pointers[s];
        bypassing[s].bypasses = kernel->streams[s].bypasses;
        if (bypassing[s].bypasses) bypassing[s].prefetches = (Lines){0};
    }
    bool may_be_unaligned = kernel->streams[STREAM_OUT].memory <= MEMORY_OUTPUT;
    size_t unaligned = 0;
    if (may_be_unaligned) {
        encode_integer(code, INTEGER_MOV, RAX, in_register((int)pointers[STREAM_OUT].reg));
        encode_test_low_bits(code, block_vector_bytes(&kernel->block) - 1);
        unaligned = encode_jump(code, IF_NOT_EQUAL, 0);
    }
    emit_own_loop(f, kernel, bypassing, loop);
    f->needs_fence = true;
    if (!may_be_unaligned) return;
    size_t done = encode_jump(code, ALWAYS_JUMP, 0);
    retarget_jump(code, unaligned, code->length);

    emit_own_loop(f, kernel, pointers, loop);
    retarget_jump(code, done, code->length);
}

static void emit_kernel(Function *f, const Kernel *kernel, const Node *loop) {
    Pointer pointers[MAX_STREAMS] = {{0}};
    for (int s = 0; s < kernel->stream_count; s++) {
        const Stream *stream = &kernel->streams[s];
        pointers[s] = (Pointer){.reg = bases[stream->memory], .offset = stream->offset};
        if (f->trips.count == 0 && !loop && stream->memory != MEMORY_SECOND) continue;
        pointers[s] = (Pointer){.reg = stream_registers[s], .prefetches = stream->prefetches};
        f->stream_registers_used = (int)max64(f->stream_registers_used, s + 1);
        aim(f, stream, pointers[s].reg);
        if (loop && loop->loop.sharing == LOOP_DEALT)
            advance(&f->emitter.code, pointers[s].reg, stream->motion[f->trips.count].step,
                    assigned_trips(f, ASSIGNED(trips[0].first)));
    }
    f->emitter.reserved_frame_bytes = counter_bytes(f);
    if (kernel->streams[STREAM_OUT].bypasses)
        emit_bypassing(f, kernel, pointers, loop);
    else
        emit_own_loop(f, kernel, pointers, loop);
}

/* Its one argument is built on the stack, from the last word down, above the bases that the call may lose. */
static void emit_blas_call(Function *f, const Kernel *kernel) {
    Text *code = &f->emitter.code;
    MatrixCall call = {.shape = *kernel->matrices, .real_bytes = kernel->block.real_bytes};
    int64_t words[sizeof call / sizeof(int64_t)];
    memcpy(words, &call, sizeof call);
    for (Memory m = MEMORY_INPUT; m <= MEMORY_TABLES; m++) encode_push(code, bases[m]);
    for (int w = LENGTH(words) - 1; w >= 0; w--) {
        if (w < kernel->stream_count)
            aim(f, &kernel->streams[w], TRIP_COUNTER);
        else
            encode_constant(code, TRIP_COUNTER, words[w]);
        encode_push(code, TRIP_COUNTER);
    }
    encode_integer(code, INTEGER_MOV, RDI, in_register(RSP));
    encode_constant(code, RAX, (int64_t)(uintptr_t)multiply_matrices);
    encode_call(code);
    with_constant(code, INTEGER_ADD, RSP, sizeof call);
    for (int m = MEMORY_TABLES; m >= MEMORY_INPUT; m--) encode_pop(code, bases[m]);
}

static void emit_nodes(Function *f, const Node *node);

static void emit_loop(Function *f, const Node *loop) {
    const Node *body = loop->loop.body;
    Sharing sharing = loop->loop.sharing;
    bool ends_plainly = sharing == LOOP_PRIVATE || (sharing == LOOP_DEALT && !loop->loop.overlaps);
    if (body && body->kind == NODE_KERNEL && !body->next && !body->kernel->matrices && ends_plainly) {
        emit_kernel(f, body->kernel, loop);
        return;
    }
    Text *code = &f->emitter.code;
    Operand counter = counter_of(f->trips.count), first = assigned_trips(f, ASSIGNED(trips[0].first));
    if (sharing == LOOP_PRIVATE)
        encode_constant(code, TRIP_COUNTER, 0);
    else
        encode_integer(code, INTEGER_MOV, TRIP_COUNTER, first);
    size_t top = code->length;
    encode_integer(code, INTEGER_STORE, TRIP_COUNTER, counter);
    PUSH(code->context, f->trips, loop->loop.trips);
    f->emitter.frame_bytes = max64(f->emitter.frame_bytes, counter_bytes(f));
    emit_nodes(f, body);
    f->trips.count--;
    if (sharing == LOOP_IN_TURN) return; /* a call does one trip */
    encode_integer(code, INTEGER_MOV, TRIP_COUNTER, counter);
    with_constant(code, INTEGER_ADD, TRIP_COUNTER, 1);
    if (sharing == LOOP_DEALT) {
        encode_integer(code, INTEGER_MOV, RAX, first);
        encode_integer(code, INTEGER_ADD, RAX, assigned_trips(f, ASSIGNED(trips[0].count)));
        encode_integer(code, INTEGER_CMP, TRIP_COUNTER, in_register(RAX));
    } else {
        with_constant(code, INTEGER_CMP, TRIP_COUNTER, loop->loop.trips);
    }
    encode_jump(code, IF_LESS, top);
}

static void emit_nodes(Function *f, const Node *node) {
    Text *code = &f->emitter.code;
    for (; node; node = node->next) {
        size_t other_phase = 0;
        if (node->phase) {
            encode_immediate(code, INTEGER_CMP, ASSIGNED(phase), node->phase);
            other_phase = encode_jump(code, IF_NOT_EQUAL, 0);
        }
        switch (node->kind) {
        case NODE_KERNEL:
            if (node->kernel->matrices)
                emit_blas_call(f, node->kernel);
            else
                emit_kernel(f, node->kernel, NULL);
            break;
        case NODE_LOOP: emit_loop(f, node); break;
        }
        if (node->phase) retarget_jump(code, other_phase, code->length);
    }
}

Code emit_x86(Context *context, Isa isa, const Program *program) {
    Function f = {.emitter = {.code = text_create(context), .evex = isa == ISA_AVX512}};
    if (program->threads) {
        encode_push(&f.emitter.code, SHARED_BASE);
        encode_integer(&f.emitter.code, INTEGER_MOV, SHARED_BASE, ASSIGNED(shared));
    }
    emit_nodes(&f, program->first);
    if (program->threads) encode_pop(&f.emitter.code, SHARED_BASE);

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
