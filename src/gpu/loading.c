#include "gpu/loading.h"

#include <dlfcn.h>
#include <string.h>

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
