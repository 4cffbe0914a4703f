#include "run/pages.h"

#include "machine/machine.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

void *allocate_for_streaming(size_t bytes) {
    bool is_large = bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE_BYTES : MAX_VECTOR_BYTES, bytes ? bytes : 1) != 0) return NULL;
    if (is_large) madvise(memory, bytes, MADV_HUGEPAGE); /* only advice: a refusal changes nothing */
    return memory;
}
