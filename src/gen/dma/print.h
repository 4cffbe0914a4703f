/* A plan for local stores as one C file that all cores run, on the calls of whorl_dma.h. */
#pragma once

#include "gen/dma/plan.h"
#include "gen/standalone.h"

Generated generate_dma(const DmaJob *job, const DmaPlan *plan, const Wishes *wishes);

/* Its spread, its arena, and a line for each trip. */
const char *dma_summary(const DmaJob *job, const DmaPlan *plan);
