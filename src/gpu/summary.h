#pragma once

#include "gpu/launches.h"

/* A line for each launch, with the share of each sector of device memory that its first warp uses. */
void schedule_print(Text *text, const Schedule *s);
