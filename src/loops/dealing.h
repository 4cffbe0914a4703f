/* Deals a program's loops out to its threads. It changes no kernel, so the number of threads changes no bit. */
#pragma once

#include "loops/program.h"
#include "machine/machine.h"

void deal_loops(Context *context, const Machine *machine, Program *program);
