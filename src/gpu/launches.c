/* Cuts the passes into the fewest launches whose buffers fit shared memory, and orders their loops so that neighbouring
 * threads meet neighbouring addresses. */
#include "gpu/launches.h"

#include "base/integers.h"
#include "gpu/storage.h"

#include <stdlib.h>

bool is_in_shared_memory(const Schedule *s, const Pass *pass, int stream) {
    return pass->buffer[stream] != NONE && s->storage[pass->buffer[stream]].is_shared;
}

int64_t step_of(const Schedule *s, const Launch *launch, const Pass *pass, int stream, int loop) {
    int buffer = pass->buffer[stream];
    if (loop == TILE && is_in_shared_memory(s, pass, stream)) return s->storage[buffer].tile_step;
    if (loop == TILE) return launch->depth ? step_of(s, launch, pass, stream, launch->order[0]) : 0;
    if (buffer == NONE || loop >= s->all.program->buffers.items[buffer].depth)
        return pass->kernel->streams[stream].motion[loop].step / s->all.target->real_bytes;
    /* Before the workspace is laid out, any large step will do. */
    return s->storage[buffer].steps ? s->storage[buffer].steps[loop] : MAX_SIZE - loop;
}

/* The least step by which the loop moves any of the pass's data in that kind of memory; INT64_MAX if none. */
static int64_t least_step(const Schedule *s, const Launch *launch, const Pass *pass, int loop, bool in_shared_memory) {
    int64_t least = INT64_MAX;
    for (int stream = 0; stream < pass->kernel->stream_count; stream++) {
        if (!holds_data(pass, stream) || is_in_shared_memory(s, pass, stream) != in_shared_memory) continue;
        int64_t step = llabs(step_of(s, launch, pass, stream, loop));
        if (step) least = min64(least, step);
    }
    return least;
}

static void insert_by_key(int *order, int64_t *keys, int count, int item, int64_t key) {
    for (; count > 0 && keys[count - 1] >= key; count--) {
        order[count] = order[count - 1];
        keys[count] = keys[count - 1];
    }
    order[count] = item;
    keys[count] = key;
}

const int *thread_order(Context *context, const Schedule *s, const Launch *launch, const Pass *pass) {
    int count = pass->depth - launch->depth + 1, *order = NEW(context, int, count);
    int64_t *keys = NEW(context, int64_t, count);
    bool is_within_block = true;
    for (int stream = 0; stream < STREAM_TABLE; stream++)
        is_within_block &= !holds_data(pass, stream) || is_in_shared_memory(s, pass, stream);
    for (int i = 0; i < count; i++) {
        int loop = i ? launch->depth + i - 1 : TILE;
        insert_by_key(order, keys, i, loop, least_step(s, launch, pass, loop, is_within_block));
    }
    return order;
}

static void order_copies(Context *context, const Schedule *s, Launch *launch) {
    int *order = NEW(context, int, launch->depth);
    int64_t *keys = NEW(context, int64_t, launch->depth);
    for (int loop = 0; loop < launch->depth; loop++) {
        int64_t key = INT64_MAX;
        for (int p = launch->first; p < launch->end; p++)
            key = min64(key, least_step(s, launch, &s->all.passes.items[p], loop, false));
        insert_by_key(order, keys, loop, loop, key);
    }
    launch->order = order;
}

/* The bytes from copy to copy, where a pass's threads follow the copies through device memory; otherwise INT64_MAX. */
static int64_t bytes_between_copies(Context *context, const Schedule *s, const Launch *launch) {
    int64_t least = INT64_MAX;
    for (const Pass *pass = s->all.passes.items + launch->first; pass < s->all.passes.items + launch->end; pass++) {
        int64_t step = least_step(s, launch, pass, TILE, false);
        if (step < MAX_SIZE && *thread_order(context, s, launch, pass) == TILE)
            least = min64(least, step * s->all.target->real_bytes);
    }
    return least;
}

static int64_t bytes_of_copy(const Schedule *s, const Launch *launch, const Pass *pass) {
    return trips_between(pass, launch->depth, pass->depth) * max64(pass->data_loads, 1) * s->all.target->real_bytes;
}

static Launch with_threads_for(Context *context, Schedule *s, Launch launch, const Pass *pass) {
    /* Past the first, fewer blocks fit a processor's registers, and that is worth it only to save a trip. */
    enum { USUAL_KEPT_BYTES = 256, MOST_KEPT_BYTES = 768, KEPT_BYTES_OF_A_BLOCK = 224 << 10 };
    const Machine *machine = &s->all.target->machine;
    int64_t tasks = tasks_of(&launch, pass), most = machine->block_threads;
    launch.threads = (int)min64(round_up(ceiling_division(tasks, ceiling_division(tasks, most)), WARP), most);
    launch.shared_bytes = place_in_shared_memory(context, s, &launch, USUAL_KEPT_BYTES);
    if (launch.shared_bytes > machine->local_store_bytes && launch.tile == 1)
        launch.shared_bytes =
            place_in_shared_memory(context, s, &launch, min64(MOST_KEPT_BYTES, KEPT_BYTES_OF_A_BLOCK / launch.threads));
    return launch;
}

/* Enough threads for the longest kernel among the passes that count, so that shorter ones take several rounds; or for
 * the shortest, if that saves shared memory. */
