/* Four ways to the frequencies of a real signal, and back. real_kinds.c makes each kind of transform of them. */
#include "rules/real_kinds.h"
#include "rules/two_stages.h"

static const Term *complex_dft(Terms *t, const Term *transform, int64_t n) {
    return ATOM(t, is_synthesis(transform) ? TERM_IDFT : TERM_DFT, n);
}

static bool is_unrolled(const Setting *setting) { return setting->in_kernel && setting->vec == 1; }

static void radices(const Term *transform, const Setting *setting, Choices *choices) {
    int64_t n = signal_length(transform);
    if (!is_real_dft(transform) || is_unrolled(setting)) return;
    for (int64_t r = min64(largest_radix(setting), n / 2); r >= 3; r--) {
        if (n % r) continue;
        unsigned planar =
            setting->vec > 1 && !setting->in_kernel ? TWIDDLES_COMPACT : 0; /* as planar tables always are */
        offer(choices, r, planar);
        if (setting->vec > 1 && r / 2 % setting->vec == 0 && n / r <= 4 * MAX_RADIX)
            offer(choices, r, planar | LAST_APART);
        if (may_split_twiddles(r / 2, n / r, setting)) offer(choices, r, TWIDDLES_SPLIT);
    }
}

/* Cooley-Tukey whose radix is a real DFT. Of its r outputs only r/2 + 1 go on, to complex DFTs, so nothing is left to
 * untangle afterwards, and the length may be odd. */
static const Term *with_real_radix(Terms *t, const Term *transform, const Setting *setting, Choice choice) {
    int64_t n = signal_length(transform), r = choice.value;
    bool synthesises = is_synthesis(transform);
    const Term *core = two_stages(t, ATOM(t, synthesises ? TERM_IRDFT : TERM_RDFT, r), complex_dft(t, transform, n / r),
                                  synthesises ? -n : n, setting, choice.variant | (synthesises ? TRANSPOSE_LAST : 0));
    return around_core(t, transform, core, (Frequencies){r, r / 2 + 1});
}

const Rule real_cooley_tukey = {"real-cooley-tukey", SUBJECT_REAL_TRANSFORM, radices, with_real_radix};

static void complex_radices(const Term *transform, const Setting *setting, Choices *choices) {
    int64_t n = signal_length(transform);
    if (!is_real_dft(transform) || setting->vec == 1 || setting->in_kernel) return;
    unsigned twiddles =
        4 * n * setting->target->real_bytes > setting->target->machine.cache[0].bytes ? TWIDDLES_COMPACT : 0;
    /* A rest that is one kernel is better off as the radix. */
    for (int64_t r = min64(MAX_RADIX, n / (MAX_RADIX + 1)); r > setting->vec; r--)
        if (n % r == 0) offer(choices, r, twiddles);
}

/* The same with the real DFT as the long factor. Then the radix has many columns, and the odd one hardly counts. */
static const Term *with_complex_radix(Terms *t, const Term *transform, const Setting *setting, Choice choice) {
    int64_t n = signal_length(transform), m = n / choice.value;
    bool synthesises = is_synthesis(transform);
    const Term *core =
        two_stages(t, complex_dft(t, transform, choice.value), ATOM(t, synthesises ? TERM_IRDFT : TERM_RDFT, m),
                   synthesises ? -n : n, setting, choice.variant | (synthesises ? 0 : TRANSPOSE_LAST));
    return around_core(t, transform, core, (Frequencies){m, m / 2 + 1});
}

const Rule real_columns = {"real-columns", SUBJECT_REAL_TRANSFORM, complex_radices, with_complex_radix};

/* No radix then leaves a rest that fills the lanes as well as a complex transform can by itself. */
static bool is_awkward(int64_t n, const Setting *setting) {
    enum { SHORTEST_IN_VECTORS = 8 };
    return needs_padding(n) || n < SHORTEST_IN_VECTORS * (int64_t)setting->vec;
}

