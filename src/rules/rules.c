#include "rules/rule.h"

extern const Rule butterfly, odd_direct, split_radix, prime_factor, cooley_tukey_dit, cooley_tukey_dif, rader,
    rader_padded, bluestein, vec_cooley_tukey, vec_inner_transform, vec_lanes, vec_narrower, row_column, make_kernel;

/* Of two results that cost the same, the earlier rule's wins. */
const Rule *const all_rules[] = {
    &make_kernel, &butterfly,        &split_radix,         &prime_factor, &cooley_tukey_dit, &cooley_tukey_dif,
    &odd_direct,  &vec_cooley_tukey, &vec_inner_transform, &rader,        &rader_padded,     &bluestein,
    &vec_lanes,   &vec_narrower,     &row_column,          NULL,
};

bool rule_concerns(const Rule *rule, const Term *term) { return rule->subject == SUBJECT_ANY || is_transform(term); }
