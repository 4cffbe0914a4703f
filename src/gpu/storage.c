#include "gpu/storage.h"

#include "base/integers.h"

typedef struct {
    const Launch *launch; /* NULL for the workspace */
    int64_t kept_bytes;
    LIST(int) placed;
} Room;

static bool is_within(Life life, int first, int end) { return life.first >= first && life.last < end; }

/* A thread can keep all that it loads in the pass, until the others have loaded too. */
static bool can_wait(const Schedule *s, const Room *room, int index) {
    const Launch *launch = room->launch;
    const Pass *pass = &s->all.passes.items[index];
    int64_t rounds = ceiling_division(tasks_of(launch, pass), launch->threads);
    return rounds == 1 || rounds * pass->data_loads * s->all.target->real_bytes <= room->kept_bytes;
}

static bool hands_over(Life from, Life to) { return from.last == to.first && !from.last_writes && !to.first_reads; }

static int launch_with(const Schedule *s, int pass) {
    int l = 0;
    while (s->launches.items[l].end <= pass) l++;
    return l;
}

/* Blocks of one launch are at different passes, so the workspace is free again only between launches. */
static bool are_apart_in_time(const Schedule *s, const Room *room, Life a, Life b) {
    if (a.first > b.first) return are_apart_in_time(s, room, b, a);
    if (!room->launch) return launch_with(s, a.last) < launch_with(s, b.first);
    return a.last < b.first || (hands_over(a, b) && can_wait(s, room, b.first));
}

static bool overlap(const Storage *a, const Storage *b) {
    return a->start < b->start + b->size && b->start < a->start + a->size;
}

/* Returns its end. */
static int64_t fit(Context *context, Schedule *s, Room *room, int buffer) {
    Storage *own = &s->storage[buffer];
    own->start = 0;
    for (int i = 0; i < room->placed.count; i++) {
        const Storage *other = &s->storage[room->placed.items[i]];
        if (!overlap(own, other) ||
            are_apart_in_time(s, room, s->all.lives[buffer], s->all.lives[room->placed.items[i]]))
            continue;
        own->start = other->start + other->size;
        i = -1;
    }
    for (int i = 0; room->launch && i < room->placed.count; i++) {
        Life a = s->all.lives[buffer], b = s->all.lives[room->placed.items[i]];
        if (overlap(own, &s->storage[room->placed.items[i]]) && (a.last == b.first || b.last == a.first))
            s->waits[max64(a.first, b.first)] = true;
    }
    PUSH(context, room->placed, buffer);
    return checked_sum(context, own->start, own->size);
}

/* In shared memory, copies are an odd number of pairs apart, so that threads across them meet different banks.
 * Otherwise, whole sectors. */
static int64_t spaced(const Schedule *s, int64_t reals, bool is_shared) {
    return is_shared ? 2 * (ceiling_division(reals, 2) | 1) : round_up(reals, SECTOR_BYTES / s->all.target->real_bytes);
}

static void lay_out(Context *context, Schedule *s, const Launch *launch, int index) {
    Buffer buffer = s->all.program->buffers.items[index];
    const Pass *user = &s->all.passes.items[s->all.lives[index].first];
    Storage *own = &s->storage[index];
    *own = (Storage){launch != NULL, .steps = NEW(context, int64_t, buffer.depth)};
    int64_t step = spaced(s, buffer.bytes / s->all.target->real_bytes, own->is_shared);
    for (int loop = buffer.depth - 1; loop >= (launch ? launch->depth : 0); loop--)
        step = spaced(s, checked_product(context, own->steps[loop] = step, trips_of(user, loop)), own->is_shared);
    own->tile_step = step;
    own->size = launch ? checked_product(context, step, launch->tile) : step;
}

int64_t place_in_shared_memory(Context *context, Schedule *s, const Launch *launch, int64_t kept_bytes) {
    Room room = {launch, kept_bytes};
    int64_t reals = 0;
    for (int p = launch->first; p < launch->end; p++) s->waits[p] = false;
    for (int p = launch->first; p < launch->end; p++) {
        int b = s->all.passes.items[p].buffer[STREAM_OUT];
        if (b == NONE || s->all.lives[b].first != p) continue;
        s->storage[b] = (Storage){0};
        if (!is_within(s->all.lives[b], launch->first, launch->end) ||
            s->all.program->buffers.items[b].depth < launch->depth)
            continue;
        lay_out(context, s, launch, b);
        reals = max64(reals, fit(context, s, &room, b));
    }
    return reals * s->all.target->real_bytes;
}

void place_in_workspace(Context *context, Schedule *s) {
    Room room = {0};
    for (int b = 0; b < s->all.program->buffers.count; b++) {
        if (s->all.lives[b].first == NONE || s->storage[b].is_shared) continue;
        lay_out(context, s, NULL, b);
        s->workspace_bytes = max64(s->workspace_bytes, fit(context, s, &room, b) * s->all.target->real_bytes);
    }
}
