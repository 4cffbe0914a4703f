/* The constants of all kernels, each once, and vectors as the 32-bit words that machines shuffle and mask. */
#pragma once

#include "kernel/block.h"
#include "machine/machine.h"

enum { MAX_WORDS = MAX_VECTOR_BYTES / 4 };

typedef struct {
    int32_t word[MAX_WORDS];
} Words;

typedef struct {
    LIST(Words) entries;
    Map known;
} Pool;

/* Adds the entry unless it is there. */
int pool_index(Context *context, Pool *pool, const Words *words);

Words constant_words(const Block *block, const double *lanes);
Words pattern_words(const Block *block, const int *pattern);
