#include "rules/dft.h"

static void powers_of_two(const Term *dft, const Setting *setting, Choices *choices) {
    enum { MAX_LENGTH = 1024 }; /* it writes out a block for every fourth output */
    if (setting->in_kernel && setting->vec == 1 && dft->rows >= 8 && dft->rows <= MAX_LENGTH &&
        is_power_of_two(dft->rows))
        offer(choices, 0, 0);
}

/* The inputs 2j, then 4j + 1, then 4j - 1. */
static const Term *decimation(Terms *t, int64_t n) {
    int64_t *sources = NEW(t->context, int64_t, n);
    for (int64_t j = 0; j < n / 2; j++) sources[j] = 2 * j;
    for (int64_t j = 0; j < n / 4; j++) {
        sources[n / 2 + j] = 4 * j + 1;
        sources[3 * n / 4 + j] = (4 * j - 1 + n) % n;
    }
    return permutation(t, sources, n);
}

/* Outputs k + q·n/4. The twiddles w and 1/w become a rotation of the odd parts' sum and difference, so that only the
 * difference is multiplied by i. */
static const Term *outputs_at(Terms *t, const Term *dft, int64_t k) {
    int64_t order = root_order(dft), next = k + dft->rows / 4;
    Number rotation[] = {number_symbolic(NUMBER_ROOT_REAL, order, k), number_symbolic(NUMBER_ROOT_IMAGINARY, order, k),
                         number_symbolic(NUMBER_ROOT_REAL, order, next),
                         number_symbolic(NUMBER_ROOT_IMAGINARY, order, next)};
    const Term *two = resized(t, dft, 2);
    return PRODUCT(t, kron(t, two, identity(t, 2)),
                   DIRECT_SUM(t, identity(t, 2), PRODUCT(t, matrix(t, rotation, 2, 2), two)));
}

/* Conjugate-pair split radix: X[k] = U[k] + w^k·Z[k] + w^-k·Z'[k] */
static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice unused) {
    int64_t n = dft->rows;
    const Term **blocks = NEW(t->context, const Term *, n / 4);
    for (int64_t k = 0; k < n / 4; k++) blocks[k] = outputs_at(t, dft, k);
    return PRODUCT(t, stride_permutation(t, n, 4), direct_sum(t, blocks, n / 4), stride_permutation(t, n, n / 4),
                   DIRECT_SUM(t, resized(t, dft, n / 2), kron(t, identity(t, 2), resized(t, dft, n / 4))),
                   decimation(t, n));
}

const Rule split_radix = {"split-radix", SUBJECT_DFT, powers_of_two, expand};
