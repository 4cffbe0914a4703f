/* Small transforms from their definition. */
#include "rules/dft.h"

static void only_two(const Term *dft, const Setting *setting, Choices *choices) {
    if (setting->in_kernel && dft->rows == 2) offer(choices, 0, 0);
}

static const Term *sum_and_difference(Terms *t, const Term *dft, const Setting *setting, Choice unused) {
    Number one = number_decimal(1, 0);
    return matrix(t, (Number[]){one, one, one, number_decimal(-1, 0)}, 2, 2);
}

static void small_primes(const Term *dft, const Setting *setting, Choices *choices) {
    enum { MAX_LENGTH = 31 }; /* from here on, Rader's rule needs half the operations or fewer */
    int64_t n = dft->rows;
    if (setting->in_kernel && setting->vec == 1 && n > 2 && n <= MAX_LENGTH && is_prime(n)) offer(choices, 0, 0);
}

/* One part of w^(jk), for j and k from first to half. */
static const Term *parts(Terms *t, const Term *dft, NumberForm part, int64_t first) {
    int64_t n = dft->rows, size = n / 2 + 1 - first;
    Number *powers = NEW(t->context, Number, n), *entries = NEW(t->context, Number, size * size);
    for (int64_t k = 0; k < n; k++) powers[k] = k ? number_symbolic(part, root_order(dft), k) : number_decimal(1, 0);
    for (int64_t i = 0; i < size * size; i++) entries[i] = powers[(first + i / size) * (first + i % size) % n];
    return matrix(t, entries, size, size);
}

/* Cosines act on x[j] + x[-j] and sines on x[j] - x[-j]; X[±k] is their sum and difference. */
static const Term *by_symmetry(Terms *t, const Term *dft, const Setting *setting, Choice unused) {
    int64_t half = dft->rows / 2;
    const Term *fold = DIRECT_SUM(t, identity(t, half + 1), reversal(t, half));
    const Term *pairs = DIRECT_SUM(t, identity(t, 1), kron(t, resized(t, dft, 2), identity(t, half)));
    const Term *sums = DIRECT_SUM(t, parts(t, dft, NUMBER_ROOT_REAL, 0), parts(t, dft, NUMBER_ROOT_IMAGINARY, 1));
    return PRODUCT(t, fold, pairs, sums, pairs, fold);
}

const Rule butterfly = {"butterfly", SUBJECT_DFT, only_two, sum_and_difference};
const Rule odd_direct = {"direct", SUBJECT_DFT, small_primes, by_symmetry};
