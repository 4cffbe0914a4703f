/* What one run of a program asks of a machine, kernel by kernel: operations, and bytes from each level. It follows
 * from the loops and the sizes of the caches alone, for a program that runs again and again on the same arrays. */
#pragma once

#include "loops/program.h"
#include "machine/description.h"

typedef struct {
    double calls, operations, multiplications, stores; /* the operations include shuffles and multiplications */
    double bytes[LEVEL_COUNT];                         /* read from the level, or written to it */
    double fetched[LEVEL_COUNT];                       /* more, for lines that are read only to be overwritten */
    double packets[PACKET_SIZES]; /* the bytes of memory that move in short runs, by their length */
    double unannounced_bytes;     /* the bytes of memory that neither prefetch nor bypass */
    double crowded_runs;          /* from beyond L2, not prefetched, and all in the same sets of L1 */
} Demand;

typedef struct {
    LIST(Demand) kernels;
    Demand total;       /* of the operations, bytes and packets */
    double array_bytes; /* the input's and the output's: what any plan must move */
    int array_level;    /* the nearest that holds them */
    int threads;
    double barriers, balance;
} Work;

/* A local store stands in the place of the first cache, and there are no others. */
Work work_of(Context *context, const Machine *machine, const Program *program);
