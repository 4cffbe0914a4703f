/* Formulas in 16-bit fixed point. The rules are those whose every step stays within the result's own range. The search
 * works on the formula as it is given, and the scaling is then spread over the finished one. */
#pragma once

#include "base/q15.h"
#include "rules/rule.h"

extern const Rule *const fixed_point_rules[];

/* What its results are divided by, so that no input overflows. Fails, with the cause, unless fixed point serves it. */
int64_t fixed_point_divisor(Terms *t, const Term *formula);

/* finished / divisor, with that division where it keeps every step in range. */
const Term *with_headroom(Terms *t, const Term *finished, int64_t divisor);
