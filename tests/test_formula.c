/* The words of the formula language against their definitions, and the parser's errors and limits. */
#include "support.h"

#include "formula/evaluate.h"
#include "formula/syntax.h"
#include "rules/directives.h"

#include <math.h>
#include <string.h>

TERMS_TEST(each_word_is_its_matrix) {
    static const char *const pairs[][2] = {
        {"DFT(4)", "matrix([1,1,1,1],[1,-i,-1,i],[1,-1,1,-1],[1,i,-1,-i])"},
        {"IDFT(4)", "matrix(1,1,1,1; 1,i,-1,-i; 1,-1,1,-1; 1,-i,-1,i)"},
        {"DFT(2,3)", "DFT(2) x DFT(3)"},
        {"L(6,2)", "perm(0,2,4,1,3,5)"},
        {"J(3)", "matrix([[0,0,1],[0,1,0],[1,0,0]])"},
        {"R(8,2)", "perm(0,4,2,6,1,5,3,7)"},
        {"R(9,3)", "L(9,3)"},
        {"perm(1,2,0)", "matrix([0,1,0],[0,0,1],[1,0,0])"},
        {"inverse(perm(1,2,0))", "perm(2,0,1)"},
        {"T(4,2)", "diag(1,1,1,-i)"},
        {"T(6,3,-4)", "diag(1,1,1,1,1j,-1)"},
        {"ramp(3,8)", "diag(1,w(8,1),-i)"},
        {"chirp(4,2)", "diag(1,-i,1,-i)"},
        {"diag(wre(6,1),wim(12,1),3/4,1e-1+2.5i)", "diag(0.5,-0.5i,0.75,0.1+2.5j)"},
        {"pad(3,2)", "matrix([1,0],[0,1],[0,0])"},
        {"trunc(1,2)", "matrix([1,0])"},
        {"window(3,2,-1)", "matrix([0,0],[1,0],[0,1])"},
        {"cycle(3,2)", "matrix([1,0],[0,1],[1,0])"},
        {"inverse(cycle(3,2))", "trunc(2,3)"},
        {"rotate(4,-1)", "perm(3,0,1,2)"},
        {"fold(5)", "perm(0,4,1,3,2)"},
        {"fold(4)", "perm(0,3,1,2)"},
        {"stream(1024,64,fused(4) * J(4))", "J(4)"},
        {"pack(1)", "matrix([1,i]) * real(2)"},
        {"unpack(1)", "real(2) * matrix([1],[-i])"},
        {"RDFT(5)", "trunc(3,5) * DFT(5) * real(5)"},
        {"IRDFT(4)", "real(4) * IDFT(4) * pad(4,3) * diag(1,2,1)"},
        {"RDFT(3,4)", "DFT(3) x RDFT(4)"},
        {"IRDFT(3,4)", "(I(3) x IRDFT(4)) * (IDFT(3) x I(3))"},
        {"MDCT(2)",
         "matrix([wre(16,3),wre(16,5),wre(16,7),wre(16,9)],[wre(16,9),wre(16,15),wre(16,21),wre(16,27)]) * real(4)"},
        {"IMDCT(2)", "matrix([wre(16,3),wre(16,9)],[wre(16,5),wre(16,15)],[wre(16,7),wre(16,21)],[wre(16,9),wre(16,27)]"
                     ") * real(2)"},
        {"powers(5,2)", "perm(0,1,2,4,3)"},
        {"modular(2,3,3,2)", "perm(0,2,4,3,5,1)"},
        {"table(matrix([1,2],[3,4]))", "diag(3,7)"},
        {"dsum(matrix([1,2]), diag(3))", "matrix([1,2,0],[0,0,3])"},
        {"matrix([1,2]) x diag(1,3)", "matrix([1,0,2,0],[0,3,0,6])"},
        {"diag(1,2) * J(2)", "matrix([0,1],[2,0])"},
        {"I(2) x J(2) * J(4)", "perm(2,3,0,1)"},
        {"vec(4, kernel(DFT(2) x lanes(2,2)) * buffer(4,2,3) * compact(T(4,2)) * inplace(4))",
         "(DFT(2) x I(2)) * T(4,2)"},
        {"F(n) = (F(2) x I(n/2)) * T(n,n/2) * (I(2) x F(n/2)) * L(n,2); F(2) = matrix(1,1; 1,-1); F(16)", "DFT(16)"},
        {"n = 2 + 3*2^2 - 7//2 % 2; half(k) = k/2; I(half(n + 1) - -2^2 + max(1, gcd(6,4)) + log(3,26))", "I(15)"},
        {"F(n) = if(n % 2 == 0 && n/2 > 1 || !(n >= 2), J(n), I(n)); dsum(i = 1..4, F(i))", "dsum(I(6), J(4))"},
        {"product(i = 0..1, I(2^(1-i)) x L(2^(i+2), 2) x I(1))", "(I(2) x L(4,2)) * L(8,2)"},
        {"diag(i = 1..2, 1+i) * diag(j = 1..2, 2*j - 1) * diag(j = 1..2, 1e0+1j) * diag(1+i, 7//2)",
         "diag(4i, 27+27i)"},
        {"f(n) = if(n > 0, f(n - 1) + 1, 0); a = f(2); b = if(a, !0, 3); G(n) = J(n); c = if(b, G(a + b), I(1)); c",
         "J(3)"},
        {"diag(i = 0..2, if(i == 0, -1/sqrt(4), 2*w(4,i)/(1+1i)^2 - (-1)^i + 0.5*(i % 2)))", "diag(-0.5, 0.5, -1+1i)"},
        {"kron(i = 2..3, DFT(i))", "DFT(2,3)"},
        {"matrix(i = 0..4, j = 0..4, w(5, i*j))", "DFT(5)"},
        {"n = 3; diag(i = 1..n, (i+1)/n) * perm(i = 0..2, 2*i % n)", "diag(2/3,1,4/3) * perm(0,2,1)"},
        {"parallel(2) x DFT(2) x vector(3) * import(f, J(12))", "I(2) x DFT(2) x I(3) * J(12)"},
        {"DFT(32)", "(DFT(4) x I(8)) * T(32,8) * (I(4) x DFT(8)) * L(32,4)"},
    };
    for (int i = 0; i < LENGTH(pairs); i++) assert_same_matrix(t, parsed(t, pairs[i][0]), parsed(t, pairs[i][1]));
}

