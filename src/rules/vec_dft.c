/* The vec tag on a DFT: Cooley-Tukey in the forms whose factors fill the lanes. */
#include "rules/dft.h"

enum {
    TRANSPOSE_LAST = 1 << 0, /* the transposed formula: the radix comes last, and transposes as it loads */
    TWIDDLES_FAR = 1 << 1,   /* they join the other factor's pass, not the radix's */
    TWIDDLES_COMPACT = 1 << 2,
    TWIDDLES_SPLIT = 1 << 3, /* two multiplications, from two small tables */
    THROUGH_OUTPUT = 1 << 4, /* the output serves as the buffer */
};

/* The low factor of n for split twiddles: near √n, and nearly whole vectors. n if there is none. */
static int64_t split_point(int64_t n, int width) {
    enum { WASTE_ALLOWED = 12 }; /* one lane in this many */
    for (int64_t low = width; low <= n / 2 && low <= 1 << 20; low++) {
        bool is_large_enough = 2 * low * low * width >= n;
        if (is_large_enough && n % low == 0 && (round_up(low, width) - low) * WASTE_ALLOWED <= low) return low;
    }
    return n;
}

/* Leaves out the forms of twiddles that cannot pay at this size. */
static void offer_variants(int64_t radix, int64_t rest, const Setting *setting, Choices *choices) {
    int64_t bytes = radix * rest * element_bytes(setting->target),
            first_cache = setting->target->machine.cache[0].bytes;
    unsigned twiddles[5], orders[3] = {0};
    int twiddle_count = 0, order_count = 1;
    for (unsigned far = 0; far <= (setting->exhaustive ? TWIDDLES_FAR : 0); far += TWIDDLES_FAR) {
        if (bytes < first_cache) twiddles[twiddle_count++] = far;
        if (8 * bytes > first_cache) twiddles[twiddle_count++] = far | TWIDDLES_COMPACT;
    }
    if (4 * bytes > first_cache && split_point(rest, setting->vec) != rest) twiddles[twiddle_count++] = TWIDDLES_SPLIT;
    if (setting->output_is_spare && radix % setting->vec == 0) orders[order_count++] = THROUGH_OUTPUT;
    if (setting->exhaustive || setting->out_crowding) orders[order_count++] = TRANSPOSE_LAST;
    for (int w = 0; w < twiddle_count; w++)
        for (int o = 0; o < order_count; o++) offer(choices, radix, twiddles[w] | orders[o]);
}

static void radices(const Term *dft, const Setting *setting, Choices *choices) {
    if (setting->vec == 1) return;
    Choices radices = {.context = choices->context};
    offer_radices(dft->rows, setting, &radices);
    for (int i = 0; i < radices.list.count; i++) {
        int64_t radix = radices.list.items[i].value;
        if (setting->in_kernel)
            offer(choices, radix, 0);
        else
            offer_variants(radix, dft->rows / radix, setting, choices);
    }
}

/* Rows of whole vectors, at a distance that spreads a column over the cache's sets. */
static const Term *buffer_of_rows(Terms *t, int64_t n, int64_t row, const Setting *setting, unsigned variant) {
    if (setting->in_kernel) return identity(t, n);
    const Machine *machine = &setting->target->machine;
    int64_t pitch = round_up(row, setting->vec), size = element_bytes(setting->target);
    if (crowding_of(machine, n / row * pitch * size) && pitch * size % (2 * machine->line_bytes) == 0)
        pitch += machine->line_bytes / size;
    return ATOM(t, variant & THROUGH_OUTPUT ? TERM_IN_PLACE : TERM_BUFFER, n, row, pitch);
}

/* With r the radix:  DFT(rn) = (DFT(n) ⊗ lanes(r)) · L(rn, n) · T(rn, n) · (DFT(r) ⊗ lanes(n)).
 * A transpose needs neighbouring outputs from one kernel, which only a first or a last pass has. */
static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t size = dft->rows, r = choice.value, n = size / r;
    unsigned variant = choice.variant;
    const Term *radix = resized(t, dft, r), *none = identity(t, size);
    const Term *before = twiddles(t, dft, n), *after = none, *far = none;
    if (r <= MAX_RADIX && !setting->in_kernel) radix = kernel(t, radix);
    if (variant & TWIDDLES_FAR) far = twiddles(t, dft, r);
    if (variant & TWIDDLES_FAR) before = none;
    if (variant & TWIDDLES_COMPACT) far = compact(t, far);
    if (variant & TWIDDLES_COMPACT) before = compact(t, before);
    if (variant & TWIDDLES_SPLIT) {
        int64_t low = split_point(n, setting->vec), high = n / low;
        before = kron(t, ATOM(t, TERM_TWIDDLE, r * high, high, root_order(dft) / low), identity(t, low));
        after = kron(t, identity(t, high), ATOM(t, TERM_TWIDDLE, low * r, r, root_order(dft)));
    }
    const Term *factors[] = {kron(t, resized(t, dft, n), lanes(t, r, setting->vec)),
                             far,
                             buffer_of_rows(t, size, r, setting, variant),
                             after,
                             stride_permutation(t, size, variant & TRANSPOSE_LAST ? r : n),
                             before,
                             kron(t, radix, lanes(t, n, setting->vec))};
    const Term *ordered[LENGTH(factors)];
    for (int i = 0; i < LENGTH(factors); i++)
        ordered[i] = factors[variant & TRANSPOSE_LAST ? LENGTH(factors) - 1 - i : i];
    return product(t, ordered, LENGTH(ordered));
}

const Rule vec_cooley_tukey = {"vec-cooley-tukey", SUBJECT_DFT, radices, expand};

static void small_cofactor(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t prime = largest_prime_factor(dft->rows), m = dft->rows / prime;
    if (setting->vec > 1 && !setting->in_kernel && prime > MAX_RADIX && m > 1 && m < 2 * (int64_t)setting->vec)
        offer(choices, m, 0);
}

/* DFT(mp) = (DFT(m) ⊗ lanes(p)) · T(mp, p) · (I(m) ⊗ DFT(p)) · L(mp, m), where m is too small to fill the lanes */
static const Term *expand_inner(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t m = choice.value, p = dft->rows / m;
    return PRODUCT(t, kron(t, resized(t, dft, m), lanes(t, p, setting->vec)), twiddles(t, dft, p),
                   kron(t, identity(t, m), resized(t, dft, p)), stride_permutation(t, m * p, m));
}

const Rule vec_inner_transform = {"vec-inner-transform", SUBJECT_DFT, small_cofactor, expand_inner};
