#include "cli/model/peak.h"

#include "base/clock.h"
#include "plan/timing.h"

#include <math.h>

/* Enough chains to hide an FMA's latency on two pipes, and few enough for 16 registers. */
enum { CHAINS = 12, ROUNDS = 64, TRIPS = 100 };

double measure_peak(Context *context, const Target *target) {
    int bytes = target->machine.vector_bytes;
    Builder b = {.context = context, .block = {target->real_bytes, bytes / target->real_bytes}};
    Access access = {.stream = STREAM_IN, .lanes = all_lanes(&b.block), .index_stream = NONE};
    int factor = build_load(&b, access, NONE), chains[CHAINS];
    for (int i = 0; i < CHAINS * ROUNDS; i++) {
        access.offset = (int64_t)(i + 1) * bytes;
        int sum = i < CHAINS ? build_load(&b, access, NONE) : chains[i % CHAINS];
        chains[i % CHAINS] = build_arithmetic(&b, OP_FMA, factor, factor, sum);
    }
    access.stream = STREAM_OUT;
    for (int c = 0; c < CHAINS; c++) {
        access.offset = (int64_t)c * bytes;
        build_store(&b, access, NONE, chains[c]);
    }
    Motion still = {0};
    Kernel kernel = {
        NULL, block_schedule(context, &b.block), {{MEMORY_INPUT, 0, &still}, {MEMORY_OUTPUT, 0, &still}}, STREAM_TABLE};
    Node body = {NODE_KERNEL, .kernel = &kernel}, loop = {NODE_LOOP, .loop = {TRIPS, &body}};
    Program program = {.first = &loop};
    const Executable *executable = executable_for_context(context, target->machine.isa, &program);
    char *memory = arena_allocate_pages(context, (int64_t)2 * (CHAINS + 1) * bytes);
    double seconds = time_executable(executable, memory, memory + (ptrdiff_t)(CHAINS + 1) * bytes,
                                     NEW(context, char, (int64_t)executable->workspace_bytes), 1e-3, 10);
    return program_counts(&program).flops / seconds;
}

/* A chain of additions takes a cycle each. The step is hidden, as some cores add constants while they rename. */
double measure_clock(void) {
    enum { ADDITIONS = 1 << 19, ATTEMPTS = 30 };
    double best = INFINITY;
    uint64_t sum = 0, step = 1;
    __asm__ volatile("" : "+r"(step));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double start = seconds_now();
#pragma GCC unroll 8
        for (unsigned i = 0; i < ADDITIONS; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum));
        }
        best = fmin(best, seconds_now() - start);
    }
    return ADDITIONS / best;
}
