/* Convolutions, filters, wavelets and chains: random derivations against their definitions, and whorl.h's calls. */
#include "support.h"

#include "base/integers.h"
#include "formula/evaluate.h"
#include "formula/wavelets.h"
#include "plan/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static long long one_to(int64_t most) { return 1 + random_below(most); }

/* As many short ones as long ones. */
static long long any_size(int64_t most) { return one_to(one_to(most)); }

static const char *any_operand(Context *c, long long n, bool is_complex, bool may_be_second) {
    if (may_be_second && !random_below(3)) return formatted(c, "second(%s(%lld))", is_complex ? "I" : "real", n);
    return formatted(c, "%sdata(h,%lld)", is_complex ? "c" : "", n);
}

static const char *any_convolution(Context *c) {
    static const int64_t longest[] = {5000, 250, 14}, most_taps[] = {90, 7, 5};
    int rank = (int)random_below(3);
    bool is_square = !random_below(4);
    Text axes = text_create(c);
    long long taps = 1;
    for (int i = 0; i <= rank; i++) {
        long long n = any_size(is_square ? longest[rank] / (rank < 2 ? 12 : 2) : longest[rank]),
                  k = one_to(is_square ? n + 2 : most_taps[rank]);
        text_print(&axes, ", %s(%lld,%lld)", mode_names[random_below(MODE_COUNT)], n, k);
        taps *= k;
    }
    return formatted(c, "%s(%s%s)", random_below(3) ? "CONV" : "CORR", any_operand(c, taps, random_below(2), true),
                     axes.bytes);
}

static const char *any_wavelet(Context *c) {
    static const char *const names[] = {"haar", "db2", "db3", "db7", "cdf53", "cdf97", "data(h,10)"};
    const char *sizes =
        random_below(2) ? formatted(c, "%lld", any_size(700)) : formatted(c, "%lld, %lld", any_size(40), any_size(70));
    return formatted(c, "%sDWT(%s, %s, %lld, %s)", random_below(2) ? "I" : "", names[random_below(LENGTH(names))],
                     border_names[random_below(BORDER_COUNT)], one_to(3), sizes);
}

static const char *any_chain(Context *c) {
    static const char *const pairs[][2] = {{"IDFT", "DFT"},  {"DFT", "IDFT"},  {"IRDFT", "RDFT"},
                                           {"DCT3", "DCT2"}, {"DST1", "DST1"}, {"DFT", "DFT"}};
    int pair = (int)random_below(LENGTH(pairs));
    long long m = random_below(2) ? 1 : any_size(100), n = 1 + any_size(1000 / m);
    const char *sizes = m > 1 ? formatted(c, "%lld,%lld", m, n) : formatted(c, "%lld", n);
    return formatted(c, "%s(%s) * %s * %s(%s)", pairs[pair][0], sizes,
                     any_operand(c, m * (pair == 2 ? n / 2 + 1 : n), random_below(2), true), pairs[pair][1], sizes);
}

static const char *any_single(Context *c) {
    long long down = random_below(2) ? 1 : one_to(5), n = 1 + any_size(100);
    switch (random_below(10)) {
    case 0: return formatted(c, "%sWHT(%d)", random_below(2) ? "S" : "", 1 << random_below(11));
    case 1:
        return formatted(c, "FIR(%s, %lld, %lld, %lld)", any_operand(c, any_size(150), random_below(2), false),
                         down * any_size(100), random_below(2) ? 1 : one_to(5), down);
    case 2:
        return formatted(c, "(I(7) x (power(%lld) * RDFT(%lld) * data(w,%lld))) * frames(7,%lld,%lld)", n / 2 + 1, n, n,
                         n, one_to(n));
    case 3:
    case 4: return any_wavelet(c);
    case 5:
    case 6: return any_chain(c);
    default: return any_convolution(c);
    }
}

static const Term *any_formula(Terms *t) {
    const Term *single = parsed(t, any_single(t->context)), *copies = identity(t, one_to(11));
    return single->widest > 300 || random_below(3) ? single
           : random_below(2)                       ? kron(t, copies, single)
                                                   : kron(t, single, copies);
}

