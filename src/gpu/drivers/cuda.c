/* CUDA's driver interface, and NVRTC. */
#include "gpu/driver.h"
#include "gpu/loading.h"

#include <cuda.h>
#include <nvrtc.h>
#include <pthread.h>
#include <string.h>

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuGetErrorString) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
    X(cuDeviceGet) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuDeviceGetAttribute) \
    X(cuDeviceGetName) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) X(cuMemcpyHtoD) X(cuMemcpyDtoH) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncSetAttribute) X(cuLaunchKernel) \
    X(cuStreamSynchronize) X(cuCtxSynchronize)
#define COMPILER_FUNCTIONS(X) \
    X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetErrorString) \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
// clang-format on

static struct { DRIVER_FUNCTIONS(AS_MEMBER) } cu;
static struct { COMPILER_FUNCTIONS(AS_MEMBER) } rtc;
static const char *failure_to_load;

static void load_libraries(void) {
    failure_to_load = load_functions("libcuda.so.1", (const char *const[]){DRIVER_FUNCTIONS(AS_NAME) NULL}, &cu);
    const char *const names[] = {COMPILER_FUNCTIONS(AS_NAME) NULL};
    if (failure_to_load || !load_functions(WHORL_NVRTC_NAME, names, &rtc)) return;
    /* The toolkit's folder is often not on the loader's path, where NVRTC would look for its other half. */
    failure_to_load = load_functions(WHORL_NVRTC_FOLDER "/" WHORL_NVRTC_BUILTINS, (const char *const[]){NULL}, NULL);
    if (!failure_to_load) failure_to_load = load_functions(WHORL_NVRTC_FOLDER "/" WHORL_NVRTC_NAME, names, &rtc);
}

typedef struct {
    Device base;
    CUcontext context;
    CUdevice device;
    bool holds_primary;
    CUmodule module;
    CUdeviceptr allocations[MOST_ALLOCATIONS];
    int allocation_count;
} CudaDevice;

static void check(Context *context, CUresult result, const char *action) {
    if (result == CUDA_SUCCESS) return;
    const char *reason = NULL;
    cu.cuGetErrorString(result, &reason);
    context_fail(context, result == CUDA_ERROR_OUT_OF_MEMORY ? WHORL_NO_MEMORY : WHORL_NO_DEVICE,
                 "CUDA could not %s: %s", action, reason ? reason : "unknown error");
}

static void pop_context(void *was_pushed) {
    if (*(bool *)was_pushed) cu.cuCtxPopCurrent(&(CUcontext){NULL});
}

/* Until the job ends. */
static CudaDevice *made_current(Context *context, Device *base) {
    CudaDevice *d = (CudaDevice *)base;
    CUcontext current = NULL;
    check(context, cu.cuCtxGetCurrent(&current), "find the current context");
    if (current == d->context) return d;
    bool *was_pushed = context_owned(context, sizeof(bool), pop_context);
    check(context, cu.cuCtxPushCurrent(d->context), "enter the plan's context");
    *was_pushed = true;
    return d;
}

static int attribute(Context *context, const CudaDevice *d, CUdevice_attribute which) {
    int value = 0;
    check(context, cu.cuDeviceGetAttribute(&value, which, d->device), "describe its device");
    return value;
}

