/* Transforms the file "array" with a generated fft.c, and then reverses its rows with libwhorl_gpu. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <whorl_gpu.h>

/* As fft.h has them. */
typedef struct fft_plan fft_plan;
int fft_create(fft_plan **plan, cl_command_queue queue);
int fft(fft_plan *plan, cl_mem in, cl_mem out);
void fft_destroy(fft_plan *plan);

int main(void) {
    static double x[3][4096][2];
    FILE *file = fopen("array", "r+b");
    if (!file) return 1;
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    int failed = fread(x, sizeof x, 1, file) != 1 || clGetPlatformIDs(1, &platform, NULL) ||
                 clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem array = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL);
    fft_plan *generated = NULL;
    whorl_gpu_plan *plan = NULL;
    whorl_problem reversal = {.formula = "I(3) x J(4096)", .in_place = true};
    failed = failed || fft_create(&generated, queue) || fft(generated, array, array) ||
             whorl_gpu_plan_create(&plan, &reversal, &(whorl_gpu){WHORL_OPENCL, queue}, NULL) ||
             whorl_gpu_execute(plan, array, NULL, array, queue, NULL) ||
             clEnqueueReadBuffer(queue, array, CL_TRUE, 0, sizeof x, x, 0, NULL, NULL) || fseek(file, 0, SEEK_SET) ||
             fwrite(x, sizeof x, 1, file) != 1;
    fft_destroy(generated);
    whorl_gpu_plan_destroy(plan);
    return fclose(file) || failed;
}