/* Not only the cheapest, so that every rule runs. */
static const Term *any_derivation(Terms *t, const Request *request) {
    enum { OPTIONS = 12, DECISIONS = 4 };
    Search *search = search_create(t, request->formula, pipeline_setting(request), OPTIONS);
    search_solution(search);
    for (int g = 0; g < DECISIONS && g < search->derivation.count; g++) {
        Goal *goal = search->derivation.items[g];
        goal->chosen = goal->setting.in_kernel ? 0 : (int)random_below(goal->option_count);
        search_solution(search);
    }
    return search_solution(search).term;
}

static void check_one(Terms *t) {
    const Term *formula = any_formula(t);
    const Complex *x = random_vector(t->context, formula->columns), *exact = evaluate(t->context, formula, x, 1);
    Isa isa = machine_isa(random_below(2) && can_run(ISA_AVX512));
    Target target = {machine_pretending(can_run(isa) ? isa : ISA_INTERPRETER),
                     random_below(2) ? sizeof(float) : sizeof(double)};
    if (!random_below(3)) target.machine.cache[1].bytes = 4096; /* so that short ones are streamed */
    Request request = contiguous_request(t->context, target, formula, !random_below(4));
    request.effort = random_below(2) ? WHORL_PATIENT : WHORL_ESTIMATE;
    const Term *plan = any_derivation(t, &request);
    const Complex *found = run_formula(t, &request, plan, random_below(8) ? target.machine.isa : ISA_INTERPRETER, x);
    /* An output may be small by chance, but its error is of the size of the input's. */
    double error = relative_error(found, exact, formula->rows),
           rounding = target.real_bytes == sizeof(float) ? 0x1p-24 : 0x1p-53;
    if (!(error <= (formula->rows < 8 ? 1024 : 32) * rounding))
        fail_msg("error %g from\n%s\nas\n%s", error, printed(t, formula), printed(t, plan));
    assert_ptr_equal(parsed(t, printed(t, plan)), plan);
    if (random_below(3)) return;
    const Term *threaded = spread_over_threads(t, &request, plan, 3).formula;
    if (relative_error(run_formula(t, &request, threaded, target.machine.isa, x), found, formula->rows) != 0)
        fail_msg("threads change the bits of\n%s", printed(t, formula));
}

static void random_derivations_give_the_definition(void **state) {
    for (int round = 0; round < test_rounds(250); round++) {
        random_seed((uint64_t)round);
        with_terms(check_one);
    }
}

static double *random_reals(int64_t count) {
    double *x = malloc((size_t)count * sizeof *x);
    for (int64_t i = 0; i < count; i++) x[i] = random_real();
    return x;
}

static void check_stream(whorl_fir fir, const char *wanted_word) {
    enum { SAMPLES = 3000 };
    int parts = 1 + fir.is_complex;
    int64_t outputs = ceiling_division(SAMPLES * fir.up, fir.down), given = 0;
    double *h = random_reals(parts * fir.tap_count), *x = random_reals(parts * SAMPLES),
           *y = random_reals(parts * outputs);
    fir.taps = h;
    whorl_filter *filter = NULL;
    assert_int_equal(
        whorl_filter_create(&filter, &fir, &(whorl_problem){.threads = (int)one_to(2), .exact_threads = true}, NULL),
        WHORL_OK);
    assert_non_null(strstr(whorl_plan_formula(whorl_filter_plan(filter)), wanted_word));
    whorl_filter_run(filter, x, SAMPLES / 3, y);
    whorl_filter_reset(filter);
    for (int64_t done = 0, next = 0; done < SAMPLES; done += next) {
        next = min64(any_size(400) - 1, SAMPLES - done);
        given += whorl_filter_run(filter, x + parts * done, next, y + parts * given);
        assert_int_equal(given, ceiling_division((done + next) * fir.up, fir.down));
    }
    for (int64_t o = 0; o < outputs; o++) {
        Complex sum = {0, 0};
        for (int64_t j = o * fir.down % fir.up; j < fir.tap_count && j <= o * fir.down; j += fir.up) {
            const double *tap = h + parts * j, *sample = x + (o * fir.down - j) / fir.up * parts;
            sum = complex_sum(sum, complex_product((Complex){*tap, parts > 1 ? tap[1] : 0},
                                                   (Complex){*sample, parts > 1 ? sample[1] : 0}));
        }
        assert_true(hypotl(sum.re - y[parts * o], parts > 1 ? sum.im - y[2 * o + 1] : 0) <
                    1e-15 * sqrt((double)fir.tap_count));
    }
    whorl_filter_destroy(filter);
    free(h);
    free(x);
    free(y);
}

