#include "layer.h"

#include <stdlib.h>

enum { ALIGNMENT_CLASS = 16 };

WHORL_API void *FFTW(malloc)(size_t bytes) {
    void *memory = NULL;
    return posix_memalign(&memory, ALLOCATION_ALIGNMENT, bytes) == 0 ? memory : NULL;
}

WHORL_API Real *FFTW(alloc_real)(size_t n) {
    return n > SIZE_MAX / sizeof(Real) ? NULL : FFTW(malloc)(n * sizeof(Real));
}

WHORL_API Complex *FFTW(alloc_complex)(size_t n) {
    return n > SIZE_MAX / sizeof(Complex) ? NULL : FFTW(malloc)(n * sizeof(Complex));
}

WHORL_API void FFTW(free)(void *memory) { free(memory); }

WHORL_API int FFTW(alignment_of)(Real *array) { return (int)((uintptr_t)array % ALIGNMENT_CLASS); }
