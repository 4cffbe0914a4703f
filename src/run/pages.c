#include "run/pages.h"

#include "machine/machine.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

static size_t alignment_for(size_t bytes, size_t least) { return bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : least; }

/* Only advice: a refusal changes nothing. */
static void *advised(void *memory, size_t bytes) {
    if (bytes >= HUGE_PAGE_BYTES) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

size_t page_bytes_for(size_t bytes) { return alignment_for(bytes, (size_t)sysconf(_SC_PAGESIZE)); }

void *allocate_for_streaming(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, alignment_for(bytes, MAX_VECTOR_BYTES), bytes ? bytes : 1) != 0) return NULL;
    return advised(memory, bytes);
}

FreshPages fresh_pages_map(size_t bytes) {
    size_t alignment = page_bytes_for(bytes), mapped_bytes = alignment + bytes;
    char *mapping = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return (FreshPages){0};
    return (FreshPages){advised(mapping + (alignment - (uintptr_t)mapping % alignment), bytes), mapping, mapped_bytes};
}

void fresh_pages_unmap(FreshPages pages) { munmap(pages.mapping, pages.mapped_bytes); }
