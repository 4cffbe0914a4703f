/* This machine's emitter on programs that no formula of a testable size gives: any operation on any operands, accesses
 * at any distance, and a loop too long for a short branch. Also its calls, in both directions. */
#include "support.h"

#include "base/reals.h"
#include "emit/blas.h"
#include "formula/evaluate.h"
#include "run/executable.h"

#include <stdio.h>
#include <string.h>

/* Accesses fall in windows, which lie on both sides of each addressing mode's limits. */
enum { VECTOR_BYTES = MIN_VECTOR_BYTES, CELLS = 64, TRIP_BYTES = CELLS * VECTOR_BYTES, TRIPS = 3 };
enum { INDEX_BYTES = 4 * TRIP_BYTES, WINDOW_BYTES = 2 * INDEX_BYTES, STREAM_INDICES = STREAM_TABLE + 1 };
#define FARTHEST (INT64_C(1) << 31)
static const int64_t windows[] = {-64, -70008, 20008, 65024, 1 << 20, (1 << 24) + 8, FARTHEST + 4096, -FARTHEST - 8192};

/* What the second array holds for each trip. */
typedef struct {
    int64_t indices[2];
    int32_t masks[2][VECTOR_BYTES / 4];
} Record;

static char *input, *output; /* in the middles of their mappings */
static Isa isa;

typedef struct {
    Builder builder;
    LIST(int) values;
    int window_count;
    bool is_stored[LENGTH(windows)][CELLS];
} Draft;

/* Mostly a recent one, as in a real kernel. */
static int some_value(Draft *d) {
    int count = d->values.count;
    return d->values.items[count - 1 - random_below(count > 8 && random_below(3) ? 8 : count)];
}

static Access random_access(Draft *d, int stream, int64_t window, int64_t cell, int *mask) {
    unsigned all = all_lanes(&d->builder.block);
    Access access = {stream, random_below(3) ? all : 1 + (unsigned)random_below(all), .index_stream = NONE,
                     .offset = windows[window] + cell * VECTOR_BYTES};
    *mask = NONE;
    if (random_below(8) == 0) {
        int64_t offset = (int64_t)offsetof(Record, masks) + random_below(2) * VECTOR_BYTES;
        *mask = build_load(&d->builder, (Access){STREAM_INDICES, all, .index_stream = NONE, .offset = offset}, NONE);
        /* AVX takes its lanes from the mask alone. */
        if (isa != ISA_NEON) access.lanes = all;
    }
    if (random_below(8) == 0) {
        access.index_stream = STREAM_INDICES;
        access.index_offset = random_below(2) * (int64_t)sizeof(int64_t);
    }
    return access;
}

static int random_load(Draft *d) {
    Builder *b = &d->builder;
    int mask = NONE, stream = random_below(2) ? STREAM_IN : STREAM_TABLE;
    int64_t window = random_below(d->window_count), cell = random_below(CELLS / 4);
    if (stream == STREAM_TABLE && random_below(2))
        return build_load(
            b, (Access){stream, all_lanes(&b->block), true, NONE, windows[window] + cell * b->block.real_bytes}, NONE);
    Access access = random_access(d, stream, window, cell, &mask);
    return build_load(b, access, mask);
}

static int random_constant(Builder *b) {
    static const long double numbers[] = {1, 1, -1, 0, 0.5L, 0.3L, -0.7L, 0.9L};
    long double lanes[MAX_LANES];
    bool is_uniform = random_below(2);
    for (int i = 0; i < MAX_LANES; i++) lanes[i] = i && is_uniform ? lanes[0] : numbers[random_below(LENGTH(numbers))];
    return build_constant(b, lanes);
}

