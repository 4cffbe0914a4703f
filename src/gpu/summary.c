#include "gpu/summary.h"

#include "base/integers.h"

/* In reals, of the first block's thread. */
static int64_t place_of(const Schedule *s, const Launch *launch, const Pass *pass, const int *order, int stream,
                        int64_t thread) {
    int64_t place = 0;
    for (int i = 0; i <= pass->depth - launch->depth; i++) {
        int64_t size = order[i] == TILE ? launch->tile : trips_of(pass, order[i]), index = thread % size;
        thread /= size;
        if (order[i] != TILE) place += index * step_of(s, launch, pass, stream, order[i]);
        for (const int *loop = launch->order; order[i] == TILE && loop < launch->order + launch->depth;
             index /= trips_of(pass, *loop++))
            place += index % trips_of(pass, *loop) * step_of(s, launch, pass, stream, *loop);
    }
    return place;
}

static double share_used(Context *context, const Schedule *s, const Launch *launch, const Pass *pass, int stream) {
    const int *order = thread_order(context, s, launch, pass);
    int64_t sectors[WARP], threads = min64(tasks_of(launch, pass), WARP), real_bytes = s->all.target->real_bytes;
    int count = 0, parts = 1;
    for (int64_t thread = 0; thread < threads; thread++) {
        int64_t place = place_of(s, launch, pass, order, stream, thread),
                sector = (place * real_bytes + MAX_SIZE) / SECTOR_BYTES;
        int known = 0;
        while (known < count && sectors[known] != sector) known++;
        if (known == count) sectors[count++] = sector;
        if (thread == 1) parts = place % 2 ? 1 : 2;
    }
    int64_t used = threads * parts * real_bytes;
    return count > 1 && used < (int64_t)count * SECTOR_BYTES ? (double)used / (count * SECTOR_BYTES) : 1;
}

static bool is_mapped(const Pass *pass, int stream) {
    for (const Op *op = pass->block.ops.items; op < pass->block.ops.items + pass->block.ops.count; op++)
        if (is_access(op) && op->access.stream == stream && op->access.index_stream != NONE) return true;
    return false;
}

static const char *use_of(Context *context, const Schedule *s, const Launch *launch, const Pass *pass, int stream) {
    return is_mapped(pass, stream) ? "by a map"
                                   : formatted(context, "%.0f%%", 100 * share_used(context, s, launch, pass, stream));
}

void schedule_print(Text *text, const Schedule *s) {
    for (const Launch *launch = s->launches.items; launch < s->launches.items + s->launches.count; launch++) {
        text_print(text, "%lld block%s of %d threads, with %lld bytes of shared memory:", (long long)blocks_of(launch),
                   blocks_of(launch) == 1 ? "" : "s", launch->threads, (long long)launch->shared_bytes);
        for (const Pass *pass = s->all.passes.items + launch->first; pass < s->all.passes.items + launch->end; pass++) {
            text_print(text, " %lld x %lld", (long long)tasks_of(launch, pass),
                       (long long)max64(pass->kernel->term->rows, pass->kernel->term->columns));
            for (int stream = 0; stream < STREAM_TABLE; stream++)
                if (holds_data(pass, stream) && !is_in_shared_memory(s, pass, stream))
                    text_print(text, " (%s %s)", stream == STREAM_IN ? "reads" : "writes",
                               use_of(text->context, s, launch, pass, stream));
            text_print(text, pass + 1 < s->all.passes.items + launch->end ? "," : "\n");
        }
    }
}
