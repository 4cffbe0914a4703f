/* Solutions that are known before the search starts: wisdom, and the kernels of a catalogue. */
#pragma once

#include "rules/rule.h"

/* A list of formulas, each with a finished one that equals it. */
struct Recollection {
    const Term *problem, *solution;
    const Recollection *next;
};

/* The rule that a known solution is put down to, with the solution; NULL if there is none. */
const Rule *recall(Terms *t, const Term *term, const Setting *setting, const Term **solution);
