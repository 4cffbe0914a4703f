/* A machine as a file of `key = value` lines: the facts that plans depend on, and the rates that only predictions do.
 */
#pragma once

#include "base/text.h"
#include "machine/machine.h"

/* Where data comes from: each cache, and then memory. */
enum { LEVEL_MEMORY = CACHE_LEVELS, LEVEL_COUNT };

/* Bandwidth is known for packets of SMALLEST_PACKET_BYTES << i. */
enum { SMALLEST_PACKET_BYTES = 64, PACKET_SIZES = 7 };

/* Bandwidths are in GB/s, and count the bytes read and those written. 0 stands for a rate that is not known. */
typedef struct {
    double clock_ghz, peak_gflops; /* one core's FMAs, in f64 */
    double one_core[LEVEL_COUNT], all_cores[LEVEL_COUNT];
    double packets[PACKET_SIZES]; /* one core's, from and to memory */
    double core_to_core_ns;
} Rates;

/* Between the nodes of a cluster, each of which is the described machine. */
typedef struct {
    int node_ranks;
    double latency_us, link_gbs; /* of one message, and from one node */
    double bisection_gbs;        /* from one half of the nodes to the other; 0 for as much as their links */
} NetworkRates;

/* What a local store's DMA can do. */
typedef struct {
    int align_bytes; /* divides both addresses of a transfer, and its size */
    int most_bytes;  /* in one transfer */
} DmaLimits;

typedef struct {
    Machine machine;
    Rates rates;
    NetworkRates network;
    DmaLimits dma;
} Description;

/* Keys that are left out get defaults that do not depend on the host. Errors name the source and the line. */
Description description_parse(Context *context, const char *source, const char *text);

/* Leaves out the rates that are not known. */
void description_print(Text *text, const Description *description);
