/* What a whorl_gpu_plan is. The tool also uses its device for its own arrays. */
#pragma once

#include "gpu/driver.h"

/* In bytes from the pointer. */
typedef struct {
    int64_t low, end;
} Extent;

struct whorl_gpu_plan {
    Device *device;
    whorl_gpu_facts facts;
    LaunchShape *launches;
    void *workspace, *tables;
    Extent extents[ARRAY_WORKSPACE];
    int alignment;
    bool in_place;
};

/* With no queue, an OpenCL plan opens a device of its own. *plan is for the caller to destroy, also after a failure. */
void gpu_plan_make(Context *context, whorl_gpu_plan **plan, const whorl_problem *problem, size_t problem_bytes,
                   const whorl_gpu *gpu);
