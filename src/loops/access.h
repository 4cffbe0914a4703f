/* A kernel's loads and stores. Whatever the view, the numbers that lie close together in memory move as one piece,
 * and shuffles take them between the pieces and the vectors. Transposes, reversals and interleaving are cases of that.
 */
#pragma once

#include "loops/cells.h"
#include "machine/machine.h"

typedef struct {
    Builder *builder;
    const Machine *machine;
    Kernel *kernel;
    int stream, mirror_stream; /* the latter is the index for the mirrored path */
    Locator locator;
} Side;

void side_load(Side *side, const Slots *slots, Value *values, int count);
void side_store(Side *side, const Slots *slots, const Value *values, int count);
/* The load of the one real that all the slots have, or NONE if they have not. */
int side_broadcast(Side *side, const Slots *slots);
