/* Seeded random formulas, with and without tags, against their matrices; and each emitter against the interpreter. */
#include "support.h"

#include "base/integers.h"
#include "formula/evaluate.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LITERAL = 12 };

static const Term *random_term(Terms *t, int64_t columns, int depth);

static int64_t random_divisor(int64_t n) {
    int64_t divisor = 1 + random_below(n);
    while (n % divisor) divisor--;
    return divisor;
}

static const Number *random_numbers(Terms *t, int64_t count) {
    static const Complex special[] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {0.5L, 0}};
    Number *numbers = NEW(t->context, Number, count);
    bool real = random_below(3) == 0;
    for (int64_t i = 0; i < count; i++) {
        Complex z = random_below(3) ? *random_vector(t->context, 1) : special[random_below(LENGTH(special))];
        numbers[i] = number_decimal(z.re, real ? 0 : z.im);
    }
    return numbers;
}

static const Term *random_permutation(Terms *t, int64_t n) {
    int64_t *indices = NEW(t->context, int64_t, n);
    for (int64_t i = 0; i < n; i++) {
        int64_t other = random_below(i + 1);
        indices[i] = indices[other];
        indices[other] = i;
    }
    return permutation(t, indices, n);
}

static const Term *random_move(Terms *t, int64_t n) {
    int64_t divisor = random_divisor(n), rows = 1 + random_below(n + 8);
    switch (random_below(21)) {
    case 15: return ATOM(t, TERM_FOLD, n);
    case 16: return inverse(t, ATOM(t, TERM_FOLD, n));
    case 17: return ATOM(t, random_below(2) ? TERM_PREFETCH : TERM_BYPASS, n);
    case 18: return ATOM(t, TERM_CYCLE, 2 * n, n);
    case 0: return ATOM(t, TERM_REVERSAL, n);
    case 1: return random_permutation(t, n);
    case 2: return inverse(t, random_permutation(t, n));
    case 3: return diagonal(t, random_numbers(t, n), n);
    case 4: return ATOM(t, TERM_TWIDDLE, n, divisor, random_below(2) ? n : -7);
    case 5: return compact(t, ATOM(t, TERM_CHIRP, n, 11));
    case 6: return window(t, rows, n, 0);
    case 7: return window(t, rows, n, random_below(n) - 2);
    case 8: return random_below(2) ? ATOM(t, TERM_CYCLE, rows + random_below(n), n) : ATOM(t, TERM_ROTATION, n, rows);
    case 12: return n % 2 ? ATOM(t, TERM_UNPACK, n) : ATOM(t, TERM_PACK, n / 2);
    case 13: return ATOM(t, random_below(2) ? TERM_REAL : TERM_UNPACK, n);
    case 14: return inverse(t, ATOM(t, TERM_CYCLE, n, 1 + random_below(n)));
    case 9: return ATOM(t, (TermKind)(TERM_BUFFER + random_below(4)), n, divisor, divisor + random_below(3));
    case 10: return is_power_of_two(n) ? ATOM(t, TERM_DIGIT_REVERSAL, n, 2) : identity(t, n);
    case 11: return scaling(t, *random_numbers(t, 1), n);
    default: return stride_permutation(t, n, divisor);
    }
}

/* One that takes n values. */
static const Term *random_transform(Terms *t, int64_t n) {
    TermKind kind = (TermKind)random_below(random_below(2) ? TERM_IDFT + 1 : TERM_IMDCT + 1);
    if (n == 1 || (kind == TERM_MDCT && n % 4) || (kind == TERM_IMDCT && n % 2)) kind = TERM_RDFT;
    return ATOM(t, kind, kind == TERM_IRDFT ? 2 * n - 1 - random_below(2) : kind == TERM_MDCT ? n / 2 : n);
}

static const Term *random_leaf(Terms *t, int64_t n) {
    int64_t rows = random_below(2) ? n : 1 + random_below(LONGEST_LITERAL);
    if (random_below(2)) return random_move(t, n);
    if (n <= LONGEST_LITERAL && random_below(2)) return matrix(t, random_numbers(t, rows * n), rows, n);
    return random_transform(t, n);
}

