/* Work over rates: the times that a program cannot beat, and the one that it is likely to take. */
#pragma once

#include "cli/model/work.h"

/* In seconds. */
typedef struct {
    double arithmetic, traffic[LEVEL_COUNT];
    int slowest_level;
    double bound;      /* the longest of those */
    double compulsory; /* the traffic bound of any plan */
    double seconds;
} Prediction;

/* It reads only the rates of the levels and packets that the work uses. */
Prediction predict(const Work *work, const Machine *machine, const Rates *rates);

/* One core's, per second. */
double peak_flops(const Rates *rates, int real_bytes);

const char *level_name(const Machine *machine, int level);

/* "arithmetic", or the level that binds. */
const char *binding_name(const Prediction *prediction, const Machine *machine);