static Launch with_tile(Context *context, Schedule *s, Launch launch, int64_t tile) {
    const Pass *first = s->all.passes.items + launch.first, *end = s->all.passes.items + launch.end;
    const Pass *longest = NULL, *shortest = NULL;
    int64_t most_bytes = 0;
    for (const Pass *pass = first; pass < end; pass++) most_bytes = max64(most_bytes, bytes_of_copy(s, &launch, pass));
    for (const Pass *pass = first; pass < end; pass++) {
        if (4 * bytes_of_copy(s, &launch, pass) <= 3 * most_bytes) continue;
        if (!longest || pass->data_loads > longest->data_loads) longest = pass;
        if (!shortest || pass->data_loads < shortest->data_loads) shortest = pass;
    }
    launch.tile = tile;
    if (shortest == longest) return with_threads_for(context, s, launch, longest ? longest : first);
    int64_t with_more = with_threads_for(context, s, launch, shortest).shared_bytes;
    launch = with_threads_for(context, s, launch, longest);
    return with_more < launch.shared_bytes ? with_threads_for(context, s, launch, shortest) : launch;
}

/* Doubles the tile until it fills a sector; and then, while several blocks fit a processor and there are enough of
 * them, until it has a few warps and fills a packet. */
static Launch with_best_tile(Context *context, Schedule *s, Launch launch) {
    enum { GOOD_THREADS = 128, BLOCKS_IN_A_PROCESSOR = 3, ENOUGH_BLOCKS = 256, ENOUGH_WARPS = 2 };
    const Machine *machine = &s->all.target->machine;
    order_copies(context, s, &launch);
    int64_t spacing = min64(bytes_between_copies(context, s, &launch), machine->packet_bytes);
    while (launch.tile < launch.copies) {
        Launch wider = with_tile(context, s, launch, min64(2 * launch.tile, launch.copies));
        bool has_room = BLOCKS_IN_A_PROCESSOR * wider.shared_bytes <= machine->local_store_bytes &&
                        (blocks_of(&wider) >= ENOUGH_BLOCKS || wider.threads <= ENOUGH_WARPS * WARP);
        bool gains = launch.tile * spacing < machine->packet_bytes ||
                     launch.threads < min64(GOOD_THREADS, machine->block_threads);
        if (wider.shared_bytes > machine->local_store_bytes ||
            (launch.tile * spacing >= SECTOR_BYTES && !(has_room && gains)))
            break;
        launch = wider;
    }
    return with_tile(context, s, launch, launch.tile);
}

static Launch single_copies(Context *context, Schedule *s, int first, int end, int depth) {
    return with_tile(context, s,
                     (Launch){first, end, depth, .copies = trips_between(&s->all.passes.items[first], 0, depth)}, 1);
}

/* The end of the passes from first on that are in one loop of that depth, or of the one that is in none. */
static int end_of_node(const Schedule *s, int first, int end, int depth) {
    const Pass *passes = s->all.passes.items;
    int next = first + 1;
    while (passes[first].depth > depth && next < end && passes[next].depth > depth &&
           passes[next].loops[depth] == passes[first].loops[depth])
        next++;
    return next;
}

/* The end of the longest run of several nodes that one block can do, or 0. */
static int longest_run(Context *context, Schedule *s, int first, int end, int depth) {
    enum { MOST_PASSES = 64 }; /* which keeps this linear, and the kernels quick to compile */
    int64_t room = s->all.target->machine.local_store_bytes;
    int longest = 0, alone = end_of_node(s, first, end, depth);
    for (int stop = first, next = 0; stop < end && (next = end_of_node(s, stop, end, depth)) - first <= MOST_PASSES;
         stop = next) {
        for (int p = stop; p < next; p++)
            if (bytes_of_copy(s, &(Launch){.depth = depth}, &s->all.passes.items[p]) > room) return longest;
        if (next > alone && single_copies(context, s, first, next, depth).shared_bytes <= room) longest = next;
    }
    return longest;
}

static void cut(Context *context, Schedule *s, int first, int end, int depth) {
    for (int stop = 0; first < end; first = stop) {
        stop = longest_run(context, s, first, end, depth);
        if (!stop && s->all.passes.items[first].depth > depth) {
            cut(context, s, first, stop = end_of_node(s, first, end, depth), depth + 1);
            continue;
        }
        if (!stop) stop = first + 1;
        Launch launch = with_best_tile(context, s, single_copies(context, s, first, stop, depth));
        if (blocks_of(&launch) > INT32_MAX)
            context_fail(context, WHORL_TOO_LARGE, "a launch would have more than 2^31 blocks");
        PUSH(context, s->launches, launch);
    }
}

Schedule schedule_launches(Context *context, const Target *target, const Program *program) {
    enum { MOST_LAUNCHES = 4096 };
    Schedule s = {distributed_loops(context, target, program),
                  .storage = NEW(context, Storage, program->buffers.count)};
    s.waits = NEW(context, bool, s.all.passes.count);
    cut(context, &s, 0, s.all.passes.count, 0);
    if (s.launches.count > MOST_LAUNCHES)
        context_fail(context, WHORL_TOO_LARGE, "the formula needs more than %d launches", MOST_LAUNCHES);
    place_in_workspace(context, &s);
    return s;
}
