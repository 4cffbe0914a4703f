/* The tool on a GPU: --device, and the targets cuda and opencl. */
#pragma once

#include "cli/command.h"
#include "gen/standalone.h"
#include "whorl_gpu.h"

static inline whorl_gpu_api gpu_api_of(const Options *o) {
    return o->device == PLATFORM_CUDA || o->platform == PLATFORM_CUDA ? WHORL_CUDA : WHORL_OPENCL;
}

/* Plans the problem, and runs it once on copies of the arrays. A state starts as zeros. */
void run_on_gpu(Invocation *call, const whorl_problem *problem, const void *in, const void *second, void *out);

/* The relative error of a formula's plan. */
double error_on_gpu(Invocation *call, const Term *formula);
void bench_on_gpu(Invocation *call);

/* gpu_source.c; these need no device. */
Generated generate_for_gpu(Invocation *call, const Term *formula, const char *name);
void explain_for_gpu(Invocation *call);
