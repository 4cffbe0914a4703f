/* One rank's part of a leg, as work for the serial pipeline. It reads and writes the messages where they lie. */
#pragma once

#include "dist/course.h"
#include "dist/task.h"

/* A formula between two layouts; or the caller's DFT of `count` contiguous rows, if `call` is one. */
typedef struct {
    const Term *formula, *call;
    Layout in, out;
    int64_t count;
} Pass;

typedef LIST(Pass) Passes;

/* The layouts are of the seat's own elements, in the vector's order. There is one pass, unless the caller has a DFT. */
Passes passes_of(const Task *task, const Leg *leg, Seat seat, Layout in, Layout out);
