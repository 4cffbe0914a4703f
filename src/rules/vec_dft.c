/* The vec tag on a DFT: Cooley-Tukey in the forms whose factors fill the lanes. */
#include "rules/two_stages.h"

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
    if (may_split_twiddles(radix, rest, setting)) twiddles[twiddle_count++] = TWIDDLES_SPLIT;
    if (setting->output_is_spare && radix % setting->vec == 0) orders[order_count++] = THROUGH_OUTPUT;
    if (setting->exhaustive) orders[order_count++] = TRANSPOSE_LAST;
    bool may_sweep = radix > setting->vec && rest > MAX_RADIX / 2 && 2 * bytes > first_cache &&
                     (setting->exhaustive || setting->out_crowding > 1);
    for (int w = 0; w < twiddle_count; w++)
        for (int o = 0; o < order_count; o++)
            for (unsigned sweep = 0; sweep <= (may_sweep ? SWEEP : 0); sweep += SWEEP)
                offer(choices, radix, twiddles[w] | orders[o] | sweep);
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

static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    return two_stages(t, resized(t, dft, choice.value), resized(t, dft, dft->rows / choice.value), root_order(dft),
                      setting, choice.variant);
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