static const Term *random_lanes(Terms *t, int64_t n) {
    int64_t width = INT64_C(1) << random_below(5);
    return ATOM(t, TERM_LANES, n, width,
                max64(width, random_below(2) ? random_below(2) ? random_divisor(n) : 1 + random_below(n) : 1));
}

static const Term *random_kron(Terms *t, int64_t n, int depth) {
    int64_t sizes[2] = {random_divisor(n)};
    sizes[1] = n / sizes[0];
    const Term *sides[2];
    int64_t repeated = random_below(3);
    for (int side = 0; side < 2; side++) {
        if (side != repeated)
            sides[side] = random_term(t, sizes[side], depth - 1);
        else
            sides[side] = random_below(2) ? identity(t, sizes[side]) : random_lanes(t, sizes[side]);
    }
    return kron(t, sides[0], sides[1]);
}

static const Term *random_product(Terms *t, int64_t n, int depth) {
    const Term *factors[4];
    int64_t count = 2 + random_below(3);
    for (int64_t i = count - 1; i >= 0; n = factors[i--]->rows)
        factors[i] = n > 600           ? window(t, 200, n, 0)
                     : random_below(2) ? random_term(t, n, depth - 1)
                                       : random_move(t, n);
    return product(t, factors, count);
}

static const Term *random_fusion(Terms *t, int64_t n, int depth) {
    const Term *copies = identity(t, random_divisor(n)), *first = random_term(t, n / copies->rows, depth - 1);
    int64_t between = copies->rows * first->rows;
    if (between > 600) return kron(t, copies, first);
    return PRODUCT(t, kron(t, copies, random_term(t, first->rows, depth - 1)),
                   diagonal(t, random_numbers(t, between), between), boundary(t, TERM_FUSED, between),
                   kron(t, copies, first));
}

static const Term *random_tag(Terms *t, const Term *body) {
    return random_below(2) ? par(t, 2 + random_below(4), body)
                           : stream(t, 128 << random_below(4), 16 << random_below(3), body);
}

static const Term *random_term(Terms *t, int64_t columns, int depth) {
    int64_t shape = depth == 0 || columns == 1 ? -1 : random_below(13), split = random_below(columns);
    if (shape == 12) return random_fusion(t, columns, depth);
    if (shape >= 10) return random_tag(t, random_term(t, columns, depth - 1));
    if (shape >= 6) return random_product(t, columns, depth);
    if (shape >= 2) return random_kron(t, columns, depth);
    if (shape == 1 && split) {
        const Term *first = random_term(t, split, depth - 1);
        return DIRECT_SUM(t, first, random_term(t, columns - split, depth - 1));
    }
    return shape == 0 && columns <= 40 ? kernel(t, random_term(t, columns, depth - 1)) : random_leaf(t, columns);
}

static void assert_same_bits(Terms *t, const Term *formula, const Complex *a, const Complex *b) {
    for (int64_t i = 0; i < formula->rows; i++)
        if (!complex_equal(a[i], b[i])) fail_msg("the emitter and the interpreter differ on\n%s", printed(t, formula));
}

/* Cancellation can leave little or nothing of the result, so the input's size counts too. */
static double error_against(Terms *t, const Complex *values, const Complex *exact, int64_t count) {
    Complex *with_input = NEW(t->context, Complex, count + 1), *exact_with_input = NEW(t->context, Complex, count + 1);
    memcpy(with_input, values, (size_t)count * sizeof(Complex));
    memcpy(exact_with_input, exact, (size_t)count * sizeof(Complex));
    with_input[count].re = exact_with_input[count].re = 1;
    return relative_error(with_input, exact_with_input, count + 1);
}

static double tolerance(int real_bytes) { return 32 * dft_tolerance(real_bytes, 1024); }

/* Where large values cancel, rounding is all that is left. The oracle then misses the tolerance at its own precision.
 */
static bool oracle_agrees_with_itself(Terms *t, const Term *formula, const Complex *x, const Complex *exact) {
    Complex *tripled = NEW(t->context, Complex, formula->columns);
    for (int64_t i = 0; i < formula->columns; i++) tripled[i] = (Complex){3 * x[i].re, 3 * x[i].im};
    Complex *again = evaluate(t->context, formula, tripled, 1);
    for (int64_t i = 0; i < formula->rows; i++) again[i] = (Complex){again[i].re / 3, again[i].im / 3};
    return error_against(t, again, exact, formula->rows) <
           tolerance(sizeof(double)) * (double)(LDBL_EPSILON / DBL_EPSILON);
}

