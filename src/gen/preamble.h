/* What generated files have around their code. */
#pragma once

#include "gen/c/statements.h"
#include "loops/program.h"

/* What the macros of a function of that name start with. */
const char *macro_prefix(Context *context, const char *name);

/* The comment that each file starts with: the formula, and then the given lines. */
Text opening_comment(Context *context, const Term *formula, const char *lines);
/* The header around some declarations. */
Text header_with(Context *context, const Text *comment, const char *name, const char *declarations);
/* "Operations: …", for one run. */
const char *operations_line(Context *context, const Node *first, Style style);
