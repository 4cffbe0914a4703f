#include "gpu/driver.h"

const Driver *driver_for(Context *context, whorl_gpu_api api) {
#ifdef WHORL_HAVE_CUDA
    if (api == WHORL_CUDA) return &cuda_driver;
#endif
#ifdef WHORL_HAVE_OPENCL
    if (api == WHORL_OPENCL) return &opencl_driver;
#endif
    context_fail(context, WHORL_NO_DEVICE, "this Whorl was built without the headers of %s", least_limits(api).name);
}
