/* The ways to cut a job's formula into sweeps, each of which applies one term along one digit of the index. */
#pragma once

#include "gen/dma/job.h"
#include "gen/templates/dma/script.h"

typedef struct {
    int64_t size, stride[2]; /* in the elements of what is read, and of what is written */
} SweepDigit;

typedef struct {
    const Term *term;
    int64_t along[2];             /* the strides of its digit */
    SweepDigit digits[DMA_LOOPS]; /* the others; a panel has a tile of the first */
    int count;
    int64_t done;     /* for a later trip of Cooley-Tukey, the length that is transformed already; otherwise 0 */
    int twiddle_loop; /* the digit that has that length */
    bool is_real[2];
} Sweep;

typedef struct {
    LIST(Sweep) sweeps;
    DmaSpread spread;
    int64_t rounds;
    bool through_stores; /* between two sweeps the data is there, and not in the output */
    bool packs;
    bool follows_ends;  /* an end's blocks decide which core has which panel, where that saves their transfers */
    int64_t lengths[2]; /* of the two ends in one round */
    int64_t blocks[2];  /* of those that are in the stores */
} Tour;

typedef LIST(Tour) Tours;

/* Those that do what the job asks, whether they fit or not. Fails if there are none. */
Tours tours_for(const DmaJob *job);

/* Whether on that side a panel is whole rows, and not some columns. */
static inline bool has_rows(const Sweep *sweep, int side) { return sweep->along[side] == 1; }
static inline int64_t sweep_length(const Sweep *sweep, int side) {
    return side ? sweep->term->rows : sweep->term->columns;
}
/* Of a later trip's twiddles. */
static inline int64_t twiddle_order(const Sweep *sweep) {
    return (sweep->term->kind == TERM_DFT ? 1 : -1) * sweep->term->rows * sweep->done;
}
