/* Where buffers lie: each at the first place that is free while it lives. */
#pragma once

#include "gpu/launches.h"

/* Lays out the launch's own buffers, sets which passes wait, and returns the bytes. Over several rounds, a thread may
 * keep so many bytes in its registers. */
int64_t place_in_shared_memory(Context *context, Schedule *s, const Launch *launch, int64_t kept_bytes);
/* Lays out all the others. */
void place_in_workspace(Context *context, Schedule *s);
