/* Every length in a range, for each kind and precision, against FFTW in long double.
 * Usage: test_lengths FIRST LAST STEP SHARE, with the instruction set from WHORL_ISA. Each length gets the complex DFT,
 * and a random one in SHARE of the real kinds. */
#include "arrays.h"

#include <fftw3.h>
#include <stdlib.h>

static int64_t first, last, step, share, n;
static whorl_kind kind;

static void run_oracle(fftwl_plan plan) {
    fftwl_execute(plan);
    fftwl_destroy_plan(plan);
    fftwl_forget_wisdom();
}

static void real_to_real(long double *in, long double *out, whorl_kind which) {
    static const fftw_r2r_kind kinds[] = {[WHORL_R2HC] = FFTW_R2HC,
                                          FFTW_HC2R,
                                          FFTW_DHT,
                                          FFTW_REDFT00,
                                          FFTW_REDFT10,
                                          FFTW_REDFT01,
                                          FFTW_REDFT11,
                                          FFTW_RODFT00,
                                          FFTW_RODFT10,
                                          FFTW_RODFT01,
                                          FFTW_RODFT11};
    run_oracle(fftwl_plan_r2r_1d((int)n, in, out, kinds[which], FFTW_ESTIMATE));
}

/* FFTW has no MDCT. Its sample j lies at j + n/2 of a DCT4, whose basis is odd about n and changes sign every 2n. */
static void lapped(Context *context, const long double *in, long double *out) {
    long double *folded = NEW(context, long double, n);
    for (int64_t i = 0; i < n && kind == WHORL_IMDCT; i++) folded[i] = in[i];
    if (kind == WHORL_IMDCT) real_to_real(folded, folded, WHORL_DCT4);
    for (int64_t j = 0, at = n / 2; j < 2 * n; j++, at++) {
        int64_t place = at < n ? at : at < 2 * n ? 2 * n - 1 - at : at - 2 * n;
        if (kind == WHORL_IMDCT)
            out[j] = (at < n ? 0.5L : -0.5L) * folded[place];
        else
            folded[place] += (at < n ? 0.5L : -0.5L) * in[j];
    }
    if (kind == WHORL_MDCT) real_to_real(folded, out, WHORL_DCT4);
}

static Complex *exact_result(Context *context, const Term *transform, const Complex *x) {
    Complex *in = COPY(context, Complex, x, transform->columns), *out = NEW(context, Complex, transform->rows);
    long double *real_in = NEW(context, long double, transform->columns),
                *real_out = NEW(context, long double, transform->rows);
    for (int64_t i = 0; i < transform->columns; i++) real_in[i] = x[i].re;
    fftwl_complex *from = (fftwl_complex *)in, *to = (fftwl_complex *)out;
    if (kind <= WHORL_IDFT)
        run_oracle(
            fftwl_plan_dft_1d((int)n, from, to, kind == WHORL_DFT ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE));
    else if (kind == WHORL_RDFT)
        run_oracle(fftwl_plan_dft_r2c_1d((int)n, real_in, to, FFTW_ESTIMATE));
    else if (kind == WHORL_IRDFT)
        run_oracle(fftwl_plan_dft_c2r_1d((int)n, from, real_out, FFTW_ESTIMATE));
    else if (kind >= WHORL_MDCT)
        lapped(context, real_in, real_out);
    else
        real_to_real(real_in, real_out, kind);
    for (int64_t i = 0; i < transform->rows && term_is(transform, GIVES_REAL); i++) out[i].re = real_out[i];
    return out;
}

static void check_kind(Terms *t) {
    const Term *transform = ATOM(t, (TermKind)kind, n);
    const Complex *x = random_vector(t->context, transform->columns), *exact = exact_result(t->context, transform, x);
    bool in_place = random_below(2);
    for (whorl_type type = WHORL_F64; type <= WHORL_F32; type++, in_place = !in_place) {
        int real_bytes = type == WHORL_F32 ? sizeof(float) : sizeof(double);
        whorl_plan *plan = plan_of((whorl_problem){.kind = kind, .n = {n}, .type = type, .in_place = in_place});
        Arrays arrays = contiguous_arrays(t->context, transform, in_place);
        Placed placed = place_arrays(t->context, &arrays, real_bytes, x);
        assert_int_equal(whorl_execute(plan, placed.in, placed.out), WHORL_OK);
        Complex *y = NEW(t->context, Complex, transform->rows);
        collect_arrays(t->context, &placed, y);
        double wrong = relative_error(y, exact, transform->rows);
        if (!(wrong <= dft_tolerance(real_bytes, n)))
            fail_msg("%s, f%d: error %g from\n%s", printed(t, transform), 8 * real_bytes, wrong,
                     whorl_plan_formula(plan));
        whorl_plan_destroy(plan);
    }
}

static void every_length_is_right(void **state) {
    for (n = first; n <= last; n += step) {
        random_seed((uint64_t)n);
        for (kind = 0; kind <= (n % 2 ? WHORL_DST4 : WHORL_IMDCT); kind++)
            if (kind <= WHORL_IDFT || (random_below(share) == 0 && (kind != WHORL_DCT1 || n > 1)))
                with_terms(check_kind);
    }
    fftwl_cleanup();
}

int main(int argc, char **argv) {
    if (argc < 5) return 2;
    first = strtoll(argv[1], NULL, 10);
    last = strtoll(argv[2], NULL, 10);
    step = strtoll(argv[3], NULL, 10);
    share = strtoll(argv[4], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_length_is_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
