/* What a script makes cores do, counted by the walk that its printed program runs. */
#pragma once

#include "gen/dma/plan.h"

typedef struct {
    int64_t transfers, bytes;
} Moved;

typedef struct {
    Moved moved[2][2];     /* gets and puts; with main memory and with stores */
    int64_t barriers;      /* of one core */
    int64_t *panels;       /* for each trip */
    uint64_t address_bits; /* those of all addresses and sizes together, which show their alignment */
} Tally;

/* Of the first so many cores. Core 0 has the largest share of each trip. */
Tally tally_of(Context *context, const dma_script *script, int64_t cores);
