/* The entries of a large table(A), such as a filter's spectrum: A is compiled in f64 and run on ones.
 * For a small one, evaluating in long double is quicker than compiling, and more accurate. */
#pragma once

#include "formula/diagonal.h"
#include "machine/machine.h"

typedef struct {
    RowSummer summer;
    Terms *terms;
    const Target *target;
} CompilingSummer;

CompilingSummer compiling_summer(Terms *t, const Target *target);
