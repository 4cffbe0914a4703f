/* A tour in panels: its script, the serial pipeline's pass for each trip, and the place of everything in the arena. */
#pragma once

#include "gen/c/unit.h"
#include "gen/dma/tours.h"
#include "plan/pipeline.h"

typedef struct {
    int64_t width; /* of a tile */
    Request request;
    const Program *program;
    StoredTable *stored;
} DmaPass;

typedef struct {
    const Tour *tour;
    dma_script script;
    dma_trip *trips; /* the script's; they point at no tables' data and no functions */
    DmaPass *passes;
    int64_t arena_bytes;
} DmaPlan;

/* The quickest by an estimate from the machine's facts. Fails if no tour fits the store and keeps the alignment. */
DmaPlan dma_plan_for(const DmaJob *job);

/* The rest is between the files of this folder. */

/* With panels of about so many bytes, or the least that the tour allows. Nothing is compiled or placed yet. */
DmaPlan cut_into_panels(const DmaJob *job, const Tour *tour, int64_t panel_bytes);

/* Sets the offsets and the arena's size. Passes that have no program yet take no room. */
void lay_out_arena(const DmaJob *job, DmaPlan *plan, int slots);

static inline int64_t side_bytes(const dma_side *side) {
    int64_t bytes = side->array.element_bytes;
    for (int i = 0; i < DMA_AXES; i++) bytes *= side->count[i];
    return bytes;
}
