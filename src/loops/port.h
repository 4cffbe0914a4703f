/* One end of a term: where its data lies, and the diagonals that wait to be applied there.
 * A diagonal is a view of its entries, so whatever relabels the data's digits relabels its own alike. */
#pragma once

#include "formula/diagonal.h"
#include "loops/program.h"
#include "loops/view.h"

typedef struct {
    View view;
    const Diagonal *diagonal; /* NULL for the data, whose addresses count reals */
    bool compact;
} Track;

typedef struct {
    Memory memory;
    int64_t buffer; /* the byte offset of the buffer, which tells buffers apart */
    Track *tracks;  /* the data first */
    int count;
} Port;

static inline const View *port_data(const Port *port) { return &port->tracks[0].view; }
static inline bool ports_share_memory(const Port *a, const Port *b) {
    return a->memory == b->memory && a->buffer == b->buffer;
}

Port port_create(Context *context, Memory memory, int64_t buffer, View data);
/* With tracks of its own, which the caller may change. */
Port port_copy(Context *context, Port port);

/* These follow view_select and view_slice. */
Port port_select(Context *context, const Nest *nest, Port port, int64_t outer, const Term *selection, bool backwards);
Port port_slice(Context *context, const Nest *nest, Port port, int64_t start, int64_t length);

/* Adds I(outer) ⊗ diagonal ⊗ I. */
Port port_scale(Context *context, const Nest *nest, Port port, int64_t outer, const Diagonal *diagonal, bool compact);
