/* The textbook FFTs, each for any list of radices. The planner has no use for them, but whorl search compares them. */
#pragma once

#include "rules/dft.h"

/* The first eight go stage by stage, and each of those in frequency is the transpose of the one before it. */
enum { ITERATIVE_FAMILIES = 8, FAMILY_COUNT = 10 };

/* In that order, and then NULL. A rule's choice is a radix, which it uses as often as it can. */
extern const Rule *const family_rules[];

/* The DFT from terms for the DFTs of its radices. The first is the one that decimation in time applies last. */
const Term *family_formula(Terms *t, int family, const Term *dft, const Term *const *radices, int count);
