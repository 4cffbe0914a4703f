#include "cli/model/prediction.h"

#include <math.h>

/* Estimates for a Zen 5 core, which bench/model.sh puts to the test. The bounds depend on none of them. */

/* The share of the pipes that a kernel keeps busy between its stores. */
static const double PIPES_BUSY = 0.87;
/* In cycles: a store takes a pipe's turn and stands for the spills, and a call starts with empty pipes. */
static const double STORE_CYCLES = 0.9, CALL_CYCLES = 4;
/* The part of a kernel's arithmetic or traffic, whichever is shorter, that does not hide behind the other. */
static const double EXPOSED = 0.5;
/* Memory's latency slows a stream that nothing prefetches by this factor. */
static const double UNANNOUNCED_SLOWDOWN = 1.5;
/* In cycles: runs in the same sets evict each other, and each misses the TLB and restarts the prefetcher. */
static const double CROWDED_RUN_CYCLES = 10;
/* A barrier is a line sent to each thread, and one sent back, and each first has to be taken from its reader. */
static const double CROSSINGS_PER_BARRIER = 4;

static const double GIGA = 1e9;

double peak_flops(const Rates *rates, int real_bytes) {
    return GIGA * rates->peak_gflops * sizeof(double) / real_bytes;
}

/* On one core. */
static double arithmetic_seconds(const Demand *demand, const Machine *machine, const Rates *rates) {
    double fmas_per_second = peak_flops(rates, machine->vector_bytes) / 2; /* as if a vector were one lane */
    return fmax(demand->operations / machine->vector_pipes / (GIGA * rates->clock_ghz),
                demand->multiplications / fmas_per_second);
}

static double seconds_to_move(double bytes, const Rates *rates, int level, int threads) {
    if (bytes == 0) return 0;
    return bytes / GIGA /
           (threads > 1 ? fmin(threads * rates->one_core[level], rates->all_cores[level]) : rates->one_core[level]);
}

/* Short packets slow each core, which more cores make up for. */
static double traffic_seconds(const Demand *demand, const Rates *rates, int level, int threads) {
    double on_one_core = seconds_to_move(demand->bytes[level], rates, level, 1);
    for (int i = 0; level == LEVEL_MEMORY && i < PACKET_SIZES; i++)
        if (demand->packets[i] > 0)
            on_one_core += demand->packets[i] / GIGA * fmax(0, 1 / rates->packets[i] - 1 / rates->one_core[level]);
    return fmax(on_one_core / threads, seconds_to_move(demand->bytes[level], rates, level, threads));
}

static double kernel_seconds(const Demand *demand, const Work *work, const Machine *machine, const Rates *rates) {
    double overhead =
        (STORE_CYCLES * demand->stores + CALL_CYCLES * demand->calls + CROWDED_RUN_CYCLES * demand->crowded_runs) /
        (GIGA * rates->clock_ghz);
    double core = (arithmetic_seconds(demand, machine, rates) / PIPES_BUSY + overhead) / work->threads / work->balance;
    double traffic = 0;
    for (int level = 1; level < LEVEL_COUNT; level++) {
        double extra =
            demand->fetched[level] + (level == LEVEL_MEMORY) * (UNANNOUNCED_SLOWDOWN - 1) * demand->unannounced_bytes;
        traffic = fmax(traffic, traffic_seconds(demand, rates, level, work->threads) +
                                    seconds_to_move(extra, rates, level, work->threads));
    }
    core = fmax(core, traffic_seconds(demand, rates, 0, work->threads));
    return fmax(core, traffic) + EXPOSED * fmin(core, traffic);
}

Prediction predict(const Work *work, const Machine *machine, const Rates *rates) {
    Prediction p = {.arithmetic = arithmetic_seconds(&work->total, machine, rates) / work->threads,
                    .compulsory = seconds_to_move(work->array_bytes, rates, work->array_level, work->threads)};
    for (int level = 0; level < LEVEL_COUNT; level++) {
        p.traffic[level] = traffic_seconds(&work->total, rates, level, work->threads);
        if (p.traffic[level] > p.traffic[p.slowest_level]) p.slowest_level = level;
    }
    p.bound = fmax(p.arithmetic, p.traffic[p.slowest_level]);
    p.seconds = work->barriers * CROSSINGS_PER_BARRIER * rates->core_to_core_ns / GIGA;
    for (int i = 0; i < work->kernels.count; i++)
        p.seconds += kernel_seconds(&work->kernels.items[i], work, machine, rates);
    return p;
}

const char *level_name(const Machine *machine, int level) {
    static const char *const names[LEVEL_COUNT] = {"L1", "L2", "L3", "memory"};
    return level == 0 && machine->local_store_bytes ? "store" : names[level];
}

const char *binding_name(const Prediction *p, const Machine *machine) {
    return p->arithmetic >= p->bound ? "arithmetic" : level_name(machine, p->slowest_level);
}
