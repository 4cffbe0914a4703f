/* The pipeline for a GPU, as far as its source. It needs no device. */
#pragma once

#include "gpu/source.h"
#include "plan/pipeline.h"

typedef struct {
    int64_t shared_bytes; /* that a block may have */
    int threads;
    int64_t memory_bytes, largest_array_bytes;
    bool has_f64;
    char name[64];
} DeviceLimits;

/* What every device of that interface has. */
DeviceLimits least_limits(whorl_gpu_api api);
Target device_target(const DeviceLimits *limits, int real_bytes);

typedef struct {
    Compilation compiled;
    Schedule schedule;
    DeviceTables tables;
    Text source;
} DeviceCode;

/* For a request with a device_target. Its effort, threads and memory limit do not count. */
const DeviceCode *compile_for_device(Terms *t, Request request, whorl_gpu_api api, const char *name);
