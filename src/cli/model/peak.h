#pragma once

#include "machine/machine.h"

/* Flops per second of one core on independent full-width FMAs. */
double measure_peak(Context *context, const Target *target);

/* Cycles per second of one busy core. */
double measure_clock(void);