static uint64_t formulas_that_cancel;

static void check_random_formula(Terms *t) {
    static const int64_t lengths[] = {4, 6, 12, 16, 17, 24, 30, 36, 60, 64, 67, 72, 120, 128, 134, 210, 256, 360};
    const Term *formula = random_term(t, lengths[random_below(LENGTH(lengths))], 1 + (int)random_below(4));
    assert_ptr_equal(parsed(t, printed(t, formula)), formula);
    const Complex *x = random_vector(t->context, formula->columns), *exact = evaluate(t->context, formula, x, 1);
    bool has_right_value = oracle_agrees_with_itself(t, formula, x, exact);
    formulas_that_cancel += !has_right_value;
    for (int turn = 0; turn < 2; turn++) {
        Isa isa = machine_isa(turn);
        Target target = {machine_pretending(isa), random_below(2) ? sizeof(float) : sizeof(double)};
        Request request = contiguous_request(t->context, target, formula, random_below(3) == 0);
        request.arrays.input_is_expendable |= random_below(4) == 0;
        request.threads = (int)(formula->columns + formula->rows + turn + 1) % 4;
        request.exact_threads = true;
        const Term *rewritten = pipeline_rewrite(t, &request).formula;
        assert_ptr_equal(parsed(t, printed(t, rewritten)), rewritten);
        const Complex *interpreted = run_formula(t, &request, rewritten, ISA_INTERPRETER, x);
        double error = error_against(t, interpreted, exact, formula->rows);
        if (has_right_value && !(error < tolerance(request.target.real_bytes)))
            fail_msg("error %g, %s, in place %d, on\n%s\nas\n%s", error, isa_name(isa), request.arrays.in_place,
                     printed(t, formula), printed(t, rewritten));
        if (can_run(isa)) assert_same_bits(t, rewritten, run_formula(t, &request, rewritten, isa, x), interpreted);
    }
}

static void random_formulas_match_their_matrices(void **state) {
    uint64_t count = (uint64_t)test_rounds(3000);
    for (uint64_t seed = 0; seed < count; seed++) {
        random_seed(seed);
        with_terms(check_random_formula);
    }
    assert_in_range(formulas_that_cancel, 0, count / 10000);
}

static bool same_text(const Text *a, const Text *b) {
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

static Text tables_of(Terms *t, const Program *program) {
    Text tables = {.bytes = NEW(t->context, char, program->table_bytes), .length = (size_t)program->table_bytes};
    program_write_tables(program, tables.bytes);
    return tables;
}

static void check_text_compiles_alike(Terms *t) {
    static const int64_t lengths[] = {1,   2,    13,   16,   60,   97,   100,   134,  256,
                                      839, 1000, 1009, 2187, 4096, 4757, 10007, 44100};
    Isa isa = machine_isa(!random_below(2));
    Target target = {machine_pretending(isa), random_below(2) ? sizeof(float) : sizeof(double)};
    const Term *transform = random_transform(t, lengths[random_below(LENGTH(lengths))]);
    Request request = contiguous_request(t->context, target, transform, random_below(2));
    Compilation first = pipeline_compile(t, &request);
    Terms fresh = {.context = t->context};
    request.formula = parsed(&fresh, printed(t, first.formula));
    Compilation second = pipeline_compile(&fresh, &request);
    assert_int_equal(second.search->derivation.count, 0);
    Code codes[] = {emit_program(t->context, isa, &first.program), emit_program(t->context, isa, &second.program)};
    Text tables[] = {tables_of(t, &first.program), tables_of(t, &second.program)};
    assert_true(same_text(&codes[0].instructions, &codes[1].instructions));
    assert_true(same_text(&codes[0].pool, &codes[1].pool));
    assert_true(same_text(&tables[0], &tables[1]));
}

static void a_plans_text_compiles_to_the_same_code_with_no_rule(void **state) {
    for (uint64_t seed = 0; seed < 120; seed++) {
        random_seed(seed);
        with_terms(check_text_compiles_alike);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_formulas_match_their_matrices),
        cmocka_unit_test(a_plans_text_compiles_to_the_same_code_with_no_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
