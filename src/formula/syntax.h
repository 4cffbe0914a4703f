/* The text form of formulas. Parsing what was printed gives the same term. */
#pragma once

#include "formula/term.h"

enum { MAX_FORMULA_BYTES = 64 << 20 };

const Term *formula_parse(Terms *t, const char *text);

/* Other formulas in the scope of that text's definitions, whose own formula may then be left out: NULL is returned. */
const Term *formula_parse_with(Terms *t, const char *text, const char *const *others, int count, const Term **terms);

/* Names the kernels and the shared terms, one definition to a line. */
void formula_print(Text *text, const Term *term);

/* On one line, with what is more than depth levels down left out. For people only. */
void formula_print_outline(Text *text, const Term *term, int depth);
