/* A problem's axes, each with its formula and its place in both arrays. */
#pragma once

#include "formula/term.h"
#include "loops/layout.h"
#include "machine/machine.h"
#include "plan/problem.h"

enum { IN, OUT, NO_AXIS = -1 };

typedef struct {
    const Term *formula;
    const Term *padding; /* from the formula's result to the output */
    whorl_kind kind;
    Axis sides[2];
    int number; /* for a caller that must find it again after the steps are put in order */
} Step;

typedef struct {
    Terms *terms;
    Step *steps;
    int count;
    bool is_real[2];
} Steps;

/* In the caller's order, with the default strides filled in. */
Steps steps_of(Terms *t, const Problem *problem, const Target *target);

/* The RDFT's or IRDFT's, or NO_AXIS. */
int halved_axis(const Steps *s);

/* Puts the steps in the order that the formula has them in, and returns that. */
const Term *steps_compose(Steps *s, const Target *target, long double scale);
