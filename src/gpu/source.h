/* A schedule as CUDA or OpenCL C. The two differ only in a few lines at the top. */
#pragma once

#include "gpu/launches.h"
#include "gpu/tables.h"
#include "whorl_gpu.h"

/* A kernel NAME_launchK(in, out, second, workspace, tables) for each launch, from K = 1. Each array is aligned as a
 * complex number is. */
void print_device_source(Text *text, whorl_gpu_api api, const char *name, const Schedule *schedule,
                         const DeviceTables *tables);

/* The rest is between source.c, which has the threads' indices, and transfers.c. */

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
