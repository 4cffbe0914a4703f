/* Seeded random problems, with every field of whorl_problem, against the defining sums applied one axis at a time. */
#include "arrays.h"

#include "base/integers.h"
#include "formula/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AXES = 6, IN = 0, OUT = 1 };

/* The batch's axes, then the transform's. */
typedef struct {
    whorl_problem problem;
    int count, batch;
    int64_t sizes[2][MOST_AXES];
    bool is_real[2];
    Axis axes[2][MOST_AXES];
    Arrays arrays;
} Case;

static uint64_t seed;

static bool one_in(int64_t n) { return random_below(n) == 0; }

static const Term *transform_on(Terms *t, const whorl_problem *p, int i) {
    return p->kinds[i] == WHORL_COPY ? identity(t, p->n[i]) : ATOM(t, (TermKind)p->kinds[i], p->n[i]);
}

static void choose_kinds(whorl_problem *p) {
    int64_t family = random_below(6), halved = one_in(3) ? random_below(p->rank) : p->rank - 1;
    for (int i = 0; i < p->rank; i++) {
        whorl_kind any_real = (whorl_kind)(WHORL_R2HC + random_below(WHORL_COPY + 1 - WHORL_R2HC));
        p->kinds[i] = family == 5 ? WHORL_COPY : family >= 3 || one_in(5) ? any_real : (whorl_kind)random_below(2);
        if (i == halved && (family == 1 || family == 2)) p->kinds[i] = family == 1 ? WHORL_RDFT : WHORL_IRDFT;
    }
    if (family != 1 && family != 2) p->input = (whorl_input)random_below(3);
}

static void choose_fields(Case *c) {
    bool has[WHORL_COPY + 1] = {false}, any_real = false;
    for (int i = 0; i < c->problem.rank; i++) has[c->problem.kinds[i]] = true;
    for (whorl_kind kind = WHORL_R2HC; kind < WHORL_COPY; kind++) any_real |= has[kind];
    bool any_complex = has[WHORL_DFT] || has[WHORL_IDFT] || has[WHORL_IRDFT];
    c->is_real[IN] = has[WHORL_RDFT] || c->problem.input == WHORL_REAL ||
                     (c->problem.input == WHORL_NATURAL && any_real && !any_complex);
    c->is_real[OUT] = has[WHORL_IRDFT] || (c->is_real[IN] && !any_complex && !has[WHORL_RDFT]);
}

static void choose_sizes(Terms *t, Case *c) {
    static const int64_t longest[] = {0, 700, 80, 20, 7};
    whorl_problem *p = &c->problem;
    p->opposite_sign = one_in(6);
    for (int i = 0; i < c->batch; i++)
        c->sizes[IN][i] = c->sizes[OUT][i] = p->batch[i] = 1 + random_below(c->count <= 2 ? 40 : 5);
    for (int i = 0; i < p->rank; i++) {
        p->n[i] = 1 + random_below(longest[p->rank] / (one_in(2) ? 1 : 4) / (p->rank == 1 ? c->count : 1));
        if (p->kinds[i] == WHORL_DCT1 || p->kinds[i] == WHORL_MDCT || p->kinds[i] == WHORL_IMDCT)
            p->n[i] += p->n[i] % 2;
        if (p->kinds[i] == WHORL_WHT || p->kinds[i] == WHORL_SWHT) p->n[i] = next_power_of_two(p->n[i] / 2 + 1);
        const Term *transform = transform_on(t, p, i);
        if (one_in(6)) p->in_n[i] = 1 + random_below(transform->columns + 3);
        if (one_in(6)) p->out_n[i] = 1 + random_below(transform->rows + 3);
        p->shift_in[i] = one_in(8);
        p->shift_out[i] = one_in(8);
        c->sizes[IN][c->batch + i] = p->in_n[i] ? p->in_n[i] : transform->columns;
        c->sizes[OUT][c->batch + i] = p->out_n[i] ? p->out_n[i] : transform->rows;
    }
}

/* The axes in some order, with gaps and signs. room has the elements that each needs. Returns the reals that it spans.
 */
