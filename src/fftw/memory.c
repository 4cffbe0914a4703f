#include "layer.h"

#include <stdlib.h>

enum { ALIGNMENT_CLASS = 16 };

void *FFTW(malloc)(size_t bytes) {
    void *memory = NULL;
    return posix_memalign(&memory, ALLOCATION_ALIGNMENT, bytes) == 0 ? memory : NULL;
}

Real *FFTW(alloc_real)(size_t n) { return n > SIZE_MAX / sizeof(Real) ? NULL : FFTW(malloc)(n * sizeof(Real)); }

Complex *FFTW(alloc_complex)(size_t n) {
    return n > SIZE_MAX / sizeof(Complex) ? NULL : FFTW(malloc)(n * sizeof(Complex));
}

void FFTW(free)(void *memory) { free(memory); }

int FFTW(alignment_of)(Real *array) { return (int)((uintptr_t)array % ALIGNMENT_CLASS); }
