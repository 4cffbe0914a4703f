/* Moves a panel between memory and a file, on a thread of its own. */
#pragma once

#include "cli/out_of_core/trip.h"

#include <pthread.h>

/* Where an array's numbers lie, and their type. */
typedef struct {
    const char *path;
    int descriptor;
    int64_t offset;
    NpyHeader numbers;
} Store;

typedef struct {
    const Trip *trip;
    int side; /* IN reads and OUT writes */
    const Store *store;
    Packets packets;
    char *memory;
    pthread_t thread;
    bool is_running;
    int error;
} Transfer;

void transfer_start(Transfer *transfer, const Panel *panel, char *memory);
/* Does nothing if none was started. */
void transfer_wait(Transfer *transfer);
/* The same, and fails if the transfer did. */
void transfer_finish(Context *context, Transfer *transfer);
