/* The integer instructions of the loops, and the calling convention, which Linux and macOS share this far. */
#include "emit/emit.h"

#include "base/integers.h"
#include "emit/arm64/block.h"
#include "emit/arm64/integer.h"

enum { STACK_ALIGNMENT = 16, WORD = sizeof(int64_t) };

static void add(Text *code, int reg, int64_t value) { a64_point(code, reg, reg, value); }
static void load(Text *code, int reg, int word) { a64_transfer_word(code, A64_LOAD_WORD, reg, SCRATCH_BASE, word); }
static void store(Text *code, int reg, int word) { a64_transfer_word(code, A64_STORE_WORD, reg, SCRATCH_BASE, word); }
static void count_down(Text *code, int reg) { a64_write(code, (A64){A64_SUBS_IMMEDIATE, reg, reg, .immediate = 1}); }

static void add_product(Text *code, int reg, int64_t factor, int word) {
    load(code, SECOND_TEMPORARY, word);
    if (is_power_of_two(factor)) {
        a64_write(code, (A64){A64_ADD, reg, reg, SECOND_TEMPORARY, .shift = __builtin_ctzll((uint64_t)factor)});
        return;
    }
    a64_set(code, TEMPORARY, factor);
    a64_write(code, (A64){A64_MADD, reg, SECOND_TEMPORARY, TEMPORARY});
}

static void compare(Text *code, int reg, int64_t value) {
    A64 comparison = {A64_SUBS_IMMEDIATE, ZERO_REGISTER, reg, .immediate = value};
    if (!a64_fits(comparison)) {
        a64_set(code, TEMPORARY, value);
        comparison = (A64){A64_SUBS, ZERO_REGISTER, reg, TEMPORARY};
    }
    a64_write(code, comparison);
}

static void compare_word(Text *code, int word, int64_t value) {
    load(code, SECOND_TEMPORARY, word);
    compare(code, SECOND_TEMPORARY, value);
}

static void compare_with_sum(Text *code, int reg, int first_word, int second_word) {
    load(code, SECOND_TEMPORARY, first_word);
    load(code, TEMPORARY, second_word);
    a64_write(code, (A64){A64_ADD, TEMPORARY, TEMPORARY, SECOND_TEMPORARY});
    a64_write(code, (A64){A64_SUBS, ZERO_REGISTER, reg, TEMPORARY});
}

static const int conditions[WHEN_ALWAYS + 1] = {[WHEN_UNEQUAL] = A64_NE, [WHEN_LESS] = A64_LT, [WHEN_GREATER] = A64_GT};

static void aim_jump(Text *code, size_t jump, size_t target) {
    a64_rewrite(code, jump, (A64){A64_B, .immediate = (int64_t)target - (int64_t)jump});
}

/* A conditional branch reaches only 1 MiB, so it skips a plain one. */
static size_t jump_ahead(Text *code, When when) {
    if (when != WHEN_ALWAYS) a64_write(code, (A64){A64_B_IF, conditions[when] ^ 1, .immediate = 2 * INSTRUCTION_BYTES});
    a64_write(code, (A64){A64_B});
    return code->length - INSTRUCTION_BYTES;
}

static void land(Text *code, size_t jump) { aim_jump(code, jump, code->length); }

static void jump_back(Text *code, When when, size_t target) {
    A64 near = {A64_B_IF, conditions[when], .immediate = (int64_t)target - (int64_t)code->length};
    if (when != WHEN_ALWAYS && a64_fits(near))
        a64_write(code, near);
    else
        aim_jump(code, jump_ahead(code, when), target);
}

