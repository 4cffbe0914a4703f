/* The names of terms, for the parser, the printer and error messages. */
#pragma once

#include "formula/term.h"

typedef struct {
    const char *name;     /* NULL for the infix operators */
    const char *synopsis; /* how to write it */
    int required, total;  /* of an atom's integers; the rest have defaults */
    unsigned traits;
} Spelling;

const Spelling *spelling_of(TermKind kind);

/* The value of an atom's optional integer, given those before it. */
int64_t default_parameter(TermKind kind, const int64_t *param, int index);

/* How many of an atom's integers are needed to name it. */
int integers_written(const Term *atom);
