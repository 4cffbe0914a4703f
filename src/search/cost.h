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

/* Its cycles, with a share of a long wait for planning, and far more where it exceeds the memory limit. */
double cost_to_compare(Cost cost, const Setting *setting);

/* What writing its tables and maps takes, roughly. */
double lowering_seconds(Cost cost);
