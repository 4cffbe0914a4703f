/* A chip for whorl_dma.h that is made of threads. This file is yours, under no licence terms. */
#ifndef WHORL_DMA_PTHREADS_H_INCLUDED
#define WHORL_DMA_PTHREADS_H_INCLUDED

#include "whorl_dma.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A strict chip aborts with a message when a program breaks a limit or a rule of whorl_dma.h. It also delays each
 * transfer until its wait, and runs one core at a time between barriers, so that a missing one shows. */
typedef struct {
    int cores;
    size_t store_bytes, align_bytes, most_bytes;
    int is_strict;
} whorl_dma_chip;

typedef struct {
    uint64_t transfers, bytes;
} whorl_dma_count;

/* Of all cores together. */
typedef struct {
    whorl_dma_count gets[2], puts[2]; /* with main memory, and with stores */
    uint64_t barriers;
} whorl_dma_counts;

/* Calls the program on each core, with a store that is aligned for any arena. Returns 0, or -1 if there are no threads
 * or no memory for that. The counts may be NULL. */
int whorl_dma_run(const whorl_dma_chip *chip, void (*program)(int core, void *store, void *argument), void *argument,
                  whorl_dma_counts *counts);

#ifdef __cplusplus
}
#endif

#endif
