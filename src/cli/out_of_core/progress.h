/* A progress bar on standard error, if that is a terminal. It is wiped when the context ends. */
#pragma once

#include "base/context.h"

typedef struct Progress Progress;

Progress *progress_start(Context *context, int trips);
/* trip counts from 0; `trips` itself stands for the wait for the disk. */
void progress_show(Progress *progress, int trip, double fraction_of_trip);
