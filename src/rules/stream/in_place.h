/* Permutations of a long real vector that need no second one. */
#pragma once

#include "rules/setting.h"

/* J(n), or its negative. */
const Term *reversed_in_place(Terms *t, int64_t n, bool negates, const Setting *setting);

/* L(n, 2), which parts the even places from the odd ones; or backwards, its inverse. */
const Term *parted_in_place(Terms *t, int64_t n, bool backwards, const Setting *setting);

/* Steps that all work where n reals lie, on those or on n/2 complex numbers. A step may be NULL. */
const Term *one_after_the_other(Terms *t, int64_t n, const Term *const *steps, int count, bool backwards);
