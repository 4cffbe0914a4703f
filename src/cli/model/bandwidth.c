#include "cli/model/bandwidth.h"

#include "base/clock.h"
#include "base/integers.h"
#include "run/executable.h"
#include "run/pages.h"
#include "run/workers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEP_BYTES = 1024,         /* of one trip through a cache: enough vectors to hide the loop */
    ROUND_BYTES = 64 << 20,    /* each thread's in one round, which then takes far longer than waking it */
    CACHES_IN_ARRAY = 8,       /* input and output each hold four last caches, so that few lines are still there */
    MOST_BYTES = 1 << 30,      /* which bounds the time */
    LEAST_SHARE = 8 << 20,     /* of memory for a thread: rows that are far apart, and many */
    ROW_BYTES = 16 << 10,      /* from one packet to the next: too far for the hardware's prefetchers */
    BYTES_IN_FLIGHT = 8 << 10, /* as for a streamed transform */
    LEAST_ROUNDS = 3,
};
static const double SECONDS_FOR_A_RATE = 0.02;

/* Each thread's data: well within the level, and well beyond the one before it where there is room. */
static int64_t cached_bytes(const Machine *host, int level, int threads) {
    int64_t room = host->cache[level].bytes / (level == CACHE_LEVELS - 1 ? sharing_last_cache(host, threads) : 1);
    return round_up(level == 0 ? room / 2 : min64(room / 2, 4 * host->cache[level - 1].bytes), STEP_BYTES);
}

Sweeper sweeper_create(Context *context, const Machine *host, int threads, bool reaches_memory) {
    int64_t bytes = 0;
    for (int level = 0; level < CACHE_LEVELS; level++) bytes = max64(bytes, threads * cached_bytes(host, level, 1));
    int64_t last_caches =
        ceiling_division(threads, sharing_last_cache(host, threads)) * host->cache[CACHE_LEVELS - 1].bytes;
    if (reaches_memory)
        bytes = max64(bytes, max64(min64(CACHES_IN_ARRAY * last_caches, MOST_BYTES), (int64_t)threads * LEAST_SHARE));
    char **memory = context_owned(context, sizeof *memory, free_owned);
    *memory = exceeds_machine((size_t)bytes) ? NULL : allocate_for_streaming((size_t)bytes);
    if (!*memory)
        context_fail(context, WHORL_NO_MEMORY, "out of memory: measuring the bandwidth takes %lld bytes",
                     (long long)bytes);
    workers_prepare(threads);
    return (Sweeper){context, host, memset(*memory, 1, (size_t)bytes), bytes};
}

/* Two loops around a copy of `bytes`. Both of its streams move alike. */
typedef struct {
    int64_t bytes, trips[2];
    Motion motion[2];
    int64_t ahead, out_offset; /* in place if the latter is 0; otherwise the stores go past the caches */
} Sweep;

static const Executable *compile_sweep(const Sweeper *s, const Sweep *sweep) {
    int width = s->host->vector_bytes;
    Builder b = {.context = s->context, .block = {sizeof(double), width / (int)sizeof(double)}};
    for (Access access = {.lanes = all_lanes(&b.block), .index_stream = NONE}; access.offset < sweep->bytes;
         access.offset += width) {
        access.stream = STREAM_IN;
        int value = build_load(&b, access, NONE);
        access.stream = STREAM_OUT;
        build_store(&b, access, NONE, value);
    }
    Kernel kernel = {.block = block_schedule(s->context, &b.block),
                     .streams = {{.memory = MEMORY_INPUT, .motion = sweep->motion},
                                 {.memory = MEMORY_OUTPUT, .motion = sweep->motion, .bypasses = sweep->out_offset != 0},
                                 {MEMORY_INPUT,
                                  sweep->ahead,
                                  sweep->motion,
                                  {1, 0, ceiling_division(sweep->bytes, s->host->line_bytes), s->host->line_bytes}}},
                     .stream_count = STREAM_TABLE + (sweep->ahead != 0)};
    Node body = {NODE_KERNEL, .kernel = &kernel}, inner = {NODE_LOOP, .loop = {sweep->trips[1], &body}},
         outer = {NODE_LOOP, .loop = {sweep->trips[0], &inner}};
    return executable_for_context(s->context, s->host->isa, &(Program){.first = &outer});
}

typedef struct {
    const Executable *executable;
    char *memory, *workspaces;
    int64_t share_bytes, out_offset, workspace_bytes;
} Round;

static void run_share(void *argument, int thread) {
    const Round *r = argument;
    char *in = r->memory + thread * r->share_bytes;
    executable_run(r->executable, in, in + r->out_offset, r->workspaces + thread * r->workspace_bytes);
}

static int64_t share_of(const Sweeper *s, int threads) { return s->bytes / threads / STEP_BYTES * STEP_BYTES; }

static double bandwidth_of(const Sweeper *s, const Sweep *sweep, int threads) {
    Round round = {compile_sweep(s, sweep), s->memory, NULL, share_of(s, threads), sweep->out_offset};
    round.workspace_bytes = (int64_t)round.executable->workspace_bytes + STEP_BYTES; /* no line is shared */
    round.workspaces = NEW(s->context, char, threads *round.workspace_bytes);
    double best = INFINITY, deadline = seconds_now() + SECONDS_FOR_A_RATE;
    for (int i = 0; i < LEAST_ROUNDS || seconds_now() < deadline; i++) {
        double start = seconds_now();
        workers_run(run_share, &round, threads);
        best = fmin(best, seconds_now() - start);
    }
    return 2 * (double)(threads * sweep->trips[0] * sweep->trips[1] * sweep->bytes) / best;
}

/* Down the columns of a matrix, a packet wide. Rows are an odd number of packets long, to use all sets and banks. */
double measure_packets(const Sweeper *s, int packet_bytes, int threads) {
    int64_t columns = ROW_BYTES / packet_bytes + 1, row = columns * packet_bytes, rows = share_of(s, threads) / 2 / row;
    Sweep sweep = {
        packet_bytes, {columns, rows}, {{packet_bytes}, {row}}, BYTES_IN_FLIGHT / packet_bytes * row, rows * row};
    return bandwidth_of(s, &sweep, threads);
}

/* In place, so that no line is fetched only to be overwritten. Memory may do better with stores past the caches. */
double measure_bandwidth(const Sweeper *s, int level, int threads) {
    int64_t bytes = level == LEVEL_MEMORY ? share_of(s, threads) : cached_bytes(s->host, level, threads);
    Sweep sweep = {STEP_BYTES, {ceiling_division(ROUND_BYTES, bytes), bytes / STEP_BYTES}, {{0}, {STEP_BYTES}}};
    double in_place = bandwidth_of(s, &sweep, threads);
    if (level < LEVEL_MEMORY) return in_place;
    return fmax(in_place, measure_packets(s, SMALLEST_PACKET_BYTES << (PACKET_SIZES - 1), threads));
}
