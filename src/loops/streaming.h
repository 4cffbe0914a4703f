/* How kernels reach data that is far away. */
#pragma once

#include "loops/program.h"
#include "machine/machine.h"

/* A store past the caches is a whole, aligned vector. */
bool can_bypass(const Kernel *kernel, int depth);

/* For each far stream, finds the loop whose trips are its panels, and has the kernel ask for the next one. */
void plan_prefetches(Context *context, const Machine *machine, Program *program);
