/* What the parts of lowering share: lower.c has the cases, products.c the buffers, and repetitions.c the loops. */
#pragma once

#include "loops/port.h"
#include "loops/stages.h"
#include "machine/machine.h"

typedef struct {
    int64_t scratch_bytes, shared_bytes;
} BuffersInUse;

typedef struct {
    Terms *terms;
    Context *context;
    const Target *target;
    const RowSummer *summer;
    Program program;
    Node **tail; /* where the next node goes */
    BuffersInUse used;
    int64_t ops;
    Map diagonals;
} Lowering;

/* A term's surroundings. If its ports share memory, the trips of the enclosing loops touch disjoint parts of it. */
typedef struct {
    Nest nest;
    Port from, to;
    Port between; /* in fused loops: the diagonals there, after a track for data that lies nowhere */
} Site;

Node *append_node(Lowering *l, Node node);
void append_kernel(Lowering *l, Kernel *kernel);
bool is_same_place(const Site *site);
/* It lasts until l->used is put back. */
Port new_buffer(Lowering *l, const Nest *nest, Shape shape);

void lower(Lowering *l, const Term *term, const Site *site);
void lower_copy(Lowering *l, const Site *site);
/* False if it is left to the interpreter. */
bool lower_to_codelets(Lowering *l, const Term *body, const Site *site);
void lower_import(Lowering *l, const Term *import, const Site *site);
void lower_product(Lowering *l, const Term *term, const Site *site);
void lower_repeated(Lowering *l, Repeated repeated, const Site *site);
/* Both loops as one. */
void lower_fused(Lowering *l, Repeated first, Repeated second, const Site *site);

/* One trip of that: through a buffer, and the diagonals between. */
void lower_one_after_the_other(Lowering *l, const Term *first, const Term *second, const Site *site);

/* For a term that could overwrite its own input too early. */
void lower_through_buffer(Lowering *l, const Term *term, const Site *site);
