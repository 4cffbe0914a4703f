/* What the parts of lowering share: lower.c has the cases, products.c the buffers, repetitions.c the loops, and
 * operands.c the second array and the state. */
#pragma once

#include "loops/port.h"
#include "loops/stages.h"
#include "machine/machine.h"

typedef struct {
    int64_t scratch_bytes, shared_bytes;
} BuffersInUse;

/* The second array, as the terms being lowered see it. */
typedef struct {
    Port port;
    int depth;     /* of the loops that its view knows */
    Map diagonals; /* from each second(A) to the Port of its entries */
} Scope;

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
    Scope scope;
} Lowering;

/* A term's surroundings. If its ports share memory, the trips of the enclosing loops touch disjoint parts of it. */
typedef struct {
    Nest nest;
    Port from, to;
    Port between; /* of two joined terms: the diagonals there, after a track for data that lies nowhere. Under each(n):
                     the second array */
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
/* second · first, with the diagonals between. As far as the two mirror each other, their loops and kernels are one. */
void lower_joined(Lowering *l, const Term *first, const Term *second, const Site *site);
void lower_joined_products(Lowering *l, const Term *first, const Term *second, const Site *site);
void lower_joined_loops(Lowering *l, Repeated first, Repeated second, const Site *site);
/* The same through a buffer. */
void lower_one_after_the_other(Lowering *l, const Term *first, const Term *second, const Site *site);

/* Where a term's result is, once it has been computed or, if it only moves, is viewed. It lasts as a buffer does. */
Port lower_to_port(Lowering *l, const Term *term, const Nest *nest, Port from);

/* With that second array, whose diagonals are computed first. */
void lower_in_scope(Lowering *l, const Term *term, const Site *site, Port second);
Port second_array(Lowering *l, const Nest *nest);
void lower_with(Lowering *l, const Term *with, const Site *site);
void lower_past(Lowering *l, const Term *past, const Site *site);
void lower_gemm(Lowering *l, const Term *gemm, const Site *site);

/* For a term that could overwrite its own input too early. */
void lower_through_buffer(Lowering *l, const Term *term, const Site *site);