static void a_stream_may_come_in_any_pieces(void **state) {
    random_seed(1);
    check_stream((whorl_fir){NULL, 2500, 64, 1, 1}, "past(39,1)"); /* in partitions */
    check_stream((whorl_fir){NULL, 1000, 50, 1, 1, true}, "past(19,1)");
    check_stream((whorl_fir){NULL, 1600, 0, 160, 147}, "past(9,");
    check_stream((whorl_fir){NULL, 8821, 640, 441, 160}, "past(20,640)"); /* in several banks */
    check_stream((whorl_fir){NULL, 3000, 0, 401, 300}, "past(7,");        /* in unequal ones */
    check_stream((whorl_fir){NULL, 20000, 64, 1, 2}, "past(312,1)");
    for (int round = 0; round < test_rounds(250) / 8; round++)
        check_stream((whorl_fir){NULL, any_size(700), random_below(300), any_size(5), any_size(6), random_below(2)},
                     "past(");
}

static void a_second_array_serves_a_whole_batch(void **state) {
    double x[2][3] = {{1, 2, 3}, {0, 1, 0}}, h[] = {1, -1}, y[2][4], expected[2][4] = {{-1, -1, -1, 3}, {0, -1, 1, 0}};
    whorl_plan *plan = NULL;
    assert_int_equal(whorl_plan_convolution(&plan, &(whorl_convolution){{3}, {2}, .correlate = true},
                                            &(whorl_problem){.batch = {2}}, NULL),
                     WHORL_OK);
    assert_int_equal(whorl_input_length(plan), 3);
    assert_int_equal(whorl_output_length(plan), 4);
    assert_int_equal(whorl_execute(plan, x, y), WHORL_INVALID);
    assert_int_equal(whorl_execute_stream(plan, x, h, y), WHORL_INVALID);
    assert_int_equal(whorl_execute_pair(plan, x, h, y), WHORL_OK);
    for (int i = 0; i < 8; i++) assert_true(y[i / 4][i % 4] == expected[i / 4][i % 4]);
    whorl_plan_destroy(plan);
}

static void real_taps_take_complex_samples_part_by_part(void **state) {
    double x[] = {1, 10, 2, 20}, h[] = {1, 1}, y[6], z[4], expected[] = {1, 10, 3, 30, 2, 20};
    whorl_problem options = {.input = WHORL_COMPLEX};
    whorl_plan *plan = NULL;
    whorl_filter *filter = NULL;
    assert_int_equal(whorl_plan_convolution(&plan, &(whorl_convolution){{2}, {2}, h}, &options, NULL), WHORL_OK);
    assert_int_equal(whorl_filter_create(&filter, &(whorl_fir){h, 2}, &options, NULL), WHORL_OK);
    whorl_execute(plan, x, y);
    assert_int_equal(whorl_filter_run(filter, x, 2, z), 2);
    assert_memory_equal(y, expected, sizeof y);
    assert_memory_equal(z, expected, sizeof z);
    whorl_plan_destroy(plan);
    whorl_filter_destroy(filter);
}

static void an_empty_batch_does_nothing(void **state) {
    double in = 1, third = 2, out = 3;
    whorl_plan *pair = NULL, *stream = NULL;
    assert_int_equal(whorl_plan_create(&pair, &(whorl_problem){.formula = "second(real(4))", .batch_rank = 1}, NULL),
                     WHORL_OK);
    assert_int_equal(
        whorl_plan_create(&stream, &(whorl_problem){.formula = "FIR(diag(1,2), 4)", .batch_rank = 1}, NULL), WHORL_OK);
    assert_int_equal(whorl_execute_pair(pair, &in, &third, &out), WHORL_OK);
    assert_int_equal(whorl_execute_stream(stream, &in, &third, &out), WHORL_OK);
    assert_true(third == 2 && out == 3);
    whorl_plan_destroy(pair);
    whorl_plan_destroy(stream);
}

static void each_kernel_gets_its_own_plan(void **state) {
    for (int i = 1; i < 3; i++) {
        float x = 3, h = (float)i, y = 0;
        whorl_plan *plan = NULL;
        assert_int_equal(whorl_plan_convolution(&plan, &(whorl_convolution){{1}, {1}, &h},
                                                &(whorl_problem){.type = WHORL_F32}, NULL),
                         WHORL_OK);
        h = NAN;
        whorl_execute(plan, &x, &y);
        assert_true(y == (float)(3 * i));
        whorl_plan_destroy(plan);
    }
}

