#include "loops/streaming.h"

#include "base/integers.h"

/* Enough to cover the memory's latency, and few enough to stay in the cache until they are used. */
enum { BYTES_IN_FLIGHT = 8192 };

static bool is_access_to(const Op *op, int stream) {
    return (op->opcode == OP_LOAD || op->opcode == OP_STORE) && op->access.stream == stream;
}

/* A store past the caches is a whole, aligned vector. */
static bool can_bypass(const Kernel *kernel, int stream, const Nest *nest) {
    const Block *block = &kernel->block;
    int64_t offsets = 0;
    for (int l = 0; l < nest->depth; l++)
        offsets |= kernel->streams[stream].motion[l].step | kernel->streams[stream].motion[l].back;
    for (int i = 0; i < block->ops.count; i++) {
        const Op *op = &block->ops.items[i];
        if (!is_access_to(op, stream)) continue;
        if (op->access.lanes != all_lanes(block) || op->access.index_stream != NONE || op->operand[0] != NONE)
            return false;
        offsets |= op->access.offset;
    }
    return nest->depth > 0 && !block->in_place && offsets % block_vector_bytes(block) == 0;
}

/* Some trips ahead in the innermost loop that is long enough to have them. */
static int64_t distance_ahead(const Kernel *kernel, int stream, const Nest *nest) {
    int64_t bytes = 0;
    for (int i = 0; i < kernel->block.ops.count; i++)
        bytes += is_access_to(&kernel->block.ops.items[i], stream) * block_vector_bytes(&kernel->block);
    for (int l = nest->depth - 1; l >= 0 && bytes > 0; bytes *= nest->trips[l--]) {
        int64_t trips = ceiling_division(BYTES_IN_FLIGHT, bytes);
        if (l == 0 || 4 * trips <= nest->trips[l])
            return min64(trips, nest->trips[l] - 1) * kernel->streams[stream].motion[l].step;
    }
    return 0;
}

void plan_streaming(Kernel *kernel, int stream, const Port *port, const Nest *nest) {
    if (!port->is_far || (stream == STREAM_OUT && kernel->block.in_place)) return;
    kernel->streams[stream].ahead = distance_ahead(kernel, stream, nest);
    kernel->streams[stream].bypasses = port->bypasses && can_bypass(kernel, stream, nest);
}
