#include "cli/model/rates.h"

#include "cli/model/bandwidth.h"
#include "cli/model/latency.h"
#include "cli/model/peak.h"

#include <math.h>

typedef struct {
    bool levels[LEVEL_COUNT], packets[PACKET_SIZES], all_cores;
} Needs;

static double giga(double rate) { return 1e-9 * rate; }

static Rates measure(Context *context, const Machine *host, const Needs *needs) {
    int cores = needs->all_cores ? machine_cores(host) : 1;
    Rates rates = {.peak_gflops = giga(measure_peak(context, &(Target){*host, sizeof(double)}))};
    rates.clock_ghz = giga(measure_clock());
    if (cores > 1) rates.core_to_core_ns = 1e9 * measure_core_to_core();
    const Sweeper sweeper = sweeper_create(context, host, cores, needs->levels[LEVEL_MEMORY]);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        if (!needs->levels[level]) continue;
        rates.one_core[level] = giga(measure_bandwidth(&sweeper, level, 1));
        rates.all_cores[level] =
            fmax(rates.one_core[level], cores > 1 ? giga(measure_bandwidth(&sweeper, level, cores)) : 0);
    }
    for (int i = 0; i < PACKET_SIZES; i++)
        if (needs->packets[i]) rates.packets[i] = giga(measure_packets(&sweeper, SMALLEST_PACKET_BYTES << i, 1));
    return rates;
}

Rates measure_rates(Context *context, const Machine *host) {
    Needs needs = {.all_cores = true};
    for (int level = 0; level < LEVEL_COUNT; level++) needs.levels[level] = true;
    for (int i = 0; i < PACKET_SIZES; i++) needs.packets[i] = true;
    return measure(context, host, &needs);
}

Rates measure_rates_for(Context *context, const Machine *host, const Work *works, int count) {
    Needs needs = {0};
    for (const Work *work = works; work < works + count; work++) {
        needs.all_cores |= work->threads > 1;
        needs.levels[work->array_level] = true;
        for (int level = 0; level < LEVEL_COUNT; level++) needs.levels[level] |= work->total.bytes[level] > 0;
        for (int i = 0; i < PACKET_SIZES; i++) needs.packets[i] |= work->total.packets[i] > 0;
    }
    return measure(context, host, &needs);
}