static void if_unrolled_or_awkward(const Term *transform, const Setting *setting, Choices *choices) {
    if (is_real_dft(transform) && (is_unrolled(setting) || is_awkward(signal_length(transform), setting)))
        offer(choices, 0, 0);
}

/* The complex DFT itself. Within a kernel, its redundant half simplifies away. */
static const Term *with_zero_imaginary_parts(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = signal_length(transform);
    const Term *dft = complex_dft(t, transform, n), *real = ATOM(t, TERM_REAL, n);
    /* Rader's rule moves its elements one by one. Through a buffer, the moves around it work on whole vectors. */
    bool is_scattered = setting->vec > 1 && !setting->in_kernel && is_prime(n);
    const Term *between = is_scattered ? boundary(t, TERM_BUFFER, n) : identity(t, n);
    if (is_synthesis(transform)) return around_core(t, transform, PRODUCT(t, real, dft, between), (Frequencies){n, n});
    return around_core(t, transform, PRODUCT(t, window(t, n / 2 + 1, n, 0), between, dft, real),
                       (Frequencies){n, n / 2 + 1});
}

const Rule real_by_complex = {"real-by-complex", SUBJECT_REAL_TRANSFORM, if_unrolled_or_awkward,
                              with_zero_imaginary_parts};

static void if_even(const Term *transform, const Setting *setting, Choices *choices) {
    int64_t n = signal_length(transform);
    /* Crowded arrays want a small radix at each end, which leaves most lanes of a real one empty. */
    bool may_win = is_awkward(n, setting) || setting->exhaustive ||
                   (setting->vec > 1 && setting->in_crowding + setting->out_crowding > 2);
    if (is_real_dft(transform) && n % 2 == 0 && n > 2 && !is_unrolled(setting) && may_win) offer(choices, 0, 0);
}

/* Adds two halves, with the weights a·(1 ± i·w(order,k)). */
static const Term *weighted_sum(Terms *t, int64_t count, int64_t order, long double a, int sign,
                                const Setting *setting) {
    Number one = number_decimal(1, 0), mix[] = {number_decimal(a, 0), number_decimal(0, sign * a), number_decimal(a, 0),
                                                number_decimal(0, -sign * a)};
    const Term *ones_and_roots = DIRECT_SUM(t, identity(t, count), ATOM(t, TERM_RAMP, count, order));
    const Term *weights = table(t, PRODUCT(t, kron(t, matrix(t, mix, 2, 2), identity(t, count)), ones_and_roots));
    return PRODUCT(t, across(t, as_kernel(t, matrix(t, (Number[]){one, one}, 1, 2), setting), count, setting),
                   stored(t, weights, setting));
}

/* Even and odd samples as one complex signal z of length m:  V[k] = (1 - i·w^k)/2·Z[k] + (1 + i·w^k)/2·conj Z[-k],
 * and backwards  Z[k] = (1 + i/w^k)·V[k] + (1 - i/w^k)·V[k + m]. */
static const Term *with_samples_paired(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = signal_length(transform), m = n / 2;
    const Term *dft = complex_dft(t, transform, m), *periodic = ATOM(t, TERM_CYCLE, m + 1, m);
    if (is_synthesis(transform))
        return around_core(t, transform,
                           PRODUCT(t, ATOM(t, TERM_UNPACK, m), dft, weighted_sum(t, m, -n, 1, 1, setting)),
                           (Frequencies){n, n});
    const Term *core =
        PRODUCT(t, weighted_sum(t, m + 1, n, 0.5L, -1, setting), conjugated_from(t, n + 2, m + 1),
                stacked(t, periodic, PRODUCT(t, reversal(t, m + 1), periodic)), dft, ATOM(t, TERM_PACK, m));
    return around_core(t, transform, core, (Frequencies){n, m + 1});
}

const Rule real_by_half_length = {"real-by-half-length", SUBJECT_REAL_TRANSFORM, if_even, with_samples_paired};