static const char *const invertible[] = {"DFT(6)",
                                         "IDFT(5)",
                                         "R2HC(6)",
                                         "HC2R(5)",
                                         "DHT(4)",
                                         "DCT1(2)",
                                         "DCT1(5)",
                                         "DCT2(3)",
                                         "DCT3(4)",
                                         "DCT4(3)",
                                         "DST1(4)",
                                         "DST2(3)",
                                         "DST3(4)",
                                         "DST4(2)",
                                         "RDFT(6)",
                                         "RDFT(3,5)",
                                         "unpack(3)",
                                         "pack(2)",
                                         "L(12,3) * R(12,12) * J(12)",
                                         "T(6,3) * ramp(6,5) * chirp(6,7) * rotate(6,2) * fold(6)",
                                         "dsum(powers(5,2), modular(2,3,3,2), perm(2,0,1))",
                                         "pad(5,3)",
                                         "matrix([0,2i,1],[1e-9,0,0],[3,1,1]) x diag(2,1i)",
                                         "table(matrix(1,2; 3,4)) * kernel(DFT(2)) * buffer(2)",
                                         "cycle(7,3)"};

static Complex bilinear_form(const Complex *a, const Complex *b, int64_t count) {
    Complex sum = {0, 0};
    for (int64_t i = 0; i < count; i++) sum = complex_sum(sum, complex_product(a[i], b[i]));
    return sum;
}

/* Re(y·Ax) = Re(x·A'y) */
TERMS_TEST(a_transpose_is_the_adjoint) {
    static const char *const others[] = {"IRDFT(6)",
                                         "IRDFT(5)",
                                         "IRDFT(3,4)",
                                         "MDCT(4)",
                                         "IMDCT(2)",
                                         "window(4,5,-1)",
                                         "inverse(cycle(5,3) * J(3))",
                                         "matrix([1,2i,3]) x real(2)",
                                         "R2HC(1)",
                                         "HC2R(2)"};
    for (int i = 0; i < LENGTH(invertible) + LENGTH(others); i++) {
        const Term *a = parsed(t, i < LENGTH(invertible) ? invertible[i] : others[i - LENGTH(invertible)]);
        const Complex *x = random_vector(t->context, a->columns), *y = random_vector(t->context, a->rows);
        long double difference = bilinear_form(y, evaluate(t->context, a, x, 1), a->rows).re -
                                 bilinear_form(x, evaluate(t->context, transposed(t, a), y, 1), a->columns).re;
        if (!(fabsl(difference) < 1e-15L)) fail_msg("%s", printed(t, a));
    }
}

