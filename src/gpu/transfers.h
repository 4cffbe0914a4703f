/* What one task of a pass does, once source.c has printed its indices. */
#pragma once

#include "gpu/passes.h"
#include "gpu/tables.h"

typedef struct {
    Text *text;
    const DeviceTables *tables;
    const Pass *pass;
    const char *memory[MAX_STREAMS]; /* each stream is at memory + its variable s0, s1, ... */
    bool is_shared[MAX_STREAMS], is_even[MAX_STREAMS];
} Transfers;

/* They move between memory and a thread's arrays: x for data, w for factors, y for results. */
typedef enum { DATA_LOADS, FACTOR_LOADS, RESULT_STORES, TRANSFER_SORTS } TransferSort;

/* The length of that array. */
int transfer_count(const Pass *pass, TransferSort sort);
void print_transfers(const Transfers *t, TransferSort sort, int indent);
/* From x and w to y. */
void print_arithmetic(const Transfers *t, int indent);
