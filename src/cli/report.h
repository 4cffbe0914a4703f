/* What the reports of bench and model have in common. */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"

typedef struct {
    char bytes[24];
} Quantity;

/* To three digits, with a unit. */
Quantity time_text(double seconds);
Quantity bytes_text(double bytes);

void print_heading(Context *context, const Term *rewritten, const Target *target);

/* The customary 5·n·log2(n) for each complex transform in the formula, and half that for a real one. */
double nominal_flops(const Term *term);
