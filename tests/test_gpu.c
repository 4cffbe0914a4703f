/* whorl_gpu.h on OpenCL: random problems, in random amounts of shared memory, against the processor's plans. */
#include "support.h"

#include "base/integers.h"
#include "base/reals.h"
#include "whorl_gpu.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <string.h>

static cl_context device_context;
static cl_command_queue queue;

static int open_queue(void **state) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    device_context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(device_context, device, 0, NULL);
    return !queue;
}

static void release_buffer(void *buffer) { clReleaseMemObject(*(cl_mem *)buffer); }

static cl_mem on_device(Context *context, const void *contents, size_t bytes) {
    cl_mem *buffer = context_owned(context, sizeof(cl_mem), release_buffer);
    return *buffer = clCreateBuffer(device_context, CL_MEM_COPY_HOST_PTR, bytes, (void *)contents, NULL);
}

static void *random_reals(Context *context, int64_t count, int real_bytes) {
    void *reals = arena_allocate(context, count, (size_t)real_bytes);
    for (int64_t i = 0; i < count; i++) set_real(reals, real_bytes, i, (double)random_below(2001) / 1000 - 1);
    return reals;
}

/* Both plans get the same arrays, of so many reals, and all of the outputs' must agree: the gaps too. */
static void compare(Context *context, whorl_plan *expected, whorl_gpu_plan *plan, const whorl_problem *problem,
                    int64_t reals) {
    int real_bytes = problem->type == WHORL_F32 ? sizeof(float) : sizeof(double);
    size_t bytes = (size_t)(reals * real_bytes), second_bytes = whorl_gpu_plan_facts(plan)->second_bytes;
    void *x = random_reals(context, reals, real_bytes),
         *y = problem->in_place ? x : random_reals(context, reals, real_bytes),
         *second = second_bytes ? random_reals(context, (int64_t)second_bytes / real_bytes, real_bytes) : NULL,
         *found = NEW(context, char, (int64_t)bytes);
    cl_mem in = on_device(context, x, bytes), out = problem->in_place ? in : on_device(context, y, bytes);
    whorl_error error;
    if (whorl_gpu_execute(plan, in, second ? on_device(context, second, second_bytes) : NULL, out, NULL, &error))
        fail_msg("%s", error.message);
    assert_int_equal(second ? whorl_execute_pair(expected, x, second, y) : whorl_execute(expected, x, y), WHORL_OK);
    assert_int_equal(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, found, 0, NULL, NULL), CL_SUCCESS);
    double wrong = 0, whole = 0;
    int64_t row = problem->n[problem->n[2] ? 2 : problem->n[1] ? 1 : 0];
    for (int64_t i = 0; i < reals; i++) {
        if (problem->in_place && problem->kind == WHORL_IRDFT && i % (row / 2 * 2 + 2) >= row) continue; /* padding */
        wrong += pow(real_at(found, real_bytes, i) - real_at(y, real_bytes, i), 2);
        whole += pow(real_at(y, real_bytes, i), 2);
    }
    if (!(sqrt(wrong / whole) < 16 * (problem->type == WHORL_F32 ? 0x1p-24 : 0x1p-53)))
        fail_msg("off by %g:\n%s\n%s", sqrt(wrong / whole), whorl_gpu_plan_facts(plan)->schedule,
                 whorl_gpu_plan_facts(plan)->formula);
    assert_int_equal(clEnqueueReadBuffer(queue, in, CL_TRUE, 0, bytes, found, 0, NULL, NULL), CL_SUCCESS);
    if (!problem->in_place) assert_memory_equal(found, x, bytes);
    whorl_plan_destroy(expected);
    whorl_gpu_plan_destroy(plan);
}

static int64_t any_length(int64_t most) {
    int64_t n = 2 + random_below(most >> random_below(3));
    while (random_below(40) && largest_prime_factor(n) > 7) n++;
    return random_below(4) ? n : next_power_of_two(n) / 2 + (n == 2);
}

static whorl_gpu any_gpu(void) { return (whorl_gpu){WHORL_OPENCL, queue, (size_t)1024 << random_below(8)}; }

static void check_transform(Context *context) {
    static const int64_t longest[] = {0, 6000, 150, 30};
    int rank = 1 + (int)random_below(5) / 2;
    whorl_problem p = {(whorl_kind)random_below(random_below(2) ? WHORL_R2HC : WHORL_MDCT), (whorl_type)random_below(2),
                       .batch = {1 + random_below(2) * random_below(20)}, .norm = (whorl_norm)random_below(3),
                       .in_place = !random_below(3)};
    int64_t room = 1;
    for (int i = 0; i < rank; i++) room *= (p.n[i] = any_length(longest[rank])) + 2;
    bool is_halving = p.kind == WHORL_RDFT || p.kind == WHORL_IRDFT;
    if (rank == 1 && !random_below(3) && !(is_halving && p.in_place)) { /* columns, with a gap after each row */
        p.in_stride[0] = p.out_stride[0] = p.batch[0] + 1;
        p.in_distance[0] = p.out_distance[0] = 1;
    } else if (!p.in_place && !random_below(4)) {
        p.in_n[0] = 1 + random_below(p.n[0]);
        p.shift_out[rank - 1] = true;
    }
    whorl_plan *expected = NULL;
    whorl_gpu_plan *plan = NULL;
    whorl_gpu gpu = any_gpu();
    whorl_error error;
    if (whorl_plan_create(&expected, &p, &error) || whorl_gpu_plan_create(&plan, &p, &gpu, &error))
        fail_msg("%s", error.message);
    compare(context, expected, plan, &p, 2 * room * (p.batch[0] + 1));
}

