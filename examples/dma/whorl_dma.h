/* All that a program of whorl gen --target dma asks of a chip. Define these functions, or replace them with macros.
 * This file is yours, under no licence terms. */
#ifndef WHORL_DMA_H_INCLUDED
#define WHORL_DMA_H_INCLUDED

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The far end of a transfer is a peer and an address. The peer is a core, which may be the caller, and the address then
 * counts bytes from the start of that core's arena. Or it is WHORL_DMA_MEMORY, with an address in main memory. */
typedef uint64_t whorl_dma_address;
enum { WHORL_DMA_MEMORY = -1, WHORL_DMA_TAGS = 4 };

/* Tables are constants in main memory, which only transfers read. The first ends the declaration of each. */
#define WHORL_DMA_TABLE __attribute__((aligned(128)))
#define WHORL_DMA_ADDRESS_OF(pointer) ((whorl_dma_address)(uintptr_t)(pointer))

/* These start a transfer, and may block while a queue is full. Both addresses and the size are multiples of the
 * machine's dma_align_bytes, and the size is at most its dma_most_bytes. Transfers may complete in any order, but
 * none may begin before the core's earlier loads and stores are done. */
void whorl_dma_get(void *local, int peer, whorl_dma_address from, size_t bytes, int tag);
void whorl_dma_put(const void *local, int peer, whorl_dma_address to, size_t bytes, int tag);

/* Returns when all of this core's transfers with that tag have arrived. Until then, the program touches neither end.
 * It does so through plain pointers, so this and the barrier must be fences, for the compiler as for the processor. */
void whorl_dma_wait(int tag);

/* Returns when all cores have called it. Each then sees what the others have stored and put. No transfer is in flight.
 */
void whorl_dma_barrier(void);

#ifdef __cplusplus
}
#endif

#endif