static int random_operation(Draft *d) {
    Builder *b = &d->builder;
    Opcode opcode = (Opcode)random_below(OP_COUNT);
    if (d->values.count == 0 || opcode == OP_LOAD || opcode == OP_STORE) return random_load(d);
    if (opcode == OP_CONSTANT) return random_constant(b);
    int x = some_value(d), y = random_below(3) ? some_value(d) : random_constant(b), pattern[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) pattern[i] = (int)random_below(2 * b->block.lanes);
    if (opcode == OP_SHUFFLE) return build_shuffle(b, x, random_below(2) ? x : y, pattern);
    int result = build_operation(b, opcode, x, y, opcode >= OP_FMA ? some_value(d) : NONE);
    /* Sums would grow until they overflow, and machines differ in the signs of NaNs. */
    if (opcode == OP_MUL || random_below(4) == 0) return result;
    return build_operation(b, OP_MUL, result, build_constant(b, (long double[MAX_LANES]){0.4L, 0.4L, 0.4L, 0.4L}),
                           NONE);
}

static Block random_block(Context *context, int real_bytes) {
    Draft d = {{context, {real_bytes, VECTOR_BYTES / real_bytes, random_below(2)}},
               .window_count = random_below(2) ? 1 : LENGTH(windows)};
    for (int64_t left = 1 + random_below(400); left > 0; left--) {
        int value = random_operation(&d), mask = NONE;
        PUSH(context, d.values, value);
        int64_t window = random_below(d.window_count), cell = random_below(CELLS);
        if ((left > 1 && random_below(3)) || d.is_stored[window][cell]) continue;
        d.is_stored[window][cell] = true;
        Access access = random_access(&d, STREAM_OUT, window, cell, &mask);
        build_store(&d.builder, access, mask, value);
    }
    Block block = block_schedule(context, &d.builder.block);
    block_verify(context, &block);
    return block;
}

static void run_program(Context *context, Isa runner, const Program *program, const void *in, void *second, void *out) {
    const Executable *executable = executable_for_context(context, runner, program);
    assert_int_equal(executable->code != NULL, runner != ISA_INTERPRETER);
    Guarded workspace = guarded_create(executable->workspace_bytes + sizeof(Assignment) + MAX_VECTOR_BYTES, false);
    executable_run_with_second(executable, in, second, out, workspace.bytes);
    guarded_destroy(workspace);
}

static void check_random_block(Terms *t) {
    Context *context = t->context;
    int real_bytes = random_below(2) ? sizeof(float) : sizeof(double);
    Motion data = {TRIP_BYTES}, indices = {sizeof(Record)}, still = {0};
    /* A table is never written, so it lies beside the windows. Further streams prefetch, and take registers away. */
    Kernel kernel = {NULL,
                     random_block(context, real_bytes),
                     {{MEMORY_INPUT, 0, &data},
                      {MEMORY_OUTPUT, 0, &data},
                      {MEMORY_INPUT, WINDOW_BYTES, &data},
                      {MEMORY_SECOND, 0, &indices}}};
    kernel.stream_count = STREAM_INDICES + 1 + (int)random_below(MAX_STREAMS - STREAM_INDICES);
    for (int s = STREAM_INDICES + 1; s < kernel.stream_count; s++)
        kernel.streams[s] = (Stream){MEMORY_INPUT, 0, &still, {random_below(3), windows[s], 2, 64}};
    Node body = {NODE_KERNEL, .kernel = &kernel}, loop = {NODE_LOOP, .loop = {TRIPS, &body}};
    Record records[TRIPS];
    for (int i = 0; i < 2 * TRIPS; i++) {
        records[i / 2].indices[i % 2] = random_below(2) * INDEX_BYTES;
        int32_t *mask = records[i / 2].masks[i % 2];
        for (int word = 0; word < VECTOR_BYTES / 4; word++)
            mask[word] = 4 * word % real_bytes ? mask[word - 1] : random_below(4) ? -1 : 0;
    }
    char *numbers = NEW(context, char, 2 * WINDOW_BYTES), *wanted = NEW(context, char, LENGTH(windows) * WINDOW_BYTES);
    for (int i = 0; i < 2 * WINDOW_BYTES / real_bytes; i++) set_real(numbers, real_bytes, i, random_real());
    char *out = kernel.block.in_place ? input : output;
    for (int turn = 0; turn < 2; turn++) {
        for (int w = 0; w < LENGTH(windows); w++) {
            memcpy(input + windows[w], numbers, 2 * WINDOW_BYTES);
            memcpy(output + windows[w], numbers, WINDOW_BYTES);
        }
        run_program(context, turn ? isa : ISA_INTERPRETER, &(Program){&loop, .second_bytes = sizeof records}, input,
                    records, out);
        for (int w = 0; w < LENGTH(windows); w++) {
            if (turn == 0) memcpy(wanted + w * WINDOW_BYTES, out + windows[w], WINDOW_BYTES);
            int at = 0;
            while (at < WINDOW_BYTES && wanted[w * WINDOW_BYTES + at] == out[windows[w] + at]) at++;
            if (at == WINDOW_BYTES) continue;
            Text text = text_create(context);
            block_print(&text, &kernel.block, 0);
            fputs(text.bytes, stderr); /* it is too long for a message */
            fail_msg("out[%lld] is %a, not %a", (long long)(windows[w] + at),
                     real_at(out + windows[w], real_bytes, at / real_bytes),
                     real_at(wanted + w * WINDOW_BYTES, real_bytes, at / real_bytes));
        }
    }
}

