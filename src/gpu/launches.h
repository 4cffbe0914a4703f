/* Passes in launches. A launch is a run of passes with the same outer loops, whose trips are its copies. A block takes
 * a tile of copies, and keeps their buffers in shared memory; its threads take the trips of each pass's other loops. */
#pragma once

#include "gpu/passes.h"

enum { WARP = 32, SECTOR_BYTES = 32 };

typedef struct {
    int first, end;   /* its passes */
    int depth;        /* of the outer loops */
    const int *order; /* those, from the one that neighbouring copies differ in */
    int64_t copies, tile;
    int threads;
    int64_t shared_bytes;
} Launch;

static inline int64_t blocks_of(const Launch *launch) { return (launch->copies + launch->tile - 1) / launch->tile; }

/* Where a buffer's copies lie, in reals. */
typedef struct {
    bool is_shared;
    int64_t start, size;
    int64_t *steps, tile_step; /* for each loop around it */
} Storage;

typedef struct {
    Passes all;
    LIST(Launch) launches;
    Storage *storage; /* by buffer */
    bool *waits;      /* by pass: it writes over what it reads, so all threads load before any stores */
    int64_t workspace_bytes;
    int64_t span; /* the most reals between the ends of an array or the workspace; set by the caller */
} Schedule;

Schedule schedule_launches(Context *context, const Target *target, const Program *program);

/* In reals: how a stream of data moves with one of its pass's loops, or with TILE, from copy to copy. */
enum { TILE = -1 };
int64_t step_of(const Schedule *s, const Launch *launch, const Pass *pass, int stream, int loop);
bool is_in_shared_memory(const Schedule *s, const Pass *pass, int stream);

/* The pass's own loops and TILE, from the one that neighbouring threads differ in. */
const int *thread_order(Context *context, const Schedule *s, const Launch *launch, const Pass *pass);
static inline int64_t tasks_of(const Launch *launch, const Pass *pass) {
    return launch->tile * trips_between(pass, launch->depth, pass->depth);
}
