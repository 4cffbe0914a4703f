/* For each far stream, finds the loop whose trips are its panels, and has the kernel ask for the next one. Long tables
 * are asked for too. */
#pragma once

#include "loops/program.h"
#include "machine/machine.h"

void plan_prefetches(Context *context, const Machine *machine, Program *program);
