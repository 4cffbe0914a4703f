/* The cost model: a term's running time from its structure and the machine's description. Nothing is timed. */
#pragma once

#include "rules/rule.h"

typedef struct {
    double cycles;
    double instructions; /* of code, however often they run */
    double table_bytes, buffer_bytes;
    double planning_bytes; /* for maps, which the plan does not keep */
} Cost;

/* Of a term with no transform left in it. parts has its children's costs, unless it is a move. */
Cost cost_of(const Term *term, const Setting *setting, const Cost *parts);

/* The most threads that each get enough work to outweigh handing it over. */
int64_t threads_that_pay(const Term *term, Cost cost);