static void random_blocks_give_the_interpreters_bits(void **state) {
    size_t half = FARTHEST + (1 << 20);
    Guarded arrays = guarded_create(2 * half + (1 << 19), false);
    input = arrays.bytes + half;
    output = input + (1 << 18);
    for (int seed = 0; seed < test_rounds(1000); seed++) {
        random_seed((uint64_t)seed);
        isa = isa_to_run(machine_isa(seed % 2));
        with_terms(check_random_block);
    }
    guarded_destroy(arrays);
}

TERMS_TEST(a_loop_may_hold_megabytes_of_code) {
    enum { ADDITIONS = 270000 };
    Builder b = {t->context, {sizeof(double), 2}};
    int step = build_load(&b, (Access){STREAM_IN, 3, .index_stream = NONE}, NONE), sum = step;
    for (int i = 0; i < ADDITIONS; i++) sum = build_operation(&b, OP_ADD, sum, step, NONE);
    build_store(&b, (Access){STREAM_OUT, 3, .index_stream = NONE}, NONE, sum);
    Motion motion[] = {{6 * sizeof(double)}, {2 * sizeof(double), sizeof(double)}};
    Kernel kernel = {NULL, b.block, {{MEMORY_INPUT, 0, motion}, {MEMORY_OUTPUT, 0, motion}}, STREAM_TABLE};
    Node body = {NODE_KERNEL, .kernel = &kernel}, inner = {NODE_LOOP, .loop = {3, &body, true}},
         outer = {NODE_LOOP, .loop = {2, &inner}};
    double in[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, out[LENGTH(in)] = {0};
    run_program(t->context, isa_to_run(machine_isa(false)), &(Program){&outer}, in, NULL, out);
    for (int i = 0; i < LENGTH(in); i++) assert_true(out[i] == (i % 6 < 5 ? in[i] * (ADDITIONS + 1) : 0));
}

static int blas_calls;

static int64_t entry_of(const MatrixShape *shape, int matrix, int64_t row, int64_t column) {
    return shape->is_column_major[matrix] ? column * shape->pitch[matrix] + row : row * shape->pitch[matrix] + column;
}

static void plain_gemm(const MatrixCall *call) {
    enum { A, C, B };
    const MatrixShape *s = &call->shape;
    int bytes = (int)call->real_bytes;
    blas_calls++;
    assert_int_equal((uintptr_t)__builtin_frame_address(0) % 16, 0);
    for (int64_t i = 0; i < s->m * s->n; i++) {
        double sum = 0;
        for (int64_t k = 0; k < s->k; k++)
            sum += real_at(call->matrices[A], bytes, entry_of(s, A, i / s->n, k)) *
                   real_at(call->matrices[B], bytes, entry_of(s, B, k, i % s->n));
        set_real(call->matrices[C], bytes, entry_of(s, C, i / s->n, i % s->n), sum);
    }
#ifdef __aarch64__
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10\n mov x\\n, #1\n .endr" ::
                         : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10");
#endif
}

static Gemm *lend_plain_gemm(Context *context) { return plain_gemm; }

TERMS_TEST(code_calls_the_blas_and_goes_on) {
    static const char *const formulas[] = {"MatMul(5,6,7)", "DCT2(72) * (I(3) x MatMul(4,5,6)) * DHT(60)"};
    blas_lend(lend_plain_gemm);
    for (int i = 0; i < 2 * LENGTH(formulas); i++) {
        const Term *formula = parsed(t, formulas[i / 2]);
        Target target = {machine_capped(machine_isa(true)), i % 2 ? sizeof(float) : sizeof(double)};
        Request request = contiguous_request(t->context, target, formula, false);
        const Complex *x = random_vector(t->context, formula->columns);
        blas_calls = 0;
        const Complex *y = run_formula(t, &request, pipeline_rewrite(t, &request).formula, target.machine.isa, x);
        assert_true(blas_calls > 0);
        assert_true(relative_error(y, evaluate(t->context, formula, x, 1), formula->rows) <
                    2 * dft_tolerance(target.real_bytes, formula->rows));
    }
}

#ifdef __aarch64__
/* Calls the entry with its own number in each register that it must keep, and returns how many have another. */
int registers_lost(const void *in, void *out, void *scratch, const void *tables, Entry *entry);
#define EACH_WORD ".irp n,18,19,20,21,22,23,24,25,26,27,28,29\n"
#define EACH_VECTOR ".irp n,8,9,10,11,12,13,14,15\n"
__asm__(".pushsection .text\n .balign 4\n registers_lost: hint #34\n sub sp, sp, #256\n str x30, [sp]\n" EACH_WORD
        "str x\\n, [sp, #8*\\n]\n mov x\\n, #\\n\n .endr\n" EACH_VECTOR
        "str d\\n, [sp, #8*\\n]\n mov x5, #\\n\n fmov d\\n, x5\n .endr\n"
        "blr x4\n mov x0, #0\n" EACH_WORD
        "cmp x\\n, #\\n\n cinc x0, x0, ne\n ldr x\\n, [sp, #8*\\n]\n .endr\n" EACH_VECTOR
        "fmov x5, d\\n\n cmp x5, #\\n\n cinc x0, x0, ne\n ldr d\\n, [sp, #8*\\n]\n .endr\n"
        "ldr x30, [sp]\n add sp, sp, #256\n ret\n .popsection");

TERMS_TEST(the_callers_registers_are_kept) {
    for (int64_t n = 2; n < 300; n += 1 + n / 8) {
        Request request = contiguous_request(t->context, (Target){machine_capped(ISA_NEON), n % 2 ? 4 : 8},
                                             ATOM(t, TERM_DFT, n), false);
        Program program = pipeline_compile(t, &request).program;
        const Executable *e = executable_for_context(t->context, ISA_NEON, &program);
        char *workspace = arena_allocate_pages(t->context, (int64_t)e->workspace_bytes + 1);
        double *in = NEW(t->context, double, 4 * n);
        assert_int_equal(registers_lost(in, in + 2 * n, workspace + e->frame_bytes, e->tables, e->entry), 0);
    }
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_blocks_give_the_interpreters_bits),
        cmocka_unit_test(a_loop_may_hold_megabytes_of_code),
        cmocka_unit_test(code_calls_the_blas_and_goes_on),
#ifdef __aarch64__
        cmocka_unit_test(the_callers_registers_are_kept),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
