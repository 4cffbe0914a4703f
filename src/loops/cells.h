/* Where each of a kernel's slots is in memory. With a map, slots whose addresses move alike from trip to trip share an
 * index, so that their distances are constants and neighbours can still move as one vector. */
#pragma once

#include "loops/table.h"

/* A fold's far side, which moves against the loops. */
enum { MIRRORED_PATH = -1 };

/* One real number in memory. */
typedef struct {
    int path;            /* which of the locator's; path 0 stands still */
    int64_t address;     /* in reals, beside the path's index */
    const bool *present; /* for each record; the locator's always, or NULL if it never is */
} Cell;

typedef struct {
    Reader reader;
    LIST(int64_t *) paths; /* an index for each record */
    const bool *always;
    bool has_mirror;
    Cell *cells; /* by slot */
} Locator;

Locator locator_create(Context *context, const Nest *nest, const Track *data, const Block *shape);
