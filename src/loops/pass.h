/* A pass's kernel: gather through one port, apply a small formula, scatter through the other. */
#pragma once

#include "loops/port.h"
#include "machine/machine.h"

/* Adds the kernel's tables to the program. */
Kernel *pass_kernel(Terms *t, const Target *target, Program *program, const Nest *nest, const Term *body, Port from,
                    Port to);
