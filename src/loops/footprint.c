#include "loops/footprint.h"

#include <math.h>
#include <stdlib.h>

int access_bytes(const Block *block, const Op *op) {
    if (!is_access(op)) return 0;
    return block->real_bytes * (op->access.broadcast ? 1 : __builtin_popcount(op->access.lanes));
}

typedef struct {
    double start, length;
} Run;

static int by_start(const void *a, const void *b) {
    double x = ((const Run *)a)->start, y = ((const Run *)b)->start;
    return (x > y) - (x < y);
}

typedef LIST(Run) Runs;

static Footprint joined(Runs runs, double base) {
    if (runs.count == 0) return (Footprint){0};
    qsort(runs.items, (size_t)runs.count, sizeof(Run), by_start);
    double start = -INFINITY, end = -INFINITY, covered = 0, count = 0, spacing = INFINITY;
    for (const Run *run = runs.items; run < runs.items + runs.count; run++) {
        if (run->start > end) {
            spacing = fmin(spacing, run->start - start);
            start = end = run->start;
            count++;
        }
        covered += fmax(0, run->start + run->length - end);
        end = fmax(end, run->start + run->length);
    }
    return (Footprint){base + runs.items[0].start, base + end, covered / count, count, spacing};
}

Pattern pattern_of(Context *context, const Kernel *kernel, int stream) {
    const Block *block = &kernel->block;
    Pattern pattern = {.mirror_stream = NONE, .index_table = NONE};
    Runs plain = {0}, mirrored = {0};
    double indexed_bytes = 0; /* taken to lie end to end */
    for (const Op *op = block->ops.items; op < block->ops.items + block->ops.count; op++) {
        double bytes = access_bytes(block, op);
        if (bytes == 0) continue;
        const Access *access = &op->access;
        bool reads_table = access->index_stream != NONE && access->index_offset != NONE;
        if (reads_table && access->index_stream == stream)
            PUSH(context, plain, (Run){(double)access->index_offset, sizeof(int64_t)});
        if (access->stream != stream) continue;
        Run run = {(double)access->offset + block->real_bytes * __builtin_ctz(access->lanes), bytes};
        if (reads_table) {
            PUSH(context, plain, (Run){indexed_bytes, bytes});
            indexed_bytes += bytes;
            pattern.index_table = access->index_stream;
        } else if (access->index_stream != NONE) {
            PUSH(context, mirrored, run);
            pattern.mirror_stream = access->index_stream;
        } else {
            PUSH(context, plain, run);
        }
    }
    pattern.plain = joined(plain, (double)kernel->streams[stream].offset);
    pattern.mirrored = joined(mirrored, (double)kernel->streams[stream].offset);
    return pattern;
}

/* So many copies, each a step further on. */
typedef struct {
    double step, count;
} Repeat;

static int by_step(const void *a, const void *b) {
    double x = ((const Repeat *)a)->step, y = ((const Repeat *)b)->step;
    return (x > y) - (x < y);
}

/* Each loop moves the stream, and also the index and the table, where there are such. */
static Footprint swept(Footprint f, const Motion *own, const Motion *index, const Motion *table, Loops loops) {
    if (f.runs == 0) return f;
    Repeat repeats[loops.end - loops.first + 1];
    int count = 0;
    repeats[count++] = (Repeat){f.spacing, f.runs};
    f.spacing = INFINITY;
    f.runs = 1;
    for (int d = loops.first; d < loops.end; d++) {
        double trips = (double)loops.trips[d], step = (double)(own[d].step + (index ? index[d].step : 0));
        if (step != 0 && trips > 1) {
            double reach = step * (trips - 1) - (double)(own[d].back + (index ? index[d].back : 0));
            *(reach < 0 ? &f.low : &f.high) += reach;
            repeats[count++] = (Repeat){fabs(reach) / (trips - 1), trips};
        } else if (table && table[d].step) {
            f.runs *= trips;
        }
    }
    qsort(repeats, (size_t)count, sizeof(Repeat), by_step);
    for (const Repeat *repeat = repeats; repeat < repeats + count; repeat++) {
        if (repeat->step <= f.run) {
            f.run += repeat->step * (repeat->count - 1);
        } else {
            f.runs *= repeat->count;
            f.spacing = fmin(f.spacing, repeat->step);
        }
    }
    if (table) f.high = fmax(f.high, f.low + f.run * f.runs);
    return f;
}

static const Motion *motion_if_any(const Kernel *kernel, int stream) {
    return stream == NONE ? NULL : kernel->streams[stream].motion;
}

Footprint footprint_of(const Kernel *kernel, int stream, const Pattern *pattern, Loops loops) {
    const Motion *own = kernel->streams[stream].motion;
    Footprint a = swept(pattern->plain, own, NULL, motion_if_any(kernel, pattern->index_table), loops),
              b = swept(pattern->mirrored, own, motion_if_any(kernel, pattern->mirror_stream), NULL, loops);
    if (a.runs == 0 || b.runs == 0) return a.runs == 0 ? b : a;
    double runs = a.runs + b.runs;
    return (Footprint){fmin(a.low, b.low), fmax(a.high, b.high), (a.run * a.runs + b.run * b.runs) / runs, runs,
                       fmin(a.spacing, b.spacing)};
}

double footprint_bytes(Footprint f, int line_bytes) { return fmin(f.runs * fmax(f.run, line_bytes), f.high - f.low); }
