/* OpenCL 1.2. */
#include "gpu/driver.h"
#include "gpu/loading.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>

// clang-format off
#define FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clReleaseContext) \
    X(clCreateCommandQueue) X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) \
    X(clCreateBuffer) X(clReleaseMemObject) X(clGetMemObjectInfo) X(clCreateProgramWithSource) X(clBuildProgram) \
    X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clReleaseKernel) X(clSetKernelArg) \
    X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clFinish)
// clang-format on

static struct { FUNCTIONS(AS_MEMBER) } cl;
static const char *failure_to_load;

static void load_library(void) {
    failure_to_load = load_functions("libOpenCL.so.1", (const char *const[]){FUNCTIONS(AS_NAME) NULL}, &cl);
}

typedef struct {
    Device base;
    cl_context context; /* the queue holds it */
    cl_device_id device;
    cl_command_queue queue;
    cl_program program;
    cl_mem allocations[MOST_ALLOCATIONS];
    int allocation_count;
    pthread_mutex_t lock; /* on the kernels' arguments */
} OpenclDevice;

static void check(Context *context, cl_int result, const char *action) {
    bool lacks_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_INVALID_BUFFER_SIZE ||
                        result == CL_OUT_OF_HOST_MEMORY;
    if (result != CL_SUCCESS)
        context_fail(context, lacks_memory ? WHORL_NO_MEMORY : WHORL_NO_DEVICE, "OpenCL could not %s: %serror %d",
                     action, lacks_memory ? "out of memory, " : "", result);
}

/* The first GPU, or else the first device of any sort. */
static cl_device_id first_device(Context *context) {
    enum { MOST_PLATFORMS = 16 };
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    if (cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS) count = 0;
    if (count > MOST_PLATFORMS) count = MOST_PLATFORMS;
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    for (int t = 0; t < LENGTH(types); t++)
        for (cl_uint i = 0; i < count; i++)
            if (cl.clGetDeviceIDs(platforms[i], types[t], 1, &device, NULL) == CL_SUCCESS) return device;
    context_fail(context, WHORL_NO_DEVICE, "there is no OpenCL device");
}

static void open_own_queue(Context *context, OpenclDevice *d) {
    cl_int result = 0;
    cl_device_id device = first_device(context);
    cl_context own = cl.clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    if (own) d->queue = cl.clCreateCommandQueue(own, device, 0, &result);
    if (own) cl.clReleaseContext(own);
    check(context, result, "open its device");
}

static void check_queue(Context *context, cl_command_queue queue) {
    cl_command_queue_properties properties = 0;
    check(context, cl.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
          "describe the queue");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        context_fail(context, WHORL_INVALID, "the queue must be in order");
}

static DeviceLimits limits_of(Context *context, cl_device_id device) {
    enum { LONGEST_NAME = 1024 };
    cl_ulong shared = 0, memory = 0, largest = 0;
    cl_device_fp_config doubles = 0;
    size_t threads = 0;
    char *name = NEW(context, char, LONGEST_NAME);
    check(context,
          cl.clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof shared, &shared, NULL) |
              cl.clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL) |
              cl.clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL) |
              cl.clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL) |
              cl.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads, NULL) |
              cl.clGetDeviceInfo(device, CL_DEVICE_NAME, LONGEST_NAME, name, NULL),
          "describe its device");
    /* Some drivers keep a little of the shared memory, and allow kernels with many registers no larger group. */
    enum { RESERVED_BYTES = 256, MOST_THREADS = 256 };
    DeviceLimits limits = {(int64_t)shared - RESERVED_BYTES, threads < MOST_THREADS ? (int)threads : MOST_THREADS,
                           (int64_t)memory, (int64_t)largest, doubles != 0};
    snprintf(limits.name, sizeof limits.name, "%.*s", (int)sizeof limits.name - 1, name);
    return limits;
}

static void open_device(Context *context, Device **place, void *queue) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (failure_to_load) context_fail(context, WHORL_NO_DEVICE, "there is no OpenCL device: %s", failure_to_load);
    OpenclDevice *d = malloc(sizeof *d);
    if (!d) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get a device");
    *d = (OpenclDevice){{&opencl_driver}, .lock = PTHREAD_MUTEX_INITIALIZER};
    *place = &d->base;
    if (queue) check(context, cl.clRetainCommandQueue(queue), "take the queue");
    d->queue = queue;
    if (!queue) open_own_queue(context, d);
    check_queue(context, d->queue);
    check(context,
          cl.clGetCommandQueueInfo(d->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &d->context, NULL) |
              cl.clGetCommandQueueInfo(d->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &d->device, NULL),
          "describe the queue");
    d->base.limits = limits_of(context, d->device);
}

