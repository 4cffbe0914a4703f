/* Whorl on a GPU, through CUDA or OpenCL. docs/gpu.md is the manual.
 *
 *     whorl_gpu_plan *plan;
 *     whorl_gpu_plan_create(&plan, &(whorl_problem){.type = WHORL_F32, .n = {1024}, .batch = {4096}}, NULL, &error);
 *     whorl_gpu_execute(plan, in, NULL, out, stream, &error);
 *     whorl_gpu_plan_destroy(plan);
 *
 * CUDA's and OpenCL's libraries are loaded by the first plan that asks for them. */
#ifndef WHORL_GPU_H
#define WHORL_GPU_H

#include "whorl.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum whorl_gpu_api {
    WHORL_CUDA = 0,
    WHORL_OPENCL = 1,
} whorl_gpu_api;

/* Zero is the default for every field, and NULL for all. */
typedef struct whorl_gpu {
    whorl_gpu_api api;
    void *queue; /* a cl_command_queue, which names OpenCL's device. CUDA's is that of the current context, or 0 */
    size_t shared_bytes; /* the most shared memory that a block may take; 0 for all that the device allows */
} whorl_gpu;

typedef struct whorl_gpu_plan whorl_gpu_plan;

WHORL_API whorl_status whorl_gpu_plan_create_sized(whorl_gpu_plan **plan, const whorl_problem *problem,
                                                   size_t problem_size, const whorl_gpu *gpu, size_t gpu_size,
                                                   whorl_error *error);
static inline whorl_status whorl_gpu_plan_create(whorl_gpu_plan **plan, const whorl_problem *problem,
                                                 const whorl_gpu *gpu, whorl_error *error) {
    return whorl_gpu_plan_create_sized(plan, problem, sizeof *problem, gpu, sizeof *gpu, error);
}

/* As whorl_plan_convolution. A fixed kernel is in the host's memory. */
WHORL_API whorl_status whorl_gpu_plan_convolution_sized(whorl_gpu_plan **plan, const whorl_convolution *convolution,
                                                        const whorl_problem *options, size_t options_size,
                                                        const whorl_gpu *gpu, size_t gpu_size, whorl_error *error);
static inline whorl_status whorl_gpu_plan_convolution(whorl_gpu_plan **plan, const whorl_convolution *convolution,
                                                      const whorl_problem *options, const whorl_gpu *gpu,
                                                      whorl_error *error) {
    return whorl_gpu_plan_convolution_sized(plan, convolution, options, sizeof *options, gpu, sizeof *gpu, error);
}

/* NULL is allowed. */
WHORL_API void whorl_gpu_plan_destroy(whorl_gpu_plan *plan);

/* Enqueues the plan's launches, and does not wait for them. The arrays are device pointers that are aligned to
 * two reals, or cl_mem. second is the formula's second array or state, or NULL. stream is a cudaStream_t, a
 * CUstream or an in-order cl_command_queue; NULL is CUDA's default stream, or the queue that the plan was made on. A
 * plan that has a workspace must not run on two streams at once. */
WHORL_API whorl_status whorl_gpu_execute(whorl_gpu_plan *plan, const void *in, const void *second, void *out,
                                         void *stream, whorl_error *error);

typedef struct whorl_gpu_facts {
    int launches;
    size_t workspace_bytes, table_bytes;              /* on the device */
    size_t second_bytes;                              /* of the second array or the state */
    int64_t output_length;                            /* as whorl_output_length */
    const char *device, *formula, *source, *schedule; /* they live as long as the plan */
} whorl_gpu_facts;

WHORL_API const whorl_gpu_facts *whorl_gpu_plan_facts(const whorl_gpu_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