TERMS_TEST(an_inverse_undoes_its_formula) {
    for (int i = 0; i < LENGTH(invertible); i++) {
        const Term *a = parsed(t, invertible[i]),
                   *undone = PRODUCT(t, parsed(t, formatted(t->context, "inverse(%s)", invertible[i])), a);
        assert_same_matrix(t, undone, ATOM(t, term_is(a, TAKES_REAL) ? TERM_REAL : TERM_IDENTITY, a->columns));
    }
}

TERMS_TEST(directives_become_tags) {
    static const char *const pairs[][2] = {
        {"DFT(4) x vector(8)", "DFT(4) x lanes(8,4)"},
        {"I(2) x vector(8) x DCT2(4)", "I(2) x (lanes(8,8) x DCT2(4))"},
        {"I(2) x parallel(6) x DFT(4) x I(3)", "I(2) x par(5, I(6) x (DFT(4) x I(3)))"},
        {"DFT(4) x parallel(6,2) * import(f, DFT(24))", "par(2, DFT(4) x I(6)) * DFT(24)"}};
    Target target = {machine_pretending(ISA_AVX512), sizeof(double)};
    for (int i = 0; i < LENGTH(pairs); i++) {
        const Term *given = parsed(t, pairs[i][0]);
        assert_ptr_equal(parsed(t, printed(t, given)), given);
        assert_ptr_equal(follow_directives(t, given, &target, 5, false), parsed(t, pairs[i][1]));
    }
}

TERMS_TEST(text_reads_alike_however_it_was_saved) {
    static const char *const spellings[] = {"DFT(2)xI(3)", "DFT(2) \xE2\x8A\x97 I(3)",
                                            "\xEF\xBB\xBF# a comment\r\nf = DFT(2);\r\n\tf x I( 3 );\r\n",
                                            "((DFT(2)) x I(3)) * I(6)"};
    for (int i = 0; i < LENGTH(spellings); i++) assert_ptr_equal(parsed(t, spellings[i]), parsed(t, "DFT(2) x I(3)"));
}

static void parse_only(Terms *t, const void *text) { parsed(t, text); }

