/* Memory that kernels sweep over: aligned for any vector, and on huge pages where it is large. */
#pragma once

#include <stddef.h>

/* NULL if there is none. It goes to free(). */
void *allocate_for_streaming(size_t bytes);
