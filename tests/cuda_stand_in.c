/* A libcuda.so.1 with no device behind it. It runs nothing, but refuses what CUDA's manual forbids, and reports each
 * launch and what was never given back. FREE_BYTES is its memory; with HAS_CONTEXT, the thread that loads it has one.
 */
#include <cuda.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CUctx_st {
    int entered, held;
};

struct CUfunc_st {
    int shared_bytes;
};

enum { MOST_FUNCTIONS = 64, DEFAULT_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 227 << 10, MOST_THREADS = 1024 };

static struct CUctx_st primary;
static _Thread_local int entered_here;
static struct CUfunc_st functions[MOST_FUNCTIONS];
static int function_count;
static size_t taken_bytes;
static char *code;
static size_t code_bytes;

static CUresult in_context_if(int is_valid) {
    return !entered_here ? CUDA_ERROR_INVALID_CONTEXT : is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static size_t all_bytes(void) {
    const char *given = getenv("FREE_BYTES");
    return given ? strtoull(given, NULL, 10) : (size_t)1 << 32;
}

/* Later calls are NVRTC's, which then does without the driver's cache. */
CUresult cuInit(unsigned flags) {
    static int calls;
    return all_bytes() && !calls++ ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice *device) { return *device = 0, in_context_if(1); }
CUresult cuCtxGetCurrent(CUcontext *context) { return *context = entered_here ? &primary : NULL, CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) { return entered_here++, context->entered++, CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *context) { return entered_here--, primary.entered--, CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return in_context_if(1); }
CUresult cuStreamSynchronize(CUstream stream) { return in_context_if(1); }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return primary.held--, CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = &primary;
    return primary.held++, entered_here ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
            : error == CUDA_ERROR_NO_DEVICE   ? "no CUDA-capable device is detected"
                                              : "misuse";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
    return snprintf(name, (size_t)room, "stand-in"), CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    *value = which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? MOST_SHARED_BYTES
             : which == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK           ? MOST_THREADS
             : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR        ? 9
                                                                            : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total) {
    *free_bytes = (*total = all_bytes()) - taken_bytes;
    return in_context_if(1);
}

/* An address holds its allocation's size, and below that its number. */
enum { SIZE_SHIFT = 16, NUMBER_SHIFT = 8 };

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes) {
    static CUdeviceptr number;
    if (bytes > all_bytes() - taken_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    taken_bytes += bytes;
    return *memory = bytes << SIZE_SHIFT | number++ << NUMBER_SHIFT, in_context_if(bytes > 0);
}

CUresult cuMemFree(CUdeviceptr memory) { return taken_bytes -= memory >> SIZE_SHIFT, in_context_if(1); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    return in_context_if(bytes <= to >> SIZE_SHIFT);
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    return memset(to, 0, bytes), in_context_if(bytes <= from >> SIZE_SHIFT);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    const Elf64_Ehdr *header = image;
    if (memcmp(image, ELFMAG, SELFMAG) != 0 || header->e_machine != EM_CUDA) return CUDA_ERROR_INVALID_IMAGE;
    code = malloc(code_bytes = header->e_shoff);
    return *module = memcpy(code, image, code_bytes), in_context_if(1);
}

CUresult cuModuleUnload(CUmodule module) { return free(code), code = NULL, in_context_if(1); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    (*function = &functions[function_count++ % MOST_FUNCTIONS])->shared_bytes = DEFAULT_SHARED_BYTES;
    return in_context_if(memmem(code, code_bytes, name, strlen(name) + 1) != NULL);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
    function->shared_bytes = value;
    return in_context_if(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= MOST_SHARED_BYTES);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned rows, unsigned planes, unsigned threads,
                        unsigned thread_rows, unsigned thread_planes, unsigned shared_bytes, CUstream stream,
                        void **parameters, void **extra) {
    printf("%u blocks of %u threads, with %u bytes of shared memory, on %llu bytes\n", blocks, threads, shared_bytes,
           *(CUdeviceptr *)parameters[0] >> SIZE_SHIFT);
    return in_context_if(blocks && threads <= MOST_THREADS && (int)shared_bytes <= function->shared_bytes);
}

__attribute__((constructor)) static void take_callers_context(void) { entered_here = getenv("HAS_CONTEXT") != NULL; }

__attribute__((destructor)) static void report_leaks(void) {
    if (taken_bytes || code || primary.entered || primary.held) printf("something was not given back\n");
}