static int64_t choose_strides(Case *c, int side, const int64_t *room, int64_t unit, bool is_plain) {
    int order[MOST_AXES] = {0};
    for (int i = 0; i < c->count; i++) {
        int other = is_plain || one_in(2) ? i : (int)random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    int64_t next = unit;
    for (int k = c->count - 1; k >= 0; k--) {
        if (!is_plain && one_in(4))
            next = k == c->count - 1 ? next * (2 + random_below(2)) : next + unit * random_below(5);
        c->axes[side][order[k]] = (Axis){c->sizes[side][order[k]], !is_plain && one_in(5) ? -next : next};
        next *= room[order[k]];
    }
    return next;
}

static void choose_layout(Case *c, int side) {
    whorl_problem *p = &c->problem;
    bool is_default = one_in(3), is_split = !c->is_real[side] && !p->in_place && one_in(4);
    int64_t unit = c->is_real[side] || is_split ? 1 : 2, room[MOST_AXES] = {0};
    for (int i = 0; i < c->count; i++) {
        bool is_halved =
            i >= c->batch && (p->kinds[i - c->batch] == WHORL_RDFT || p->kinds[i - c->batch] == WHORL_IRDFT);
        room[i] = is_halved && p->in_place && c->is_real[side] ? max64(c->sizes[side][i], 2 * c->sizes[!side][i])
                                                               : c->sizes[side][i];
    }
    int64_t span = choose_strides(c, side, room, unit, is_default),
            split = is_split ? (one_in(2) ? span + random_below(9) : -span) : 0;
    if (side == OUT && p->in_place && c->is_real[IN] == c->is_real[OUT] &&
        memcmp(c->sizes[IN], c->sizes[OUT], sizeof *c->sizes) == 0 && !one_in(4)) {
        memcpy(c->axes[OUT], c->axes[IN], sizeof *c->axes);
        is_default = false;
    }
    *(side == IN ? &p->in_split : &p->out_split) = split;
    for (int i = 0; i < c->count && !is_default; i++) {
        int64_t *strides = i < c->batch ? (side == IN ? p->in_distance : p->out_distance)
                                        : (side == IN ? p->in_stride : p->out_stride);
        strides[i < c->batch ? i : i - c->batch] = c->axes[side][i].stride / unit;
    }
    *(side == IN ? &c->arrays.in : &c->arrays.out) = (Layout){c->axes[side], c->count,
                                                              c->is_real[side] ? 0
                                                              : is_split       ? split
                                                                               : 1};
}

static const Term *diagonal_with_ends(Terms *t, int64_t n, long double rest, long double first, long double last) {
    Number *entries = NEW(t->context, Number, n);
    for (int64_t i = 0; i < n; i++)
        entries[i] = number_decimal(rest * (i == 0 ? first : 1) * (i == n - 1 ? last : 1), 0);
    return diagonal(t, entries, n);
}

/* As SciPy's manual gives them. */
static const Term *normalised(Terms *t, const Term *transform, whorl_norm norm) {
    TermKind k = transform->kind;
    long double n = (long double)transform->param[0], root = sqrtl(2);
    long double length = k == TERM_DCT1   ? 2 * (n - 1)
                         : k == TERM_DST1 ? 2 * (n + 1)
                         : k >= TERM_WHT  ? n
                         : k >= TERM_MDCT ? n / 2
                         : k >= TERM_DCT2 ? 2 * n
                                          : n;
    if (!is_transform(transform) || norm == WHORL_UNSCALED) return transform;
    if (norm == WHORL_DIVIDE) return PRODUCT(t, diagonal_with_ends(t, transform->rows, 1 / length, 1, 1), transform);
    return PRODUCT(t,
                   diagonal_with_ends(t, transform->rows, 1 / sqrtl(length),
                                      k == TERM_DCT1 || k == TERM_DCT2 ? 1 / root : 1,
                                      k == TERM_DCT1 || k == TERM_DST2 ? 1 / root : 1),
                   transform,
                   diagonal_with_ends(t, transform->columns, 1, k == TERM_DCT1 || k == TERM_DCT3 ? root : 1,
                                      k == TERM_DCT1 || k == TERM_DST3 ? root : 1));
}

/* NumPy's roll. */
static const Term *rolled(Terms *t, int64_t n, int64_t by) {
    int64_t *sources = NEW(t->context, int64_t, n);
    for (int64_t i = 0; i < n; i++) sources[(i + by + n) % n] = i;
    return permutation(t, sources, n);
}

static const Term *along_axis(Terms *t, const Case *c, int i) {
    const whorl_problem *p = &c->problem;
    const Term *transform = normalised(t, transform_on(t, p, i), p->norm);
    int64_t rows = transform->rows, columns = transform->columns;
    if (p->opposite_sign && p->kinds[i] < WHORL_R2HC)
        transform = PRODUCT(t, conjugated(t, rows), transform, conjugated(t, columns));
    if (p->kinds[i] >= WHORL_R2HC)
        transform =
            PRODUCT(t, ATOM(t, TERM_PACK, rows), kron(t, transform, identity(t, 2)), ATOM(t, TERM_UNPACK, columns));
    return PRODUCT(t, window(t, c->sizes[OUT][c->batch + i], rows, 0), rolled(t, rows, p->shift_out[i] ? rows / 2 : 0),
                   transform, rolled(t, columns, p->shift_in[i] ? -(columns / 2) : 0),
                   window(t, columns, c->sizes[IN][c->batch + i], 0));
}

/* An RDFT goes first, and an IRDFT last. */
static const Complex *exact_result(Terms *t, const Case *c, const Complex *x) {
    int64_t sizes[MOST_AXES];
    memcpy(sizes, c->sizes[IN], sizeof sizes);
    for (int turn = 0; turn < 3; turn++) {
        for (int i = 0; i < c->problem.rank; i++) {
            whorl_kind kind = c->problem.kinds[i];
            if (turn != (kind == WHORL_RDFT ? 0 : kind == WHORL_IRDFT ? 2 : 1)) continue;
            int64_t outer = 1, inner = 1;
            for (int k = 0; k < c->count; k++)
                *(k < c->batch + i ? &outer : &inner) *= k == c->batch + i ? 1 : sizes[k];
            x = evaluate(t->context, kron(t, identity(t, outer), along_axis(t, c, i)), x, inner);
            sizes[c->batch + i] = c->sizes[OUT][c->batch + i];
        }
    }
    return x;
}

/* It shows up any share that counts on an earlier one. */
static void run_backwards(whorl_task *task, void *argument, int count, void *data) {
    while (count--) task(argument, count);
}

static void check_random_problem(Terms *t) {
    Case c = {.problem = {.type = (whorl_type)random_below(2), .rank = 1 + (int)random_below(one_in(8) ? 4 : 3)},
              .batch = (int)random_below(3)};
    whorl_problem *p = &c.problem;
    c.count = c.batch + p->rank;
    p->norm = one_in(2) ? WHORL_UNSCALED : (whorl_norm)random_below(3);
    p->scale = one_in(5) ? -0.375 : 0;
    p->in_place = c.arrays.in_place = one_in(3);
    p->destroy_input = one_in(4);
    p->effort = one_in(30) ? WHORL_MEASURE : WHORL_ESTIMATE;
    c.arrays.input_is_expendable = p->in_place || p->destroy_input;
    choose_kinds(p);
    choose_fields(&c);
    choose_sizes(t, &c);
    choose_layout(&c, IN);
    choose_layout(&c, OUT);
    p->exact_threads = one_in(3);
    p->threads = 1 + (int)random_below(7);
    whorl_set_parallel_for(one_in(2) ? run_backwards : NULL, NULL);

    int64_t counts[] = {1, 1};
    for (int i = 0; i < 2 * c.count; i++) counts[i % 2] *= c.sizes[i % 2][i / 2];
    Complex *x = random_vector(t->context, counts[IN]), *y = NEW(t->context, Complex, counts[OUT]);
    for (int64_t i = 0; c.is_real[IN] && i < counts[IN]; i++) x[i].im = 0;
    int real_bytes = p->type == WHORL_F32 ? sizeof(float) : sizeof(double);
    whorl_plan *plan = plan_of(*p);
    Placed placed = place_arrays(t->context, &c.arrays, real_bytes, x);
    assert_int_equal(whorl_execute(plan, placed.in, placed.out), WHORL_OK);
    collect_arrays(t->context, &placed, y);
    const Complex *exact =
        evaluate(t->context, scaling(t, number_decimal(p->scale != 0 ? p->scale : 1, 0), counts[OUT]),
                 exact_result(t, &c, x), 1);
    /* A few outputs of many may well be small, which makes their relative error large. */
    double error = relative_error(y, exact, counts[OUT]),
           allowed = dft_tolerance(real_bytes, counts[IN] + counts[OUT]) * (counts[OUT] < 16 ? 200 : 2);
    if (!(error <= allowed))
        fail_msg("seed %llu: error %g from\n%s", (unsigned long long)seed, error, whorl_plan_formula(plan));
    whorl_plan_destroy(plan);
}

static void random_problems_match_their_defining_sums(void **state) {
    static const char *const instruction_sets[] = {"avx512", "avx2", "avx512", "avx2", "interpreter"};
    for (seed = 0; seed < (uint64_t)test_rounds(4000); seed++) {
        random_seed(seed);
        setenv("WHORL_ISA", instruction_sets[seed % LENGTH(instruction_sets)], 1);
        with_terms(check_random_problem);
    }
    unsetenv("WHORL_ISA");
}

TERMS_TEST(an_unordered_spectrum_is_in_the_order_told_and_transforms_back) {
    static const int64_t lengths[] = {100, 1 << 19, 3 << 17};
    int reordered = 0;
    for (int i = 0; i < LENGTH(lengths); i++) {
        int64_t n = lengths[i], *order = NEW(t->context, int64_t, n);
        whorl_plan *natural = plan_of((whorl_problem){.n = {n}}),
                   *forward = plan_of((whorl_problem){.n = {n}, .unordered = true});
        whorl_plan *back = plan_of((whorl_problem){.kind = WHORL_IDFT,
                                                   .n = {n},
                                                   .unordered = true,
                                                   .in_place = true,
                                                   .norm = WHORL_DIVIDE,
                                                   .effort = WHORL_MEASURE});
        double *x = NEW(t->context, double, 2 * n), *spectrum = NEW(t->context, double, 2 * n),
               *y = NEW(t->context, double, 2 * n);
        for (int64_t k = 0; k < 2 * n; k++) x[k] = random_real();
        whorl_execute(natural, x, spectrum);
        whorl_execute(forward, x, y);
        assert_int_equal(whorl_plan_order(forward, 0, order), WHORL_OK);
        assert_int_equal(whorl_plan_order(forward, 1, order), WHORL_INVALID);
        for (int64_t k = 0; k < 2 * n; k++)
            assert_true(fabs(y[k] - spectrum[2 * order[k / 2] + k % 2]) < 1e-13 * sqrt((double)n));
        for (int64_t k = 0; k < n; k++) reordered += order[k] != k;
        whorl_execute(back, y, y);
        for (int64_t k = 0; k < 2 * n; k++) assert_true(fabs(y[k] - x[k]) < 1e-14);
        whorl_plan_destroy(natural);
        whorl_plan_destroy(forward);
        whorl_plan_destroy(back);
    }
    assert_true(reordered > 0);
}

TERMS_TEST(the_ends_of_a_half_spectrum_are_real) {
    for (int64_t n = 1; n < 1200; n += 1 + n / 12) {
        whorl_plan *forward = plan_of((whorl_problem){.kind = WHORL_RDFT, .n = {n}}),
                   *back = plan_of((whorl_problem){.kind = WHORL_IRDFT, .n = {n}, .norm = WHORL_DIVIDE});
        double *x = NEW(t->context, double, n), *spectrum = NEW(t->context, double, n + 2),
               *y = NEW(t->context, double, n);
        for (int64_t i = 0; i < n; i++) x[i] = random_real();
        whorl_execute(forward, x, spectrum);
        assert_true(spectrum[1] == 0 && (n % 2 || spectrum[n + 1] == 0));
        spectrum[1] = spectrum[n + 1] = NAN;
        whorl_execute(back, spectrum, y);
        for (int64_t i = 0; i < n; i++) assert_true(fabs(y[i] - x[i]) < 1e-14);
        whorl_plan_destroy(forward);
        whorl_plan_destroy(back);
    }
}

/* An impulse, whose spectrum is known without an oracle. */
static void check_large(int rank, const int64_t *n) {
    whorl_problem problem = {.kind = WHORL_RDFT, .rank = rank};
    int64_t count = 1, place = 0, at[MOST_AXES] = {0}, half = n[rank - 1] / 2 + 1;
    for (int i = 0; i < rank; i++) {
        count *= problem.n[i] = n[i];
        place = place * n[i] + (at[i] = random_below(n[i]));
    }
    int64_t frequencies = count / n[rank - 1] * half;
    double *in = calloc((size_t)count, sizeof *in), *out = calloc((size_t)frequencies, 2 * sizeof *out);
    in[place] = 1;
    whorl_plan *plan = plan_of(problem);
    whorl_execute(plan, in, out);
    for (int64_t k = 0; k < frequencies; k++) {
        double turns = 0;
        for (int64_t i = rank - 1, rest = k; i >= 0; rest /= i == rank - 1 ? half : n[i], i--)
            turns += (double)(rest % (i == rank - 1 ? half : n[i]) * at[i] % n[i]) / (double)n[i];
        assert_true(hypot(out[2 * k] - cos(2 * M_PI * turns), out[2 * k + 1] + sin(2 * M_PI * turns)) < 1e-13);
    }
    whorl_plan_destroy(plan);
    free(in);
    free(out);
}

static void large_shapes_are_right(void **state) {
    if (test_rounds(1000) < 1000) skip(); /* a short run, such as one under emulation */
    check_large(3, (int64_t[]){161, 161, 161});
    check_large(2, (int64_t[]){1208, 1208});
    check_large(1, (int64_t[]){3600032});
}

/* The array is mapped but not touched, except for the transforms at its two ends and past each power of two. */
static void more_than_2_to_the_31_elements_are_reached(void **state) {
    const int64_t distance = (INT64_C(1) << 28) + 8, batch = 17;
    Guarded array = guarded_create((size_t)(distance * batch) * sizeof(float), false);
    float *reals = (float *)array.bytes;
    for (int64_t b = 0; b < batch; b++) reals[b * distance] = (float)(b + 1);
    whorl_plan *plan = plan_of((whorl_problem){.kind = WHORL_DHT,
                                               .type = WHORL_F32,
                                               .n = {8},
                                               .batch = {batch},
                                               .in_distance = {distance},
                                               .out_distance = {distance},
                                               .in_place = true,
                                               .effort = WHORL_MEASURE});
    whorl_execute(plan, reals, reals);
    for (int64_t i = 0; i < 8 * batch; i++)
        assert_true(fabs(reals[i / 8 * distance + i % 8] / (double)(int)(i / 8 + 1) - 1) <
                    dft_tolerance(sizeof(float), 8));
    whorl_plan_destroy(plan);
    guarded_destroy(array);
}

static void axes_may_interleave_if_they_do_not_overlap(void **state) {
    double in[] = {1, 2, 3, 4, 5, 6}, out[8] = {0};
    whorl_plan *plan =
        plan_of((whorl_problem){.kind = WHORL_COPY, .input = WHORL_REAL, .n = {3, 1, 2}, .out_stride = {2, 0, 3}});
    whorl_execute(plan, in, out);
    assert_memory_equal(out, ((double[]){1, 0, 3, 2, 5, 4, 0, 6}), sizeof out);
    whorl_plan_destroy(plan);
}

/* The workspace shows what is transformed: a plan that worked on the padding would need room for it. */
static void what_is_cut_or_padded_is_not_transformed(void **state) {
    const whorl_problem problems[] = {{.n = {16, 1024}, .in_n = {INT64_C(1) << 30}},
                                      {.n = {1024, 16}, .out_n = {0, 1 << 20}},
                                      {.n = {16}, .out_n = {INT64_C(1) << 34}},
                                      {.n = {1024, 1024}, .in_n = {0, 4}}};
    for (int i = 0; i < LENGTH(problems); i++) {
        whorl_plan *plan = plan_of(problems[i]);
        assert_true(whorl_workspace_bytes(plan) < 1 << 20);
        whorl_plan_destroy(plan);
    }
}

static void an_irregular_input_is_kept_rather_than_refused(void **state) {
    whorl_plan_destroy(
        plan_of((whorl_problem){.n = {200, 200, 200}, .in_stride = {100003, 70001, 50021}, .destroy_input = true}));
}

TERMS_TEST(a_streamed_plan_gives_the_same_bits_at_any_alignment) {
    enum { N = 1 << 21, REALS = 2 * N, LINE_REALS = 8 };
    whorl_plan *plan = plan_of((whorl_problem){.n = {N}});
    double *in = NEW(t->context, double, REALS), *first = NEW(t->context, double, REALS),
           *out = NEW(t->context, double, REALS + LINE_REALS);
    for (int i = 0; i < REALS; i++) in[i] = random_real();
    assert_int_equal(whorl_execute(plan, in, first), WHORL_OK);
    for (int offset = 0; offset < LINE_REALS; offset++) {
        assert_int_equal(whorl_execute(plan, in, out + offset), WHORL_OK);
        assert_int_equal(memcmp((char *)(out + offset), (char *)first, REALS * sizeof(double)), 0);
    }
    whorl_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_match_their_defining_sums),
        cmocka_unit_test(an_unordered_spectrum_is_in_the_order_told_and_transforms_back),
        cmocka_unit_test(the_ends_of_a_half_spectrum_are_real),
        cmocka_unit_test(large_shapes_are_right),
        cmocka_unit_test(a_streamed_plan_gives_the_same_bits_at_any_alignment),
        cmocka_unit_test(what_is_cut_or_padded_is_not_transformed),
        cmocka_unit_test(an_irregular_input_is_kept_rather_than_refused),
        cmocka_unit_test(more_than_2_to_the_31_elements_are_reached),
        cmocka_unit_test(axes_may_interleave_if_they_do_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
