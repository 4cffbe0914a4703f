/* What fixed point serves, and by which rules. */
#include "rules/fixed_point.h"

#include "formula/syntax.h"
#include "rules/headroom.h"

extern const Rule make_kernel, butterfly, prime_factor, cooley_tukey_centred, cooley_tukey_dit, cooley_tukey_dif,
    odd_direct, vec_cooley_tukey, real_cooley_tukey, real_columns, real_by_complex, vec_lanes, vec_narrower, row_column,
    fir_history, fir_polyphase, convolution_direct, bank_direct;

static void on_real_data(const Term *dft, const Setting *setting, Choices *choices) {
    if (setting->in_kernel && setting->is_real && is_power_of_two(dft->rows) && dft->rows > 4) offer(choices, 4, 0);
}

static const Term *in_time(Terms *t, const Term *dft, const Setting *setting, Choice radix) {
    return cooley_tukey_dit.expand(t, dft, setting, radix);
}

/* For the lengths that the other types leave to split radix. */
static const Rule real_radix = {"real-radix", SUBJECT_DFT, on_real_data, in_time};

/* Split radix has no stages to scale between. A convolution's spectrum would cost as many bits again. */
const Rule *const fixed_point_rules[] = {
    &make_kernel,      &butterfly,       &prime_factor,       &cooley_tukey_centred, &cooley_tukey_dit,
    &cooley_tukey_dif, &real_radix,      &odd_direct,         &vec_cooley_tukey,     &real_cooley_tukey,
    &real_columns,     &real_by_complex, &vec_lanes,          &vec_narrower,         &row_column,
    &fir_history,      &fir_polyphase,   &convolution_direct, &bank_direct,          NULL,
};

/* That of the direct rule. */
enum { LARGEST_PRIME = 31 };
/* Each keeps some five bits or more of a full-scale noise above the roundings. */
enum { LONGEST_TRANSFORM = 1 << 16, MOST_TAPS = 1024 };

static void check_transform(Context *context, const Term *transform) {
    long long n = transform->param[0], prime = largest_prime_factor(n);
    if (n > LONGEST_TRANSFORM)
        context_fail(context, WHORL_INVALID, "q15 takes lengths up to %d, not %lld", LONGEST_TRANSFORM, n);
    if (prime > LARGEST_PRIME)
        context_fail(context, WHORL_INVALID,
                     "q15 takes prime factors up to %d, but the length %lld has the factor %lld", LARGEST_PRIME, n,
                     prime);
}

static void check_filter(Context *context, const Term *filter) {
    long long taps = filter->child[0]->rows;
    if (filter->second.length) context_fail(context, WHORL_INVALID, "q15 needs fixed taps, which set its scaling");
    if (taps > MOST_TAPS) context_fail(context, WHORL_INVALID, "q15 takes up to %d taps, not %lld", MOST_TAPS, taps);
}

/* The parts that do arithmetic. Fails on any whose range is not known. */
static void list_parts(Context *context, const Term *term, TermList *parts) {
    if (term_is(term, IS_SELECTION) || is_directive(term) || term->kind == TERM_REAL) return;
    if (term->kind <= TERM_IRDFT || term->kind == TERM_TWIDDLE || term->kind == TERM_FIR) {
        PUSH(context, *parts, term);
    } else if (term->kind == TERM_COMPACT || (term->kind >= TERM_KERNEL && term->kind <= TERM_DIRECT_SUM)) {
        for (int64_t i = 0; i < term->count; i++) list_parts(context, term->child[i], parts);
    } else {
        Text outline = text_create(context);
        formula_print_outline(&outline, term, 1);
        context_fail(context, WHORL_INVALID, "q15 serves DFT, IDFT, RDFT, IRDFT and FIR, and has no scaling for %.60s",
                     outline.bytes);
    }
}

/* Whether no direct sum passes the filter by, and no other kernel would take the scaling too. */
static bool is_all_filtered(const Term *term) {
    if (term->kind == TERM_DIRECT_SUM || term->kind == TERM_KERNEL) return !term->has_state && term_is(term, IS_MOVE);
    for (int64_t i = 0; has_children(term) && term->kind != TERM_FIR && i < term->count; i++)
        if (!is_all_filtered(term->child[i])) return false;
    return true;
}

int64_t fixed_point_divisor(Terms *t, const Term *formula) {
    TermList parts = {0};
    list_parts(t->context, formula, &parts);
    if (formula->has_state) {
        if (parts.count != 1 || !is_all_filtered(formula))
            context_fail(t->context, WHORL_INVALID, "in q15 a FIR stands alone, or in a batch");
        check_filter(t->context, parts.items[0]);
        return filter_divisor(t, parts.items[0]);
    }
    for (int i = 0; i < parts.count; i++)
        if (is_transform(parts.items[i])) check_transform(t->context, parts.items[i]);
    return transforms_divisor(t, formula);
}

const Term *with_headroom(Terms *t, const Term *finished, int64_t divisor) {
    return (finished->has_state ? divided_in_taps : divided_in_stages)(t, finished, divisor);
}
