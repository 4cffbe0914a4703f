/* Runs a program for local stores on threads, and counts its transfers:
 *   whorl gen 'DFT(65536)' --type f32 --target dma --machine examples/local-store.machine --name fft -o fft.c
 *   cc -O2 -I. examples/dma/main.c fft.c whorl_dma_pthreads.c -pthread && ./a.out */
#include "whorl_dma_pthreads.h"

#include <stdio.h>

enum { LENGTH = 65536, CORES = 8, STORE_BYTES = 256 << 10, ALIGN_BYTES = 16, MOST_BYTES = 16 << 10 };

/* As fft.h has it. */
void fft(int core, void *arena, whorl_dma_address in, whorl_dma_address out);

static _Alignas(ALIGN_BYTES) float in[LENGTH][2], out[LENGTH][2];

static void on_each_core(int core, void *store, void *argument) {
    (void)argument;
    fft(core, store, WHORL_DMA_ADDRESS_OF(in), WHORL_DMA_ADDRESS_OF(out));
}

int main(void) {
    const whorl_dma_chip chip = {CORES, STORE_BYTES, ALIGN_BYTES, MOST_BYTES, .is_strict = 1};
    whorl_dma_counts counts;
    for (int i = 0; i < LENGTH; i++) in[i][0] = i % 2 ? -1.0F : 1.0F;
    if (whorl_dma_run(&chip, on_each_core, NULL, &counts)) return 1;
    printf("bin %d is %g, after %llu gets from memory\n", LENGTH / 2, (double)out[LENGTH / 2][0],
           (unsigned long long)counts.gets[0].transfers);
    return 0;
}
