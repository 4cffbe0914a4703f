/* Ways through a space. */
#pragma once

#include "cli/search/space.h"

typedef struct Judge Judge;
struct Judge {
    /* In seconds; infinite for one that is wrong. It is asked once for each. */
    double (*time)(Judge *self, const Proposal *proposal);
    bool (*is_out_of_time)(Judge *self);
};

/* Starts with the space's first proposal. False if time ran out before it was done. */
bool explore_space(Context *context, Space *space, Strategy strategy, int seed, Judge *judge);
