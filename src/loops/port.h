/* One end of a term: where its data lies, and the diagonals that wait to be applied there.
 * A diagonal is a view of its entries, so whatever relabels the data's digits relabels its own alike. */
#pragma once

#include "formula/diagonal.h"
#include "loops/program.h"
#include "loops/view.h"

typedef struct Multiplier Multiplier;

typedef struct Port Port;

typedef struct {
    View view;
    const Diagonal *diagonal; /* NULL for the data, whose addresses count reals */
    const Multiplier
        *multiplier;     /* for factors that only run time knows; the diagonal then only says if they are real */
    const Port *operand; /* likewise for factors that lie in a buffer; the view then counts its reals */
} Track;

static inline bool track_is_complex(const Track *track) {
    return track->diagonal && !term_is(track->diagonal->term, KEEPS_REAL);
}

struct Port {
    Memory memory;
    int64_t buffer; /* the byte offset of the buffer, which tells buffers apart */
    Track *tracks;  /* the data first */
    int count;
    bool is_far, bypasses; /* as the prefetch and bypass tags say */
    bool expendable;       /* nothing else reads the data, so it may be overwritten */
};

static inline const View *port_data(const Port *port) { return &port->tracks[0].view; }
static inline bool ports_share_memory(const Port *a, const Port *b) {
    return a->memory == b->memory && a->buffer == b->buffer;
}

Port port_create(Context *context, Memory memory, int64_t buffer, View data);
/* With tracks of its own, which the caller may change. */
Port port_copy(Context *context, Port port);

/* Whether it has a complex diagonal. */
bool port_mixes_parts(const Port *port);
/* Whether only real numbers pass through it. */
bool port_is_real(const Port *port);

/* Whether a move can join the port: forwards, behind what a gather already does; backwards, before a scatter.
 * A gather with no diagonals yet takes any move. */
bool port_accepts(const Port *port, const Term *move, bool backwards);

/* Adds I(outer) ⊗ move ⊗ I, for a selection or a regrouping. */
Port port_move(Context *context, const Nest *nest, Port port, int64_t outer, const Term *move, bool backwards);
/* The same for a diagonal. */
Port port_scale(Context *context, const Nest *nest, Port port, int64_t outer, const Diagonal *diagonal,
                const Port *operand);
/* With the other's diagonals after its own. */
Port port_with_diagonals(Context *context, Port port, Port other);

Port port_slice(Context *context, const Nest *nest, Port port, int64_t start, int64_t length);
