/* What plans and the tool need of CUDA or OpenCL. A failure fails the context, with the interface's own error. */
#pragma once

#include "gpu/compile.h"

typedef struct Driver Driver;

/* It holds what it has allocated or loaded, until it is closed. */
typedef struct {
    const Driver *driver;
    DeviceLimits limits;
} Device;

enum {
    ARRAY_IN,
    ARRAY_OUT,
    ARRAY_SECOND,
    ARRAY_WORKSPACE,
    ARRAY_TABLES,
    KERNEL_ARRAYS,
    MOST_ALLOCATIONS = KERNEL_ARRAYS
};

typedef struct {
    int64_t blocks, shared_bytes;
    int threads;
    void *kernel; /* the driver's */
} LaunchShape;

struct Driver {
    /* *device is set as soon as there is anything to close. With no queue, it takes the first device. */
    void (*open)(Context *context, Device **device, void *queue);
    void (*close)(Device *device, LaunchShape *launches, int count);
    /* contents may be NULL. */
    void *(*allocate)(Context *context, Device *device, size_t bytes, const void *contents);
    /* Sets the launches' kernels. */
    void (*load)(Context *context, Device *device, const char *source, LaunchShape *launches, int count);
    /* Fails unless the array can have reals up to this offset in bytes. */
    void (*check_array)(Context *context, Device *device, const char *name, const void *array, int64_t end,
                        int alignment);
    void (*launch)(Context *context, Device *device, const LaunchShape *launches, int count, void *const *arrays,
                   void *stream);
    /* Waits for the default stream first. bytes may be 0. */
    void (*download)(Context *context, Device *device, void *to, const void *from, size_t bytes);
};

extern const Driver cuda_driver, opencl_driver;

/* Fails if this build has none for it. */
const Driver *driver_for(Context *context, whorl_gpu_api api);

#define KERNEL_PREFIX "whorl"
