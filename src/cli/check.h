/* Compares results with a formula's matrix in long double. */
#pragma once

#include "cli/command.h"

/* The same on every run, and exact in f32. */
Complex *sample_vectors(Context *context, int64_t count);

/* An equal formula that is quick to evaluate: transforms too long for their defining sums are broken down. */
const Term *reference_of(Terms *t, const Term *formula);

/* A sample, and the formula's result on it. */
typedef struct {
    const Term *formula;
    int real_bytes;
    const Complex *x, *exact;
    double rounding; /* the relative error of one */
    size_t bytes;    /* enough for either array */
    void *second;    /* in the type, if the formula has one */
} Probe;

/* For its formula and its type, with the scaling of fixed point. */
Probe probe_create(Terms *t, const Request *request);
void probe_write_input(const Probe *probe, void *in);
/* Relative, in the 2-norm. */
double probe_error(const Probe *probe, const void *out);

/* Code with more error than so many roundings is wrong. */
double roundings_allowed(const Term *formula);

/* That of a plan. */
double plan_error(Invocation *call, const whorl_plan *plan, const Term *formula);

/* Half the distance from 1 to the next number of the type. */
double unit_roundoff(whorl_type type);