static void own_filters_come_back(void **state) {
    double x[] = {1, 5, 2, 4, 9}, bands[7], y[5];
    whorl_wavelet analysis = {NULL, (double[]){0.5, 0.5}, (double[]){-1, 1}, 2, .n = {5}, .levels = 2};
    whorl_wavelet synthesis = {NULL,     (double[]){1, 1}, (double[]){0.5, -0.5}, 2,
                               .n = {5}, .levels = 2,      .inverse = true};
    whorl_plan *there = NULL, *back = NULL;
    assert_int_equal(whorl_plan_wavelet(&there, &analysis, NULL, NULL) |
                         whorl_plan_wavelet(&back, &synthesis, NULL, NULL),
                     WHORL_OK);
    assert_int_equal(whorl_output_length(there), LENGTH(bands));
    whorl_execute(there, x, bands);
    whorl_execute(back, bands, y);
    assert_true(bands[0] == 3 && bands[4] == -4);
    for (int i = 0; i < LENGTH(x); i++) assert_true(y[i] == x[i]);
    whorl_plan_destroy(there);
    whorl_plan_destroy(back);
}

#define ASSERT_REFUSED(function, cause, ...)                                                                           \
    assert_int_equal(function(NULL, NULL, NULL, NULL), WHORL_INVALID);                                                 \
    assert_int_equal(function(__VA_ARGS__, &error), WHORL_INVALID);                                                    \
    assert_non_null(strstr(error.message, cause))

static void bad_operands_are_named(void **state) {
    whorl_plan *plan = NULL;
    whorl_filter *filter = NULL;
    whorl_error error;
    double h[4] = {0};
    ASSERT_REFUSED(whorl_plan_convolution, "k[1] is 0", &plan, &(whorl_convolution){{8, 8}, {2}, h}, NULL);
    ASSERT_REFUSED(whorl_plan_convolution, "mode", &plan, &(whorl_convolution){{8}, {2}, h, 7}, NULL);
    ASSERT_REFUSED(whorl_plan_convolution, "options", &plan, &(whorl_convolution){{8}, {2}, h},
                   &(whorl_problem){.n = {8}});
    ASSERT_REFUSED(whorl_plan_wavelet, "unknown wavelet 'db99'", &plan, &(whorl_wavelet){"db99", .n = {8}}, NULL);
    ASSERT_REFUSED(whorl_plan_wavelet, "unknown wavelet", &plan, &(whorl_wavelet){"diag(1,1)", .n = {8}}, NULL);
    ASSERT_REFUSED(whorl_plan_wavelet, "unknown mode 'smooth'", &plan,
                   &(whorl_wavelet){"haar", .mode = "smooth", .n = {8}}, NULL);
    ASSERT_REFUSED(whorl_plan_wavelet, "empty", &plan, &(whorl_wavelet){"haar"}, NULL);
    ASSERT_REFUSED(whorl_filter_create, "no taps", &filter, &(whorl_fir){h}, NULL);
    static const char *const formulas[][2] = {{"CONV(h, full(9,3))", "the kernel has 4 values"},
                                              {"data(h,5)", "it has 4 real"},
                                              {"data(g,5)", "no data named 'g'"},
                                              {"MatMul(4)", "BLAS"}};
    for (int i = 0; i < LENGTH(formulas); i++) {
        assert_int_equal(
            whorl_plan_create(&plan,
                              &(whorl_problem){.formula = formulas[i][0], .data = (whorl_data[]){{"h", h, 4}, {NULL}}},
                              &error),
            WHORL_INVALID);
        assert_non_null(strstr(error.message, formulas[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_derivations_give_the_definition),
        cmocka_unit_test(a_stream_may_come_in_any_pieces),
        cmocka_unit_test(a_second_array_serves_a_whole_batch),
        cmocka_unit_test(real_taps_take_complex_samples_part_by_part),
        cmocka_unit_test(an_empty_batch_does_nothing),
        cmocka_unit_test(each_kernel_gets_its_own_plan),
        cmocka_unit_test(own_filters_come_back),
        cmocka_unit_test(bad_operands_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