static void check_convolution(Context *context) {
    static const int64_t longest[] = {0, 3000, 90, 20};
    int rank = 1 + (int)random_below(5) / 2;
    whorl_problem options = {.type = (whorl_type)random_below(2), .batch = {1 + random_below(4)}};
    whorl_convolution c = {
        .mode = (whorl_mode)random_below(4), .correlate = random_below(2), .is_complex = random_below(2)};
    int64_t room = 2 * options.batch[0];
    for (int i = 0; i < rank; i++) {
        c.n[i] = any_length(longest[rank]);
        c.k[i] = 1 + random_below(c.n[i]);
        room *= c.n[i] + c.k[i];
    }
    c.kernel = random_below(2) ? random_reals(context, room, options.type == WHORL_F32 ? sizeof(float) : sizeof(double))
                               : NULL;
    whorl_plan *expected = NULL;
    whorl_gpu_plan *plan = NULL;
    whorl_gpu gpu = any_gpu();
    whorl_error error;
    if (whorl_plan_convolution(&expected, &c, &options, &error) ||
        whorl_gpu_plan_convolution(&plan, &c, &options, &gpu, &error))
        fail_msg("%s", error.message);
    assert_int_equal(whorl_gpu_plan_facts(plan)->output_length, whorl_output_length(expected));
    compare(context, expected, plan, &options, room);
}

static void check_one(Terms *t) { (random_below(4) ? check_transform : check_convolution)(t->context); }

static void random_problems_agree_with_the_processor(void **state) {
    for (int round = 0; round < test_rounds(8); round++) {
        random_seed((uint64_t)round);
        with_terms(check_one);
    }
}

#define ASSERT_FAILS(call, wanted, cause)                                                                              \
    (assert_int_equal(call, wanted), assert_non_null(strstr(error.message, cause)))

TERMS_TEST(mistakes_are_named) {
    whorl_gpu_plan *plan = NULL;
    whorl_gpu gpu = {WHORL_OPENCL, queue};
    whorl_error error;
    ASSERT_FAILS(whorl_gpu_plan_create(&plan, &(whorl_problem){.n = {8}}, &(whorl_gpu){WHORL_OPENCL}, &error),
                 WHORL_INVALID, "queue");
    ASSERT_FAILS(whorl_gpu_plan_create(&plan, &(whorl_problem){.n = {-8}}, &gpu, &error), WHORL_INVALID, "positive");
    whorl_problem backwards = {.n = {8}, .in_stride = {-1}};
    ASSERT_FAILS(whorl_gpu_plan_create(&plan, &backwards, &gpu, &error), WHORL_INVALID, "negative");
    whorl_problem huge = {.n = {1 << 20}, .batch = {1 << 14}, .in_place = true};
    ASSERT_FAILS(whorl_gpu_plan_create(&plan, &huge, &gpu, &error), WHORL_NO_MEMORY, "device memory");
    assert_null(plan);
    assert_int_equal(whorl_gpu_plan_create(&plan, &(whorl_problem){.n = {8}}, &gpu, &error), WHORL_OK);
    double zeros[16] = {0};
    cl_mem whole = on_device(t->context, zeros, sizeof zeros), half = on_device(t->context, zeros, sizeof zeros / 2);
    ASSERT_FAILS(whorl_gpu_execute(plan, whole, NULL, half, queue, &error), WHORL_INVALID,
                 "output has 64 bytes, and needs 128");
    ASSERT_FAILS(whorl_gpu_execute(plan, whole, NULL, whole, queue, &error), WHORL_INVALID, "out of place");
    ASSERT_FAILS(whorl_gpu_execute(plan, NULL, NULL, whole, queue, &error), WHORL_INVALID, "input is NULL");
    whorl_gpu_plan_destroy(plan);
    assert_int_equal(whorl_gpu_plan_create(&plan, &(whorl_problem){.n = {8}, .batch_rank = 1}, &gpu, &error), WHORL_OK);
    assert_int_equal(whorl_gpu_execute(plan, NULL, NULL, NULL, queue, &error), WHORL_OK);
    whorl_gpu_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mistakes_are_named),
                                       cmocka_unit_test(random_problems_agree_with_the_processor)};
    return cmocka_run_group_tests(tests, open_queue, NULL);
}
