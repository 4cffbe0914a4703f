/* The text form of formulas. Parsing what was printed gives the same term. */
#pragma once

#include "formula/term.h"

enum { MAX_FORMULA_BYTES = 64 << 20 };

/* A transform's name with no length, as the whole text, gets bare_length; 0 makes that an error. */
const Term *formula_parse(Terms *t, const char *text, int64_t bare_length);

/* Names the kernels and the shared terms, one definition to a line. */
void formula_print(Text *text, const Term *term);

/* On one line, with what is more than depth levels down left out. For people only. */
void formula_print_outline(Text *text, const Term *term, int depth);
