#include "gpu/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const Driver *driver_for(Context *context, whorl_gpu_api api) {
#ifdef WHORL_HAVE_CUDA
    if (api == WHORL_CUDA) return &cuda_driver;
#endif
#ifdef WHORL_HAVE_OPENCL
    if (api == WHORL_OPENCL) return &opencl_driver;
#endif
    context_fail(context, WHORL_NO_DEVICE, "this Whorl was built without the headers of %s", least_limits(api).name);
}

const char *load_functions(const char *library, const char *const *names, void *functions) {
    void *handle = dlopen(library, RTLD_NOW);
    for (char *next = functions; handle && *names; names++, next += sizeof(void *)) {
        void *function = dlsym(handle, *names);
        if (!function) handle = NULL;
        memcpy(next, &function, sizeof function);
    }
    const char *reason = handle ? NULL : strdup(dlerror());
    return handle || reason ? reason : library;
}
