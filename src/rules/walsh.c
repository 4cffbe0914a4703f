/* The Walsh-Hadamard transform, in natural and in sequency order. */
#include "rules/dft.h"
#include "rules/two_stages.h"

/* Its passes have strides that are powers of two, so a radix must not have many more rows than a cache has ways. */
enum { LARGEST_STRIDED_RADIX = 16, LARGEST_RADIX = 32 };

static const Term *real_butterfly(Terms *t) {
    Number one = number_decimal(1, 0);
    return PRODUCT(t, matrix(t, (Number[]){one, one, one, number_decimal(-1, 0)}, 2, 2), ATOM(t, TERM_REAL, 2));
}

static void if_few_vectors(const Term *wht, const Setting *setting, Choices *choices) {
    int64_t longest = setting->vec > 1 && wht->kind == TERM_WHT ? 2 * copies_in_a_vector(wht, setting) : 2;
    if (is_walsh(wht) && setting->in_kernel && wht->rows <= longest) offer(choices, 0, 0);
}

/* WHT(n) = ((WHT(2) ⊗ I(n/2)) · L(n, 2))^log₂n, which takes one shuffle for each vector and stage */
static const Term *stage_by_stage(Terms *t, const Term *wht, const Setting *setting, Choice unused) {
    int64_t n = wht->rows;
    const Term *all = ATOM(t, TERM_REAL, n);
    for (int64_t done = 1; done < n; done *= 2)
        all = PRODUCT(t, n > 2 ? across(t, real_butterfly(t), n / 2, setting) : real_butterfly(t),
                      stride_permutation(t, n, 2), all);
    return all;
}

const Rule walsh_stages = {"walsh-stages", SUBJECT_TRANSFORM, if_few_vectors, stage_by_stage};

static void natural_radices(const Term *wht, const Setting *setting, Choices *choices) {
    int64_t most = wht->rows / (setting->vec > 1 ? 2 * copies_in_a_vector(wht, setting) : 2);
    if (wht->kind != TERM_WHT || most < 2) return;
    if (setting->in_kernel) offer(choices, setting->vec > 1 ? most : 2, 0);
    for (int64_t r = min64(most, LARGEST_STRIDED_RADIX); r >= 2 && !setting->in_kernel; r /= 2) offer(choices, r, 0);
}

/* WHT(rn) = (WHT(r) ⊗ I(n)) · (I(r) ⊗ WHT(n)). Depth first and in place, that suits every cache. */
static const Term *by_rows_and_columns(Terms *t, const Term *wht, const Setting *setting, Choice radix) {
    int64_t r = radix.value, n = wht->rows / r;
    return PRODUCT(t, across(t, as_kernel(t, resized(t, wht, r), setting), n, setting),
                   setting->in_kernel ? identity(t, r * n) : boundary(t, TERM_IN_PLACE, r * n),
                   kron(t, identity(t, r), resized(t, wht, n)));
}

const Rule walsh_natural = {"walsh-natural", SUBJECT_TRANSFORM, natural_radices, by_rows_and_columns};

static void sequency_radices(const Term *wht, const Setting *setting, Choices *choices) {
    int64_t largest = setting->in_kernel && setting->vec == 1 ? 2 : LARGEST_RADIX;
    for (int64_t r = min64(wht->rows / 2, largest); wht->kind == TERM_SWHT && r >= 2; r /= 2) offer(choices, r, 0);
}

/* SWHT(rn) = (I(r) ⊗ SWHT(n)) · S · (SWHT(r) ⊗ I(n)) · L(rn, r), where S negates the odd places of the odd rows */
static const Term *with_signs(Terms *t, const Term *wht, const Setting *setting, Choice radix) {
    int64_t r = radix.value, n = wht->rows / r;
    Number one = number_decimal(1, 0);
    const Term *signs = diagonal(t, (Number[]){one, one, one, number_decimal(-1, 0)}, 4);
    int64_t line = setting->target->machine.line_bytes / setting->target->real_bytes;
    const Term *between =
        setting->in_kernel ? identity(t, r * n) : ATOM(t, TERM_BUFFER, r * n, n, n > LARGEST_RADIX ? n + line : n);
    return PRODUCT(t, kron(t, identity(t, r), resized(t, wht, n)), between,
                   kron(t, identity(t, r / 2), exchanged(t, n / 2, 2, 2)), kron(t, identity(t, r * n / 4), signs),
                   kron(t, identity(t, r / 2), exchanged(t, 2, n / 2, 2)),
                   across(t, as_kernel(t, resized(t, wht, r), setting), n, setting), stride_permutation(t, r * n, r));
}

const Rule walsh_sequency = {"walsh-sequency", SUBJECT_TRANSFORM, sequency_radices, with_signs};
