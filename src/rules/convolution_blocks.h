#pragma once

#include "formula/filters.h"
#include "rules/rule.h"

/* Whether a signal is so much longer than its kernel that one transform of it all cannot win. */
bool has_many_blocks(Sliding axis);

/* Whether no transform can beat its definition. */
bool has_few_taps(const Term *convolution, const Setting *setting);