static void errors_point_at_their_cause(void **state) {
    static const struct {
        const char *text;
        whorl_status status;
        int line, column;
        const char *says;
    } cases[] = {
        {"", WHORL_INVALID, 1, 1, "expected a formula"},
        {"DFT(0)", WHORL_INVALID, 1, 1, "positive"},
        {"I(2) x DFT(-4)", WHORL_INVALID, 1, 8, "positive"},
        {"DFT(99999999999999999999)", WHORL_TOO_LARGE, 1, 5, "2^48"},
        {"DFT(2000000000000)", WHORL_TOO_LARGE, 1, 1, "2^40"},
        {"I(100000000) x I(100000000)", WHORL_TOO_LARGE, 1, 16, "2^48"},
        {"DFT(4) * DFT(8)", WHORL_INVALID, 1, 8, "mismatched"},
        {"I(2) \xE2\x8A\x97 FFT(4)", WHORL_INVALID, 1, 8, "unknown name 'FFT'"},
        {"DFT", WHORL_INVALID, 1, 4, "DFT(n)"},
        {"DFT(4", WHORL_INVALID, 1, 6, "ends"},
        {"DFT(4.5)", WHORL_INVALID, 1, 6, "not '.'"},
        {"DFT(4) DFT(4)", WHORL_INVALID, 1, 8, "expected '*'"},
        {"a = I(2);\nb = L(6,4);\nb", WHORL_INVALID, 2, 5, "divide"},
        {"DCT1(1)", WHORL_INVALID, 1, 1, "at least 2"},
        {"MDCT(5)", WHORL_INVALID, 1, 1, "even"},
        {"vec(3, DFT(9))", WHORL_INVALID, 1, 1, "vec(width"},
        {"L(6)", WHORL_INVALID, 1, 1, "L(mn, m)"},
        {"R(12,2)", WHORL_INVALID, 1, 1, "power"},
        {"perm(0,0)", WHORL_INVALID, 1, 1, "repeated"},
        {"matrix([1,2],[3])", WHORL_INVALID, 1, 15, "1 entries"},
        {"diag(1e999)", WHORL_INVALID, 1, 6, "too large"},
        {"diag(nan)", WHORL_INVALID, 1, 6, "a number"},
        {"diag(1/0)", WHORL_INVALID, 1, 8, "zero"},
        {"pad(2,4)", WHORL_INVALID, 1, 1, "result first"},
        {"inverse(trunc(2,3))", WHORL_INVALID, 1, 1, "not square"},
        {"inverse(DFT(2) * matrix(1,2; 2,4))", WHORL_INVALID, 1, 1, "singular"},
        {"inverse(diag(1,0))", WHORL_INVALID, 1, 1, "zero"},
        {"transpose(import(f, DFT(2)))", WHORL_INVALID, 1, 1, "imported"},
        {"F(n) = DFT(n/2);\r\nF(5)", WHORL_INVALID, 1, 13, "in F(5): 5 is not a multiple of 2"},
        {"F(2) = I(2);\rF(3)", WHORL_INVALID, 2, 1, "no definition covers F(3)"},
        {"F(n) = I(n); F(m) = J(m); F(3)", WHORL_INVALID, 1, 14, "already defined"},
        {"F(n) = I(n)\nG(n) = J(n);\nG(2)", WHORL_INVALID, 2, 6, "expected ';'"},
        {"F(n) = I(n); F(1,2)", WHORL_INVALID, 1, 14, "takes 1 argument,"},
        {"F(n) = n * I(n); F(2)", WHORL_INVALID, 1, 8, "not a formula"},
        {"F(n) = I(k); product(k = 1..2, F(k))", WHORL_INVALID, 1, 10, "'k' names none"},
        {"product(i = 1..0, I(2))", WHORL_INVALID, 1, 9, "empty"},
        {"I(2^49)", WHORL_TOO_LARGE, 1, 4, "2^48"},
        {"I(2) \xC3\x97 I(2)", WHORL_INVALID, 1, 6, "not '\xC3\x97'"},
        {"DFT = I(2); DFT", WHORL_INVALID, 1, 1, "taken"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        whorl_error error = error_of(parse_only, cases[i].text);
        if (error.status != cases[i].status || error.line != cases[i].line || error.column != cases[i].column ||
            !strstr(error.message, cases[i].says))
            fail_msg("%s: status %d, %s", cases[i].text, error.status, error.message);
    }
}

static void compile_only(Terms *t, const void *text) {
    Request request =
        contiguous_request(t->context, (Target){machine_capped(ISA_AVX512), sizeof(double)}, parsed(t, text), false);
    pipeline_compile(t, &request);
}

static void assert_too_large(const char *text, const char *says) {
    whorl_error error = error_of(compile_only, text);
    if (error.status != WHORL_TOO_LARGE || !strstr(error.message, says))
        fail_msg("status %d, %s", error.status, error.message);
}

static const char *doubled(Terms *t, const char *start, int times) {
    Text text = text_create(t->context);
    text_print(&text, "a0 = %s;", start);
    for (int i = 1; i <= times; i++) text_print(&text, "a%d = a%d * a%d;", i, i - 1, i - 1);
    text_print(&text, "a%d", times);
    return text.bytes;
}

TERMS_TEST(runaway_formulas_are_refused) {
    assert_too_large(memset(NEW(t->context, char, 100001), '(', 100000), "nested");
    assert_too_large(doubled(t, "DFT(2)", 60), "terms");
    assert_too_large(doubled(t, "DFT(4096)", 18), "");
    assert_too_large("F(n) = F(n + 1); F(1)", "recursion");
    assert_too_large("f(n) = f(n); I(f(1))", "recursion");
    assert_too_large("F(n, k) = if(n == 0, I(1), F(n - 1, 2*k) * F(n - 1, 2*k + 1)); F(40, 0)", "steps");
    assert_too_large("diag(i = 1..2^40, i)", "steps");
    assert_too_large("product(i = 1..9999, product(j = 1..9999, I(2)))", "steps");
    assert_too_large("inverse(matrix(i = 1..900, j = 1..900, i))", "steps");
    assert_too_large("kernel(DFT(2) x I(1000000))", "kernel");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_word_is_its_matrix),
        cmocka_unit_test(a_transpose_is_the_adjoint),
        cmocka_unit_test(an_inverse_undoes_its_formula),
        cmocka_unit_test(directives_become_tags),
        cmocka_unit_test(text_reads_alike_however_it_was_saved),
        cmocka_unit_test(errors_point_at_their_cause),
        cmocka_unit_test(runaway_formulas_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