static void open_device(Context *context, Device **place, void *queue) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libraries);
    if (failure_to_load) context_fail(context, WHORL_NO_DEVICE, "there is no CUDA device: %s", failure_to_load);
    check(context, cu.cuInit(0), "start");
    CudaDevice *d = calloc(1, sizeof *d);
    if (!d) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get a device");
    d->base.driver = &cuda_driver;
    *place = &d->base;
    check(context, cu.cuCtxGetCurrent(&d->context), "find the current context");
    check(context, d->context ? cu.cuCtxGetDevice(&d->device) : cu.cuDeviceGet(&d->device, 0), "find a device");
    if (!d->context) {
        check(context, cu.cuDevicePrimaryCtxRetain(&d->context, d->device), "open its device");
        d->holds_primary = true;
    }
    made_current(context, *place);
    size_t free_bytes = 0, all_bytes = 0;
    check(context, cu.cuMemGetInfo(&free_bytes, &all_bytes), "measure its memory");
    d->base.limits = (DeviceLimits){attribute(context, d, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                                    attribute(context, d, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                                    (int64_t)free_bytes, (int64_t)free_bytes, true};
    check(context, cu.cuDeviceGetName(d->base.limits.name, sizeof d->base.limits.name, d->device), "name its device");
}

static void close_device(Device *base, LaunchShape *launches, int count) {
    CudaDevice *d = (CudaDevice *)base;
    if (d->context && cu.cuCtxPushCurrent(d->context) == CUDA_SUCCESS) {
        if (d->module) cu.cuCtxSynchronize(); /* its launches may still be waiting */
        if (d->module) cu.cuModuleUnload(d->module);
        for (int i = 0; i < d->allocation_count; i++) cu.cuMemFree(d->allocations[i]);
        cu.cuCtxPopCurrent(&(CUcontext){NULL});
    }
    if (d->holds_primary) cu.cuDevicePrimaryCtxRelease(d->device);
    free(d);
}

static void *allocate(Context *context, Device *base, size_t bytes, const void *contents) {
    CudaDevice *d = made_current(context, base);
    CUdeviceptr *memory = &d->allocations[d->allocation_count];
    check(context, cu.cuMemAlloc(memory, bytes), formatted(context, "get %zu bytes", bytes));
    d->allocation_count++;
    if (contents) check(context, cu.cuMemcpyHtoD(*memory, contents, bytes), "copy to its device");
    /* From pageable memory that returns early, and other streams need not wait for it. */
    if (contents) check(context, cu.cuStreamSynchronize(NULL), "copy to its device");
    void *pointer = NULL;
    return *(void **)memcpy(&pointer, memory, sizeof pointer);
}

static void destroy_program(void *program) {
    if (*(nvrtcProgram *)program) rtc.nvrtcDestroyProgram(program);
}

static const char *machine_code(Context *context, const CudaDevice *d, const char *source) {
    nvrtcProgram *program = context_owned(context, sizeof *program, destroy_program);
    const char *option = formatted(context, "--gpu-architecture=sm_%d%d",
                                   attribute(context, d, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                   attribute(context, d, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    nvrtcResult result = rtc.nvrtcCreateProgram(program, source, "whorl.cu", 0, NULL, NULL);
    if (!result) result = rtc.nvrtcCompileProgram(*program, 1, &option);
    size_t bytes = 0;
    if (*program) (result ? rtc.nvrtcGetProgramLogSize : rtc.nvrtcGetCUBINSize)(*program, &bytes);
    char *answer = NEW(context, char, (int64_t)bytes + 1);
    if (bytes) (result ? rtc.nvrtcGetProgramLog : rtc.nvrtcGetCUBIN)(*program, answer);
    if (result)
        context_fail(context, WHORL_NO_DEVICE, "NVRTC could not compile for %s: %s: %s", d->base.limits.name,
                     rtc.nvrtcGetErrorString(result), answer);
    return answer;
}

static void load(Context *context, Device *base, const char *source, LaunchShape *launches, int count) {
    CudaDevice *d = made_current(context, base);
    check(context, cu.cuModuleLoadData(&d->module, machine_code(context, d, source)), "load the plan's code");
    for (int i = 0; i < count; i++) {
        CUfunction function = NULL;
        check(context,
              cu.cuModuleGetFunction(&function, d->module, formatted(context, KERNEL_PREFIX "_launch%d", i + 1)),
              "find a kernel");
        check(context,
              cu.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    (int)launches[i].shared_bytes),
              "give a kernel its shared memory");
        launches[i].kernel = function;
    }
}

static void check_array(Context *context, Device *base, const char *name, const void *array, int64_t end,
                        int alignment) {
    if ((uintptr_t)array % alignment)
        context_fail(context, WHORL_INVALID, "the %s must be aligned to %d bytes", name, alignment);
}

static void launch(Context *context, Device *base, const LaunchShape *launches, int count, void *const *arrays,
                   void *stream) {
    made_current(context, base);
    void *parameters[KERNEL_ARRAYS];
    for (int i = 0; i < KERNEL_ARRAYS; i++) parameters[i] = (void *)&arrays[i];
    for (const LaunchShape *l = launches; l < launches + count; l++)
        check(context,
              cu.cuLaunchKernel(l->kernel, (unsigned)l->blocks, 1, 1, (unsigned)l->threads, 1, 1,
                                (unsigned)l->shared_bytes, stream, parameters, NULL),
              "launch a kernel");
}

static void download(Context *context, Device *base, void *to, const void *from, size_t bytes) {
    made_current(context, base);
    check(context, cu.cuStreamSynchronize(NULL), "finish the plan");
    if (bytes) check(context, cu.cuMemcpyDtoH(to, (CUdeviceptr)(uintptr_t)from, bytes), "copy from its device");
}

const Driver cuda_driver = {open_device, close_device, allocate, load, check_array, launch, download};
