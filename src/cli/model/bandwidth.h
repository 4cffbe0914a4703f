/* Times loops that only load and store, written by the same emitter as the transforms. */
#pragma once

#include "machine/description.h"

typedef struct {
    Context *context;
    const Machine *host;
    char *memory;
    int64_t bytes;
} Sweeper;

/* With an array, freed with the context, that is large enough for that many threads in the caches, or beyond them. */
Sweeper sweeper_create(Context *context, const Machine *host, int threads, bool reaches_memory);

/* Bytes read and written per second by all the threads, on data that lies in that level. */
double measure_bandwidth(const Sweeper *sweeper, int level, int threads);

/* The same from and to memory, in runs of that many bytes, with prefetches and stores past the caches. */
double measure_packets(const Sweeper *sweeper, int packet_bytes, int threads);
