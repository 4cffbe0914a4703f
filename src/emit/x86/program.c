/* The integer instructions of the loops, and the System V convention. */
#include "emit/emit.h"

#include "emit/x86/block.h"

#define TRIP_COUNTER R8
#define SHARED_BASE R15

enum { CALLER_SAVED_STREAM_REGISTERS = 3 };

static Operand at_word(int word) { return at_address(SCRATCH_BASE, word); }

static void with_constant(Text *code, IntegerOperation operation, int reg, int64_t value) {
    if (value >= INT32_MIN && value <= INT32_MAX) {
        encode_immediate(code, operation, in_register(reg), (int32_t)value);
        return;
    }
    encode_constant(code, RAX, value);
    encode_integer(code, operation, (Gpr)reg, in_register(RAX));
}

static void set(Text *code, int reg, int64_t value) { encode_constant(code, (Gpr)reg, value); }
static void add(Text *code, int reg, int64_t value) { with_constant(code, INTEGER_ADD, reg, value); }
static void load(Text *code, int reg, int word) { encode_integer(code, INTEGER_MOV, (Gpr)reg, at_word(word)); }
static void store(Text *code, int reg, int word) { encode_integer(code, INTEGER_STORE, (Gpr)reg, at_word(word)); }
static void count_down(Text *code, int reg) { add(code, reg, -1); }
static void compare(Text *code, int reg, int64_t value) { with_constant(code, INTEGER_CMP, reg, value); }

static void point(Text *code, int reg, int base, int64_t offset) {
    encode_integer(code, INTEGER_LEA, (Gpr)reg, x86_address(code, (Gpr)base, offset));
}

static void add_product(Text *code, int reg, int64_t factor, int word) {
    encode_constant(code, RAX, factor);
    encode_integer(code, INTEGER_IMUL, RAX, at_word(word));
    encode_integer(code, INTEGER_ADD, (Gpr)reg, in_register(RAX));
}

static void compare_with_sum(Text *code, int reg, int first_word, int second_word) {
    load(code, RAX, first_word);
    encode_integer(code, INTEGER_ADD, RAX, at_word(second_word));
    encode_integer(code, INTEGER_CMP, (Gpr)reg, in_register(RAX));
}

static void compare_counter(Text *code, int word, int64_t value) {
    encode_constant(code, RAX, value);
    encode_integer(code, INTEGER_CMP, RAX, at_word(word));
}

static void compare_phase(Text *code, int word, int64_t value) {
    encode_immediate(code, INTEGER_CMP, at_word(word), (int32_t)value);
}

static void test_alignment(Text *code, int reg, int bytes) {
    encode_integer(code, INTEGER_MOV, RAX, in_register(reg));
    encode_test_low_bits(code, bytes - 1);
}

static const Condition conditions[] = {
    [WHEN_UNEQUAL] = IF_NOT_EQUAL, [WHEN_LESS] = IF_LESS, [WHEN_GREATER] = IF_GREATER, [WHEN_ALWAYS] = ALWAYS_JUMP};

static void jump_back(Text *code, When when, size_t target) { encode_jump(code, conditions[when], target); }
static size_t jump_ahead(Text *code, When when) { return encode_jump(code, conditions[when], 0); }
static void land(Text *code, size_t jump) { retarget_jump(code, jump, code->length); }

/* Its one argument is built on the stack, from the last word down, above the bases that the call may lose. */
static void call_blas(Function *f, const Kernel *kernel) {
    Text *code = &f->emitter.code;
    const int *bases = f->processor->bases;
    for (Memory m = MEMORY_INPUT; m <= MEMORY_TABLES; m++) encode_push(code, (Gpr)bases[m]);
    for (int w = MATRIX_CALL_WORDS - 1; w >= 0; w--) {
        function_load_argument(f, kernel, w, TRIP_COUNTER);
        encode_push(code, TRIP_COUNTER);
    }
    encode_integer(code, INTEGER_MOV, RDI, in_register(RSP));
    encode_constant(code, RAX, (int64_t)(uintptr_t)multiply_matrices);
    encode_call(code);
    add(code, RSP, sizeof(MatrixCall));
    for (int m = MEMORY_TABLES; m >= MEMORY_INPUT; m--) encode_pop(code, (Gpr)bases[m]);
}

static const Processor x86 = {
    .bases = {RDI, RSI, SCRATCH_BASE, TABLES_BASE, SHARED_BASE},
    .streams = {R9, R10, R11, RBX, RBP, R12, R13, R14},
    .trip_counter = TRIP_COUNTER,
    .set = set,
    .add = add,
    .point = point,
    .load = load,
    .store = store,
    .add_product = add_product,
    .count_down = count_down,
    .compare = compare,
    .compare_with_sum = compare_with_sum,
    .compare_counter = compare_counter,
    .compare_phase = compare_phase,
    .test_alignment = test_alignment,
    .jump_back = jump_back,
    .jump_ahead = jump_ahead,
    .land = land,
    .block = x86_emit_block,
    .call_blas = call_blas,
};

Code emit_x86(Context *context, Isa isa, const Program *program) {
    Function f = {&x86, {.code = text_create(context), .isa = isa}};
    if (program->threads) encode_push(&f.emitter.code, SHARED_BASE);
    function_write_body(&f, program);
    if (program->threads) encode_pop(&f.emitter.code, SHARED_BASE);

    Code code = {NULL, text_create(context), text_create(context), f.emitter.frame_bytes};
    for (int r = CALLER_SAVED_STREAM_REGISTERS; r < MAX_STREAMS; r++)
        if (r < f.stream_registers_used) encode_push(&code.instructions, (Gpr)x86.streams[r]);
    text_append(&code.instructions, f.emitter.code.bytes, f.emitter.code.length);
    for (int r = MAX_STREAMS - 1; r >= CALLER_SAVED_STREAM_REGISTERS; r--)
        if (r < f.stream_registers_used) encode_pop(&code.instructions, (Gpr)x86.streams[r]);
    /* Other threads see stores that bypass the caches only after a fence. */
    if (f.bypasses_caches) encode_store_fence(&code.instructions);
    encode_return(&code.instructions);
    for (int i = f.emitter.pool.entries.count - 1; i >= 0; i--)
        text_append(&code.pool, &f.emitter.pool.entries.items[i], sizeof(Words));
    return code;
}
