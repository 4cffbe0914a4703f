/* The scaling of transforms in fixed point. Each small one's input is divided by its gain, so no magnitude ever grows.
 */
#include "formula/evaluate.h"
#include "rules/headroom.h"

/* The rounding of a stage's input is amplified by its gain, but one scaling for two butterflies is half the work. */
enum { MOST_GAIN_IN_A_STAGE = 4 };

/* A part can be larger than a magnitude of 1 allows: each of a complex input's may be 1, and a rotation makes that √2.
 * The rest is room for rounding. */
enum { MARGIN = 2 };

/* A matrix, or the direct rule's product, whose factors' own gains would overstate the whole. */
static bool is_indivisible(const Term *term) {
    for (int64_t i = 0; term->kind == TERM_PRODUCT && !term->lanes && term_is(term, IS_LINEAR) && i < term->count; i++)
        if (term->child[i]->kind == TERM_DIRECT_SUM && !term_is(term->child[i], IS_PLACED)) return true;
    return term->kind == TERM_MATRIX;
}

static long double largest_row_sum(Context *context, const Term *term) {
    int64_t n = term->columns;
    Complex *unit = NEW(context, Complex, n * n);
    for (int64_t i = 0; i < n; i++) unit[i * n + i].re = 1;
    const Complex *entries = evaluate(context, term, unit, n);
    long double largest = 0;
    for (int64_t i = 0; i < term->rows; i++) {
        long double sum = 0;
        for (int64_t j = 0; j < n; j++) sum += hypotl(entries[i * n + j].re, entries[i * n + j].im);
        largest = fmaxl(largest, sum);
    }
    return largest;
}

/* The most that it can multiply the largest magnitude by. The diagonals of the rules and of the formulas served
 * enlarge nothing. */
static int64_t gain_of(Context *context, const Term *term) {
    if (is_transform(term)) return term->param[0];
    if (term_is(term, IS_MOVE) || is_directive(term)) return 1;
    if (is_indivisible(term)) return (int64_t)ceill(largest_row_sum(context, term) - 1.0L / Q15_ONE);
    int64_t gain = 1;
    for (int64_t i = 0; i < term->count; i++) {
        int64_t part = gain_of(context, term->child[i]);
        gain = term->kind == TERM_DIRECT_SUM ? max64(gain, part) : checked_product(context, gain, part);
    }
    return gain;
}

int64_t transforms_divisor(Terms *t, const Term *formula) {
    return checked_product(t->context, MARGIN, gain_of(t->context, formula));
}

static const Term *staged(Terms *t, const Term *term, int64_t *owed);

/* Each part makes up for what its gain is short of the largest. */
static const Term *staged_apart(Terms *t, const Term *sum, int64_t *owed) {
    int64_t gain = gain_of(t->context, sum), common = 0, *debts = NEW(t->context, int64_t, sum->count);
    const Term **parts = NEW(t->context, const Term *, sum->count);
    for (int64_t i = 0; i < sum->count; i++) {
        int64_t own = gain_of(t->context, sum->child[i]);
        if (gain % own)
            context_fail(t->context, WHORL_INVALID, "q15 cannot give parts of lengths %lld and %lld one scaling",
                         (long long)own, (long long)gain);
        debts[i] = *owed * (gain / own);
        parts[i] = staged(t, sum->child[i], &debts[i]);
        common = gcd(common, debts[i]);
    }
    for (int64_t i = 0; i < sum->count; i++)
        parts[i] = PRODUCT(t, parts[i], division(t, debts[i] / common, parts[i]->columns));
    *owed = common;
    return direct_sum(t, parts, sum->count);
}

/* Goes from the output to the input. *owed is what the stage that follows needs its input divided by, and becomes what
 * this term needs. Twiddles pay that for nothing. */
static const Term *staged(Terms *t, const Term *term, int64_t *owed) {
    if (term_is(term, IS_SELECTION) || regroups_parts(term)) return term;
    bool is_plain_diagonal = term_is(term, IS_DIAGONAL) && term->kind != TERM_COMPACT && term->kind != TERM_KRONECKER &&
                             term->kind != TERM_PRODUCT;
    int64_t gain = gain_of(t->context, term);
    bool is_stage = !term_is(term, IS_PLACED) && !term->lanes && (gain <= MOST_GAIN_IN_A_STAGE || is_indivisible(term));
    if (is_plain_diagonal || is_stage) {
        const Term *paid = PRODUCT(t, division(t, *owed, term->rows), term);
        *owed = gain;
        return is_stage || paid == term ? paid : table(t, paid);
    }
    if (term->kind == TERM_DIRECT_SUM) return staged_apart(t, term, owed);
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = staged(t, term->child[i], owed);
    return with_children(t, term, children);
}

const Term *divided_in_stages(Terms *t, const Term *finished, int64_t divisor) {
    int64_t gain = gain_of(t->context, finished), owed = 1;
    if (divisor % (MARGIN * gain))
        context_fail(t->context, WHORL_INVALID, "in q15 this algorithm needs a scaling of 1/%lld, not 1/%lld",
                     MARGIN * (long long)gain, (long long)divisor);
    const Term *rest = staged(t, finished, &owed);
    return PRODUCT(t, rest, division(t, owed * (divisor / gain), rest->columns));
}
