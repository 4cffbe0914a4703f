/* Matrices as vectors, and the orders that they are stored in. */
#pragma once

#include "formula/term.h"

/* From row-major order to block-recursive: so many times, the four quarters follow each other. 2^levels divides both
 * sizes. */
const Term *to_blocks(Terms *t, int64_t rows, int64_t columns, int levels);

typedef enum { STORAGE_ROWS, STORAGE_COLUMNS, STORAGE_BLOCKS, STORAGE_COUNT } Storage;

/* A MatMul with all three matrices stored that way. */
const Term *stored_as(Terms *t, const Term *plain, Storage storage, int64_t levels);
