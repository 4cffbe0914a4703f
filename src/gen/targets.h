/* The targets that C is printed for, and the machines that they stand for. */
#pragma once

#include "gen/c/dialect.h"

/* Plain C first; NULL after the last. */
extern const Dialect *const dialects[];

/* In that order, and then NULL. */
const char *const *target_names(Context *context);

/* The same target's for fixed point. Fails if it has none. */
const Dialect *fixed_point_dialect(Context *context, const Dialect *dialect);

/* The described machine, or else this one, with the target's vectors. */
Target target_for(const Dialect *dialect, const Machine *described, int real_bytes);
