/* A formula in legs. Within one, no rank needs anything of another; between two is an exchange. */
#pragma once

#include "dist/operations.h"

typedef struct {
    Placement entry, exit;
    Operations operations;
    bool is_real[2]; /* at its entry, and at its exit */
} Leg;

typedef struct {
    LIST(Leg) legs;
    whorl_exchange exchange;
    int chunks;
    double seconds; /* predicted */
} Course;

/* The dimensions of a grid of ranks. Only their ranks and rank strides count. */
typedef LIST(Spread) Grid;

/* How to choose the distributions that the formula leaves open. */
typedef struct {
    Grid grid;
    bool spreads; /* exchanges also where that is only to employ more ranks */
    bool adopts;  /* takes the next given distribution early where it can, even if that employs fewer */
} Habits;

/* The input lies as `in` says, or if it is free, in any way that has those digits. */
Course course_of(Context *context, Operations operations, Placement in, bool in_is_free, bool is_real, Habits habits);

/* It gives this course again. */
const Term *course_term(Terms *t, const Course *course);
