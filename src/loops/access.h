/* A kernel's loads and stores. Whatever the view, the elements that lie side by side in memory move as one piece,
 * and shuffles take them between the pieces and the vectors. Transposes and reversals are cases of that. */
#pragma once

#include "loops/table.h"
#include "machine/machine.h"

/* A table, and the stream that the kernel reads it through from its first field on. */
typedef struct {
    Table *table;
    int stream;
} Reader;

typedef struct {
    Builder *builder;
    const Machine *machine;
    Kernel *kernel;
    const View *view;
    int stream;
    Reader map;
} Side;

/* Adds a field, and returns the load of the whole of it. */
Access reader_field(Context *context, Kernel *kernel, Reader *reader, const Field *field);

void side_load(Side *side, const Slots *slots, Value *values, int count);
void side_store(Side *side, const Slots *slots, const Value *values, int count);

/* Whether any of the slots is ever in memory. */
bool side_has_any(const Side *side, const Slots *slots);
