/* Where a kernel's numbers are while it is built: in memory, or in some lane of some vector. Nothing moves until they
 * are assembled into the vectors that arithmetic needs. */
#pragma once

#include "kernel/unroll.h"

/* What each lane of a vector stands for. Part p (real 0, imaginary 1) of input or output e of instance k is slot
 * 2·(e·instances + k) + p. NONE if the lane is unused. */
typedef struct {
    int slot[MAX_LANES];
} Slots;

/* The kernel's two ends in memory. Each call gets many vectors, so that they can share loads, stores and shuffles. */
typedef struct Ends Ends;
struct Ends {
    void (*gather)(Ends *self, const Slots *slots, Value *values, int count);
    void (*scatter)(Ends *self, const Slots *slots, const Value *values, int count);
    /* Between two joined bodies. The slots are the first one's outputs. */
    void (*scale)(Ends *self, const Slots *slots, Value *values, int count);
};

enum { IN_MEMORY = -1, ALWAYS_ZERO = -2 };

/* One real number. */
typedef struct {
    int vector;   /* an index into the loom's vectors, IN_MEMORY or ALWAYS_ZERO */
    int position; /* its lane, or its slot */
    double scale; /* still to be applied */
} Strand;

/* One complex number. */
typedef struct {
    Strand part[2];
    const Complex *factor; /* still to be applied, after the scales; NULL for 1 */
} Spot;

typedef struct {
    Unroller unroller;
    Ends *ends;
    LIST(Value) vectors;
} Loom;

#define NEW_IN_KERNEL(loom, Type, count) ((Type *)unroll_allocate(&(loom)->unroller, count, sizeof(Type)))

/* The numbers of one Element; NULL where a place is unused. */
typedef struct {
    const Spot *spot[MAX_LANES];
} Group;

static inline int group_size(const Loom *loom, bool planar) {
    return loom->unroller.builder->block.lanes / (planar ? 1 : 2);
}

/* With everything that was pending applied. */
Element *loom_assemble(Loom *loom, const Group *groups, int count, bool planar);

/* Adds the element's vectors, and returns what loom_spot needs. */
int loom_add(Loom *loom, Element element, bool planar);
Spot loom_spot(int added, int place, bool planar);

/* Applies the pending complex factors, so that the parts can go their own ways. */
void loom_settle(Loom *loom, Spot *spots, int64_t count);

/* Scatters the results, one row for each instance. */
void loom_finish(Loom *loom, Spot *results, int64_t rows, int instances);

/* Has the ends scale them instead, and leaves them in the vectors that come of that. */
void loom_scale_between(Loom *loom, Spot *results, int64_t rows, int instances);
