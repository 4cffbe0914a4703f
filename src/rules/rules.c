#include "rules/rule.h"

#include "base/integers.h"

extern const Rule butterfly, odd_direct, split_radix, prime_factor, cooley_tukey_dit, cooley_tukey_dif, rader,
    rader_padded, bluestein, vec_cooley_tukey, vec_inner_transform, vec_lanes, vec_narrower, row_column, make_kernel;

/* Of two results that cost the same, the earlier rule's wins. */
const Rule *const all_rules[] = {
    &make_kernel, &butterfly,        &split_radix,         &prime_factor, &cooley_tukey_dit, &cooley_tukey_dif,
    &odd_direct,  &vec_cooley_tukey, &vec_inner_transform, &rader,        &rader_padded,     &bluestein,
    &vec_lanes,   &vec_narrower,     &row_column,          NULL,
};

bool rule_concerns(const Rule *rule, const Term *term) { return rule->subject == SUBJECT_ANY || is_transform(term); }

Setting setting_inside(const Term *parent, int64_t child, Setting setting) {
    int width = vector_elements(setting.target);
    const Term *sibling = parent->kind == TERM_KRONECKER ? parent->child[!child] : NULL;
    if (parent->kind == TERM_KERNEL) setting.in_kernel = true;
    if (parent->kind == TERM_VEC && setting.lanes == 1) setting.vec = (int)min64(parent->param[0], width);
    if (parent->kind == TERM_PRODUCT && child > 0) setting.output_is_spare = true;
    if (sibling && sibling->lanes && is_repetition(sibling) && setting.lanes == 1)
        setting.lanes = (int)min64(sibling->lanes, width);
    /* Left of a ⊗, a term's elements are not neighbours in memory. */
    if (setting.lanes > 1 || (sibling && child == 0)) setting.vec = 1;
    if (setting.in_kernel && setting.vec == 1) setting.lanes = 1; /* the same code either way */
    if (setting.in_kernel || setting.vec == 1) setting.output_is_spare = false;
    return setting;
}
