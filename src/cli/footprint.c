#include "cli/footprint.h"

#include <math.h>
#include <stdlib.h>

int access_bytes(const Block *block, const Op *op) {
    if (op->opcode != OP_LOAD && op->opcode != OP_STORE) return 0;
    return block->real_bytes * (op->access.broadcast ? 1 : __builtin_popcount(op->access.lanes));
}

typedef struct {
    double start, length;
} Run;

static int by_start(const void *a, const void *b) {
    double x = ((const Run *)a)->start, y = ((const Run *)b)->start;
    return (x > y) - (x < y);
}

Pattern pattern_of(Context *context, const Kernel *kernel, int stream) {
    const Block *block = &kernel->block;
    Pattern pattern = {.index_stream = NONE};
    LIST(Run) runs = {0};
    double indexed_bytes = 0; /* taken to lie end to end */
    for (const Op *op = block->ops.items; op < block->ops.items + block->ops.count; op++) {
        double bytes = access_bytes(block, op);
        if (bytes == 0) continue;
        const Access *access = &op->access;
        if (access->index_stream == stream) PUSH(context, runs, (Run){(double)access->index_offset, sizeof(int64_t)});
        if (access->stream != stream) continue;
        if (access->index_stream == NONE) {
            PUSH(context, runs,
                 (Run){(double)access->offset + block->real_bytes * __builtin_ctz(access->lanes), bytes});
        } else {
            PUSH(context, runs, (Run){indexed_bytes, bytes});
            indexed_bytes += bytes;
            pattern.index_stream = access->index_stream;
        }
    }
    if (runs.count == 0) return pattern;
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
    double base = (double)kernel->streams[stream].offset;
    pattern.once = (Footprint){base + runs.items[0].start, base + end, covered / count, count, spacing};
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

Footprint footprint_of(const Kernel *kernel, int stream, const Pattern *pattern, const int64_t *trips, int first,
                       int depth) {
    Footprint f = pattern->once;
    if (f.runs == 0) return f;
    Repeat repeats[depth - first + 1];
    int count = 0;
    repeats[count++] = (Repeat){f.spacing, f.runs};
    f.spacing = INFINITY;
    f.runs = 1;
    for (int d = first; d < depth; d++) {
        Motion motion = kernel->streams[stream].motion[d];
        if (motion.step && trips[d] > 1) {
            double reach = (double)motion.step * (double)(trips[d] - 1) - (double)motion.back;
            *(reach < 0 ? &f.low : &f.high) += reach;
            repeats[count++] = (Repeat){fabs(reach) / (double)(trips[d] - 1), (double)trips[d]};
        } else if (pattern->index_stream != NONE && kernel->streams[pattern->index_stream].motion[d].step) {
            f.runs *= (double)trips[d];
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
    if (pattern->index_stream != NONE) f.high = fmax(f.high, f.low + f.run * f.runs);
    return f;
}

double footprint_bytes(Footprint f, int line_bytes) { return fmin(f.runs * fmax(f.run, line_bytes), f.high - f.low); }
