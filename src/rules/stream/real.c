/* The stream tag on a real DFT: a complex one, and a sweep. The other real rules would need maps of its length. */
#include "rules/stream/stream.h"

#include "rules/real_kinds.h"
#include "rules/stream/sweep.h"

static void if_real_dft(const Term *transform, const Setting *setting, Choices *choices) {
    if ((transform->kind == TERM_RDFT || transform->kind == TERM_IRDFT) && is_too_long_for_maps(transform, setting))
        offer(choices, 0, 0);
}

/* With u = conj Z[m - k]:  V[k] and conj V[m - k] are ((Z[k] + u) ∓ i·w(2m,k)·(Z[k] - u)) / 2.
 * Backwards it is the same with conjugate roots, and twice as large. For k from 1 to m - 1, behind a fold. */
static const Term *untangled_pairs(Terms *t, Sweep before, int64_t m, bool backwards, const Setting *setting) {
    Number one = number_decimal(1, 0), scale = number_decimal(backwards ? 1 : 0.5L, 0),
           turn = number_decimal(0, backwards ? 1 : -0.5L);
    const Term *second_conjugated = conjugated_from(t, 2, 1);
    const Term *sum_and_difference =
        DIRECT_SUM(t, matrix(t, (Number[]){one, one}, 1, 2), matrix(t, (Number[]){one, number_decimal(-1, 0)}, 1, 2));
    const Term *pair = PRODUCT(t, second_conjugated, ATOM(t, TERM_DFT, 2), diagonal(t, (Number[]){scale, turn}, 2),
                               sum_and_difference, kron(t, identity(t, 2), second_conjugated));
    const Term *middle = PRODUCT(t, times(t, backwards ? 2 : 1, 0), conjugated_from(t, 1, 0));
    Sweep pairs = {pair, (m - 1) / 2, backwards ? -2 * m : 2 * m, 1, {0, 0, 1, -1}, .reads_twice = true};
    return SWEEPS(t, setting, before, pairs, {middle, m % 2 == 0});
}

/* On m + 1 elements, in place. */
static const Term *untangling(Terms *t, int64_t m, bool backwards, const Setting *setting) {
    const Term *two = ATOM(t, TERM_DFT, 2);
    const Term *ends = backwards ? PRODUCT(t, window(t, 2, 1, 0), ATOM(t, TERM_PACK, 1), two, ATOM(t, TERM_REAL, 2))
                                 : PRODUCT(t, two, ATOM(t, TERM_UNPACK, 1), window(t, 1, 2, 0));
    return from_both_ends(t, untangled_pairs(t, (Sweep){ends, 1}, m, backwards, setting));
}

const Term *untangling_without_room(Terms *t, int64_t m, bool backwards, const Setting *setting) {
    const Term *ends = PRODUCT(t, ATOM(t, TERM_PACK, 1), ATOM(t, TERM_DFT, 2), ATOM(t, TERM_UNPACK, 1));
    return DIRECT_SUM(t, kernel(t, ends), from_both_ends(t, untangled_pairs(t, (Sweep){0}, m, backwards, setting)));
}

static const Term *of_odd_length(Terms *t, int64_t n, bool backwards, const Setting *setting) {
    const Term *real = ATOM(t, TERM_REAL, n), *between = boundary(t, TERM_BUFFER, n);
    const Term *inner = times(t, backwards ? 2 : 1, 0), *half = SWEEPS(t, setting, {real_one(t), 1}, {inner, n / 2});
    return backwards ? PRODUCT(t, real, ATOM(t, TERM_IDFT, n), between, window(t, n, n / 2 + 1, 0), half)
                     : PRODUCT(t, half, window(t, n / 2 + 1, n, 0), between, ATOM(t, TERM_DFT, n), real);
}

static const Term *expand(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = transform->param[0], m = n / 2;
    bool backwards = transform->kind == TERM_IRDFT;
    if (n % 2) return of_odd_length(t, n, backwards, setting);
    const Term *sweep = untangling(t, m, backwards, setting);
    if (backwards)
        return PRODUCT(t, ATOM(t, TERM_UNPACK, m), ATOM(t, TERM_IDFT, m), window(t, m, m + 1, 0),
                       boundary(t, TERM_OVERWRITE, m + 1), sweep);
    return PRODUCT(t, sweep, boundary(t, TERM_IN_PLACE, m + 1), window(t, m + 1, m, 0), ATOM(t, TERM_DFT, m),
                   ATOM(t, TERM_PACK, m));
}

const Rule stream_real = {"stream-real", SUBJECT_ANY, if_real_dft, expand};
