/* What a user asks of cores that compute from local stores. */
#pragma once

#include "formula/term.h"
#include "machine/description.h"

/* All cores work on a transform; each has whole ones; or they take a batch in turn and exchange between their stores.
 */
typedef enum { SPREAD_ANY, SPREAD_ACROSS, SPREAD_EACH, SPREAD_STREAM } DmaSpread;

/* Between cores: a transfer for each run of a row, or one for each panel and partner. */
typedef enum { TRANSFERS_ANY, TRANSFERS_DIRECT, TRANSFERS_PACKED } DmaTransfers;

typedef struct {
    bool in_stores;
    int64_t block; /* of elements, or with SPREAD_EACH of transforms; 0 for one block on each core */
} DmaEnd;

typedef struct {
    Terms *terms;
    const Term *formula;
    Target target;
    DmaLimits limits;
    int64_t cores, room; /* the most bytes in an arena */
    DmaSpread spread;
    DmaTransfers transfers;
    DmaEnd ends[2];
} DmaJob;

static inline int64_t dma_element_bytes(const DmaJob *job, bool is_real) {
    return is_real ? job->target.real_bytes : element_bytes(&job->target);
}

/* Of the arena, and of everything in it. */
static inline int64_t arena_alignment(const DmaJob *job) {
    return job->limits.align_bytes > MAX_VECTOR_BYTES ? job->limits.align_bytes : MAX_VECTOR_BYTES;
}
