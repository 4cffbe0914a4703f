/* Squared magnitudes, as a sweep. */
#include "rules/rule.h"
#include "rules/two_stages.h"

static void if_power(const Term *term, const Setting *setting, Choices *choices) {
    if (term->kind == TERM_POWER && term->rows > 1 && !setting->in_kernel) offer(choices, 0, 0);
}

static const Term *one_at_a_time(Terms *t, const Term *power, const Setting *setting, Choice unused) {
    return across(t, kernel(t, ATOM(t, TERM_POWER, 1)), power->rows, setting);
}

const Rule power_sweep = {"power-sweep", SUBJECT_ANY, if_power, one_at_a_time};
