#include "rules/dft.h"

void offer_radices(int64_t n, const Setting *setting, Choices *choices) {
    /* A pass with a smaller radix than this spends more on loads and stores than on arithmetic. */
    enum { LEAST_GOOD_RADIX = 5 };
    int before = choices->list.count;
    for (int64_t radix = min64(MAX_RADIX, n / 2); radix >= 2; radix--) {
        bool has_enough = choices->list.count >= before + 2 && radix < LEAST_GOOD_RADIX && !setting->in_kernel &&
                          !setting->exhaustive;
        if (n % radix == 0 && !has_enough) offer(choices, radix, 0);
    }
    if (choices->list.count == before && !is_prime(n)) offer(choices, smallest_prime_factor(n), 0);
}

static void radices(const Term *dft, const Setting *setting, Choices *choices) {
    if (setting->vec == 1) offer_radices(dft->rows, setting, choices);
}

/* On real data, only where no symmetric rule applies. */
static void lopsided_radices(const Term *dft, const Setting *setting, Choices *choices) {
    if (!setting->is_real || dft->rows == 4 || dft->rows > 4 * MAX_RADIX) radices(dft, setting, choices);
}

/* In frequency, the inner passes store where in time they load: with wide strides. That seldom wins. */
static void radices_if_exhaustive(const Term *dft, const Setting *setting, Choices *choices) {
    if (setting->exhaustive) lopsided_radices(dft, setting, choices);
}

const Term *buffer_between(Terms *t, int64_t size, int64_t row, const Setting *setting) {
    bool crowds = crowding_of(&setting->target->machine, size * setting->lanes * element_bytes(setting->target));
    /* Where threads may write the rows, a whole line keeps them apart. */
    int gap = has_single_elements(setting) ? setting->target->machine.line_bytes / element_bytes(setting->target) : 1;
    return setting->in_kernel ? identity(t, size) : ATOM(t, TERM_BUFFER, size, row, row + crowds * gap);
}

/* DFT(mn) = (DFT(m) ⊗ I(n)) · T(mn, n) · (I(m) ⊗ DFT(n)) · L(mn, m) */
static const Term *in_time(Terms *t, const Term *dft, const Setting *setting, Choice radix) {
    int64_t m = radix.value, n = dft->rows / m;
    return PRODUCT(t, kron(t, resized(t, dft, m), identity(t, n)), twiddles(t, dft, n),
                   buffer_between(t, m * n, n, setting), kron(t, identity(t, m), resized(t, dft, n)),
                   stride_permutation(t, m * n, m));
}

/* DFT(mn) = L(mn, n) · (I(m) ⊗ DFT(n)) · T(mn, n) · (DFT(m) ⊗ I(n)). Between passes, the twiddles join the stores. */
static const Term *in_frequency(Terms *t, const Term *dft, const Setting *setting, Choice radix) {
    int64_t m = radix.value, n = dft->rows / m;
    return PRODUCT(t, stride_permutation(t, m * n, n), kron(t, identity(t, m), resized(t, dft, n)),
                   buffer_between(t, m * n, n, setting), twiddles(t, dft, n),
                   kron(t, resized(t, dft, m), identity(t, n)));
}

const Rule cooley_tukey_dit = {"cooley-tukey-dit", SUBJECT_DFT, lopsided_radices, in_time};
const Rule cooley_tukey_dif = {"cooley-tukey-dif", SUBJECT_DFT, radices_if_exhaustive, in_frequency};

static void odd_radices(const Term *dft, const Setting *setting, Choices *choices) {
    if (setting->in_kernel && setting->is_real && dft->rows % 2 && dft->rows <= 4 * MAX_RADIX)
        radices(dft, setting, choices);
}

/* From indices that start at 0 to those that are centred on it. */
static const Term *centring(Terms *t, int64_t n) { return ATOM(t, TERM_ROTATION, n, -(n / 2)); }

static const Term *centred(Terms *t, const Term *dft) {
    return PRODUCT(t, centring(t, dft->rows), dft, inverse(t, centring(t, dft->rows)));
}

/* Decimation in time with every index centred on 0. Then negating the index conjugates each step, so that on real or
 * symmetric data half of them are the other half again. */
static const Term *about_zero(Terms *t, const Term *dft, const Setting *setting, Choice radix) {
    int64_t size = dft->rows, m = radix.value, n = size / m;
    Number *roots = NEW(t->context, Number, size);
    for (int64_t i = 0; i < size; i++)
        roots[i] = number_symbolic(NUMBER_ROOT, root_order(dft), (i / n - m / 2) * (i % n - n / 2));
    return PRODUCT(t, inverse(t, centring(t, size)), kron(t, centred(t, resized(t, dft, m)), identity(t, n)),
                   diagonal(t, roots, size), kron(t, identity(t, m), centred(t, resized(t, dft, n))),
                   stride_permutation(t, size, m), centring(t, size));
}

const Rule cooley_tukey_centred = {"cooley-tukey-centred", SUBJECT_DFT, odd_radices, about_zero};
