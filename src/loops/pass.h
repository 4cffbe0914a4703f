/* A pass's kernel: gather through one port, apply a small formula, scatter through the other. */
#pragma once

#include "loops/port.h"
#include "machine/machine.h"

/* Adds the kernel's tables to the program. */
Kernel *pass_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, const Term *body, Port from,
                    Port to);

/* The pointer to the port's memory, as the loops move it. */
Stream port_stream(Context *context, const Nest *nest, const Port *port, int real_bytes);