/* On the stack lie the call's argument, the bases that it may lose, and a frame record. */
enum {
    BASES_AT = sizeof(MatrixCall),
    RECORD_AT = (BASES_AT + (POOL_BASE + 1) * WORD + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT,
    CALL_BYTES = RECORD_AT + 2 * WORD,
};

static void transfer_around_call(Text *code, A64Mnemonic mnemonic) {
    for (int reg = INPUT_BASE; reg <= POOL_BASE; reg++)
        a64_transfer_word(code, mnemonic, reg, STACK_POINTER, BASES_AT + reg * WORD);
    a64_transfer_word(code, mnemonic, FRAME_POINTER, STACK_POINTER, RECORD_AT);
    a64_transfer_word(code, mnemonic, LINK_REGISTER, STACK_POINTER, RECORD_AT + WORD);
}

/* Only here does the return address leave its register, so only here is it signed. */
static void call_blas(Function *f, const Kernel *kernel) {
    Text *code = &f->emitter.code;
    a64_write(code, (A64){A64_PACIASP});
    add(code, STACK_POINTER, -CALL_BYTES);
    transfer_around_call(code, A64_STORE_WORD);
    a64_point(code, FRAME_POINTER, STACK_POINTER, RECORD_AT);
    for (int w = 0; w < MATRIX_CALL_WORDS; w++) {
        function_load_argument(f, kernel, w, TRIP_COUNTER);
        a64_transfer_word(code, A64_STORE_WORD, TRIP_COUNTER, STACK_POINTER, w * WORD);
    }
    a64_point(code, INPUT_BASE, STACK_POINTER, 0);
    a64_set(code, TEMPORARY, (int64_t)(uintptr_t)multiply_matrices);
    a64_write(code, (A64){A64_BLR, .n = TEMPORARY});
    transfer_around_call(code, A64_LOAD_WORD);
    add(code, STACK_POINTER, CALL_BYTES);
    a64_write(code, (A64){A64_AUTIASP});
}

#define STREAM(s) (FIRST_STREAM_REGISTER + (s))

static const Processor arm64 = {
    .bases = {INPUT_BASE, OUTPUT_BASE, SCRATCH_BASE, TABLES_BASE, SHARED_BASE},
    .streams = {STREAM(0), STREAM(1), STREAM(2), STREAM(3), STREAM(4), STREAM(5), STREAM(6), STREAM(7)},
    .trip_counter = TRIP_COUNTER,
    .set = a64_set,
    .add = add,
    .point = a64_point,
    .load = load,
    .store = store,
    .add_product = add_product,
    .count_down = count_down,
    .compare = compare,
    .compare_with_sum = compare_with_sum,
    .compare_counter = compare_word,
    .compare_phase = compare_word,
    .jump_back = jump_back,
    .jump_ahead = jump_ahead,
    .land = land,
    .block = neon_emit_block,
    .call_blas = call_blas,
};

/* In pairs, those of the caller's vectors that the code uses. */
static void transfer_saved_vectors(Text *code, A64Mnemonic mnemonic, uint32_t used) {
    for (int i = 0, reg = FIRST_SAVED_VECTOR; i < SAVED_VECTORS; i += 2, reg += 2)
        if (used >> reg & 3) a64_write(code, (A64){mnemonic, reg, STACK_POINTER, reg + 1, WORD, (int64_t)i * WORD});
}

Code emit_arm64(Context *context, const Program *program) {
    Function f = {&arm64, {.code = text_create(context), .isa = ISA_NEON}};
    function_write_body(&f, program);
    Code code = {NULL, text_create(context), text_create(context), f.emitter.frame_bytes};
    const Pool *pool = &f.emitter.pool;
    for (int i = 0; i < round_up(pool->entries.count, MAX_VECTOR_BYTES / NEON_BYTES); i++)
        text_append(&code.pool, i < pool->entries.count ? &pool->entries.items[i] : &(Words){0}, NEON_BYTES);

    Text *text = &code.instructions;
    uint32_t used = f.emitter.vector_registers_used;
    int64_t stack_bytes = used >> FIRST_SAVED_VECTOR & ((1U << SAVED_VECTORS) - 1) ? SAVED_VECTORS * WORD : 0;
    a64_write(text, (A64){A64_BTI_C});
    add(text, STACK_POINTER, -stack_bytes);
    transfer_saved_vectors(text, A64_STORE_PAIR, used);
    if (code.frame_bytes) a64_point(text, FRAME_BASE, SCRATCH_BASE, -code.frame_bytes);
    if (code.pool.length) a64_point(text, POOL_BASE, TABLES_BASE, -(int64_t)code.pool.length);
    text_append(text, f.emitter.code.bytes, f.emitter.code.length);
    transfer_saved_vectors(text, A64_LOAD_PAIR, used);
    add(text, STACK_POINTER, stack_bytes);
    a64_write(text, (A64){A64_RET});
    return code;
}
