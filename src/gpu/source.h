/* A schedule as CUDA or OpenCL C. The two differ only in a few lines at the top. */
#pragma once

#include "gpu/launches.h"
#include "gpu/tables.h"
#include "whorl_gpu.h"

/* A kernel NAME_launchK(in, out, second, workspace, tables) for each launch, from K = 1. Each array is aligned to
 * two reals. */
void print_device_source(Text *text, whorl_gpu_api api, const char *name, const Schedule *schedule,
                         const DeviceTables *tables);
