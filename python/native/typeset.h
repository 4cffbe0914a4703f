/* A formula in LaTeX, for a notebook. Of a long one, only the start is shown. */
#pragma once

#include "formula/term.h"

const char *typeset(Context *context, const Term *formula);
