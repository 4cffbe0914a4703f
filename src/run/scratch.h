/* The process's pool of workspaces, in classes by size. A class in use always has one block, so that execution cannot
 * fail: a caller that can get no other waits for it. A new block is untouched. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False if there is no memory. Each successful call needs a scratch_unreserve of the same size. */
bool scratch_reserve(size_t bytes);
void scratch_unreserve(size_t bytes);

/* For a size that is reserved. */
void *scratch_borrow(size_t bytes);
void scratch_return(void *block);