/* What is still enqueued keeps its own references. */
static void close_device(Device *base, LaunchShape *launches, int count) {
    OpenclDevice *d = (OpenclDevice *)base;
    for (int i = 0; i < count && launches[i].kernel; i++) cl.clReleaseKernel(launches[i].kernel);
    for (int i = 0; i < d->allocation_count; i++) cl.clReleaseMemObject(d->allocations[i]);
    if (d->program) cl.clReleaseProgram(d->program);
    if (d->queue) cl.clReleaseCommandQueue(d->queue);
    free(d);
}

static void *allocate(Context *context, Device *base, size_t bytes, const void *contents) {
    OpenclDevice *d = (OpenclDevice *)base;
    cl_int result = 0;
    cl_mem memory =
        cl.clCreateBuffer(d->context, contents ? CL_MEM_COPY_HOST_PTR : 0, bytes, (void *)contents, &result);
    check(context, result, formatted(context, "get %zu bytes", bytes));
    return d->allocations[d->allocation_count++] = memory;
}

static void load(Context *context, Device *base, const char *source, LaunchShape *launches, int count) {
    OpenclDevice *d = (OpenclDevice *)base;
    cl_int result = 0;
    d->program = cl.clCreateProgramWithSource(d->context, 1, &source, NULL, &result);
    check(context, result, "take the plan's source");
    if (cl.clBuildProgram(d->program, 1, &d->device, "-w", NULL, NULL) != CL_SUCCESS) {
        size_t bytes = 0;
        cl.clGetProgramBuildInfo(d->program, d->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
        char *log = NEW(context, char, (int64_t)bytes + 1);
        cl.clGetProgramBuildInfo(d->program, d->device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
        context_fail(context, WHORL_NO_DEVICE, "OpenCL could not compile for %s: %s", base->limits.name, log);
    }
    for (int i = 0; i < count; i++) {
        launches[i].kernel =
            cl.clCreateKernel(d->program, formatted(context, KERNEL_PREFIX "_launch%d", i + 1), &result);
        check(context, result, "find a kernel");
    }
}

static void check_array(Context *context, Device *base, const char *name, const void *array, int64_t end,
                        int alignment) {
    size_t bytes = 0;
    if (cl.clGetMemObjectInfo((cl_mem)array, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) != CL_SUCCESS ||
        bytes < (size_t)end)
        context_fail(context, WHORL_INVALID, "the %s has %zu bytes, and needs %lld", name, bytes, (long long)end);
}

static void launch(Context *context, Device *base, const LaunchShape *launches, int count, void *const *arrays,
                   void *stream) {
    OpenclDevice *d = (OpenclDevice *)base;
    if (stream) check_queue(context, stream);
    cl_int result = CL_SUCCESS;
    pthread_mutex_lock(&d->lock);
    for (const LaunchShape *l = launches; l < launches + count && result == CL_SUCCESS; l++) {
        size_t threads = (size_t)l->threads, all = threads * (size_t)l->blocks;
        for (cl_uint i = 0; i < KERNEL_ARRAYS && result == CL_SUCCESS; i++)
            result = cl.clSetKernelArg(l->kernel, i, sizeof(cl_mem), &arrays[i]);
        if (result == CL_SUCCESS)
            result = cl.clEnqueueNDRangeKernel(stream ? stream : d->queue, l->kernel, 1, NULL, &all, &threads, 0, NULL,
                                               NULL);
    }
    pthread_mutex_unlock(&d->lock);
    check(context, result, "launch a kernel");
}

static void download(Context *context, Device *base, void *to, const void *from, size_t bytes) {
    const OpenclDevice *d = (OpenclDevice *)base;
    check(context, cl.clFinish(d->queue), "finish the plan");
    if (bytes)
        check(context, cl.clEnqueueReadBuffer(d->queue, (cl_mem)from, CL_TRUE, 0, bytes, to, 0, NULL, NULL),
              "copy from its device");
}

const Driver opencl_driver = {open_device, close_device, allocate, load, check_array, launch, download};
