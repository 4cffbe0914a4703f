/* A program with its loops distributed: a list of kernels, each in a nest of its own. The trips of every loop are
 * independent once each has its own buffers, so each pass is parallel throughout. */
#pragma once

#include "loops/program.h"
#include "machine/machine.h"

typedef struct {
    const Kernel *kernel;
    Block block; /* on scalars */
    const Node *const *loops;
    int depth;
    bool uses[MAX_STREAMS];
    int buffer[MAX_STREAMS]; /* NONE for a stream that is in none */
    int data_loads;
} Pass;

/* The passes that use a buffer. */
typedef struct {
    int first, last; /* NONE if there are none */
    bool last_writes, first_reads;
} Life;

typedef struct {
    const Program *program;
    const Target *target;
    LIST(Pass) passes;
    Life *lives; /* by buffer */
} Passes;

Passes distributed_loops(Context *context, const Target *target, const Program *program);

static inline int64_t trips_of(const Pass *pass, int loop) { return pass->loops[loop]->loop.trips; }
/* Of its loops from first up to end. */
int64_t trips_between(const Pass *pass, int first, int end);
static inline bool holds_data(const Pass *pass, int stream) {
    Memory memory = pass->kernel->streams[stream].memory;
    return pass->uses[stream] && memory != MEMORY_TABLES && memory != MEMORY_NONE;
}
