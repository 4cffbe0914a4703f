/* The scaling of a filter in fixed point: its taps are divided by a power of two, and its state stays exact. */
#include "formula/diagonal.h"
#include "rules/headroom.h"

/* A rounded product is no larger than its rounded tap. An output meets one tap in every `up`. */
static bool cannot_overflow(const Diagonal *taps, int64_t up, int64_t divisor) {
    long double step = (long double)divisor / Q15_ONE;
    for (int64_t phase = 0; phase < min64(up, taps->term->rows); phase++) {
        long double steps = 0;
        for (int64_t k = phase; k < taps->term->rows; k += up) {
            Complex tap = diagonal_at(taps, k);
            steps += roundl(fabsl(tap.re) / step) + roundl(fabsl(tap.im) / step);
        }
        if (!(steps < Q15_ONE)) return false;
    }
    return true;
}

int64_t filter_divisor(Terms *t, const Term *filter) {
    Diagonal taps = diagonal_open(t->context, filter->child[0], NULL);
    for (int64_t divisor = 1; divisor <= MAX_SIZE; divisor *= 2)
        if (cannot_overflow(&taps, filter->param[1], divisor)) return divisor;
    context_fail(t->context, WHORL_INVALID, "q15 needs taps that are finite, with a sum below 2^48");
}

/* Each output comes from one kernel, where a factor on the input joins the taps before they are rounded. */
const Term *divided_in_taps(Terms *t, const Term *finished, int64_t divisor) {
    if (finished->kind == TERM_KERNEL)
        return kernel(t, PRODUCT(t, finished->child[0], division(t, divisor, finished->columns)));
    if (!has_children(finished) || term_is(finished, IS_MOVE)) return finished;
    const Term **children = NEW(t->context, const Term *, finished->count);
    for (int64_t i = 0; i < finished->count; i++) children[i] = divided_in_taps(t, finished->child[i], divisor);
    return with_children(t, finished, children);
}
