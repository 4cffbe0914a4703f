/* A pass's kernel: gather through one port, apply a small formula, scatter through the other. */
#pragma once

#include "loops/port.h"
#include "machine/machine.h"

/* Adds the kernel's tables to the program. */
Kernel *pass_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, const Term *body, Port from,
                    Port to);

/* Two bodies, with a port whose data lies nowhere for the diagonals between them. */
typedef struct {
    const Term *first, *second;
    const Port *between;
} Joined;

bool can_join_kernels(const Port *from, const Port *between, const Port *to);
Kernel *joined_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, Joined bodies, Port from,
                      Port to);

/* The pointer to the port's memory, as the loops move it. */
Stream port_stream(Context *context, const Nest *nest, const Port *port, int real_bytes);
