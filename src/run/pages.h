/* Memory that kernels sweep over: aligned for any vector, and on huge pages where it is large. */
#pragma once

#include <stddef.h>

/* NULL if there is none. It goes to free(). */
void *allocate_for_streaming(size_t bytes);

/* Pages that no thread has touched, so that the system places each near the first one that does. */
typedef struct {
    char *start; /* NULL if there is no memory. The page before it is for the owner's own records. */
    void *mapping;
    size_t mapped_bytes;
} FreshPages;

FreshPages fresh_pages_map(size_t bytes);
void fresh_pages_unmap(FreshPages pages);

/* The pages that so much memory lies on. */
size_t page_bytes_for(size_t bytes);
