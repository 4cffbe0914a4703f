#include "gpu/compile.h"

#include "base/integers.h"

#include <string.h>

DeviceLimits least_limits(whorl_gpu_api api) {
    return api == WHORL_CUDA ? (DeviceLimits){48 << 10, 1024, .name = "CUDA"}
                             : (DeviceLimits){32 << 10, 256, .name = "OpenCL"};
}

Target device_target(const DeviceLimits *limits, int real_bytes) {
    /* With more threads each has too few registers. A device that offers more memory is a processor, with caches. */
    enum { MOST_THREADS = 512, MOST_SHARED_BYTES = 256 << 10, REGISTERS = 128, LINE_BYTES = 128 };
    Machine machine = machine_pretending(ISA_INTERPRETER);
    machine.c_target = "gpu";
    machine.vector_bytes = 2 * real_bytes;
    machine.registers = REGISTERS * (int)sizeof(float) / machine.vector_bytes;
    machine.has_lane_masks = machine.has_quick_masked_stores = true;
    machine.line_bytes = machine.packet_bytes = LINE_BYTES;
    machine.local_store_bytes = min64(limits->shared_bytes, MOST_SHARED_BYTES);
    machine.block_threads = (int)min64(limits->threads, MOST_THREADS);
    /* Shared memory has no sets to crowd, and stands for the host's caches, on which no plan may depend. */
    for (int level = 0; level < CACHE_LEVELS; level++)
        machine.cache[level] = (Cache){machine.local_store_bytes, (int)(machine.local_store_bytes / LINE_BYTES)};
    memcpy(machine.name, limits->name, sizeof machine.name - 1);
    return (Target){machine, real_bytes};
}

static int64_t span_of(Context *context, Layout layout) {
    Span span = layout_span(context, layout);
    return span.high - span.low + llabs(layout.imaginary);
}

const DeviceCode *compile_for_device(Terms *t, Request given, whorl_gpu_api api, const char *name) {
    enum { LEAST_SHARED_BYTES = 1024 };
    Context *context = t->context;
    const Request *request =
        COPY(context, Request, (&(Request){given.target, given.formula, given.arrays, .threads = 1}), 1);
    if (request->target.machine.local_store_bytes < LEAST_SHARED_BYTES)
        context_fail(context, WHORL_INVALID, "a block needs at least %d bytes of shared memory", LEAST_SHARED_BYTES);
    if (request->formula->calls_blas || request->formula->threads)
        context_fail(context, WHORL_INVALID, "a formula for a GPU can have no MatMul and no par");
    DeviceCode *code = NEW(context, DeviceCode, 1);
    code->compiled = pipeline_compile(t, request);
    const Program *program = &code->compiled.program;
    code->schedule = schedule_launches(context, &request->target, program);
    code->schedule.span = max64(max64(span_of(context, request->arrays.in), span_of(context, request->arrays.out)),
                                code->schedule.workspace_bytes + program->second_bytes);
    code->tables = device_tables(context, program, request->target.real_bytes);
    code->source = text_create(context);
    print_device_source(&code->source, api, name, &code->schedule, &code->tables);
    return code;
}
