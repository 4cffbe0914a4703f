/* One core's way through a script. Printed programs carry this text, and whorl model counts transfers with it. */
#ifndef WHORL_DMA_WALK_INCLUDED
#define WHORL_DMA_WALK_INCLUDED

#include "gen/templates/dma/script.h"

/* Its tag is twice its slot, and one more for a put. The peer is -1 for main memory. */
typedef struct {
    int64_t local, bytes;
    uint64_t address;
    int peer, tag;
} dma_transfer;

typedef struct {
    const dma_script *script;
    int64_t core;
    uint64_t arrays[2]; /* in main memory */
    void *user;
    dma_transfer growing; /* not yet started, since the next run may continue it */
    int is_busy[4];
} dma_walker;

typedef struct {
    const dma_trip *trip;
    int64_t round, at[DMA_LOOPS];
} dma_panel;

/* The includer's. Local places are offsets in the arena. */
static uint64_t dma_address_of(const void *table);
static void dma_start(const dma_walker *w, dma_transfer transfer);
static void dma_wait(const dma_walker *w, int tag);
static void dma_barrier(const dma_walker *w);
static void dma_compute(const dma_walker *w, const dma_trip *trip, int64_t in, int64_t twiddles, int64_t out);

static int64_t dma_least(int64_t a, int64_t b) { return a < b ? a : b; }

static void dma_flush(dma_walker *w) {
    for (dma_transfer *rest = &w->growing; rest->bytes > 0;) {
        dma_transfer part = *rest;
        part.bytes = dma_least(part.bytes, w->script->most_bytes);
        dma_start(w, part);
        w->is_busy[part.tag] = 1;
        rest->local += part.bytes;
        rest->address += (uint64_t)part.bytes;
        rest->bytes -= part.bytes;
    }
}

static void dma_add(dma_walker *w, dma_transfer next) {
    dma_transfer *last = &w->growing;
    if (last->bytes && next.peer == last->peer && next.local == last->local + last->bytes &&
        next.address == last->address + (uint64_t)last->bytes) {
        last->bytes += next.bytes;
        return;
    }
    dma_flush(w);
    *last = next;
}

static void dma_get_table(dma_walker *w, const void *table, int64_t from, int64_t to, int64_t bytes, int slot) {
    dma_add(w, (dma_transfer){to, bytes, dma_address_of(table) + (uint64_t)from, -1, 2 * slot});
    dma_flush(w);
}

static void dma_finish(dma_walker *w, int tag) {
    if (w->is_busy[tag]) dma_wait(w, tag);
    w->is_busy[tag] = 0;
}

static uint64_t dma_locate(const dma_walker *w, const dma_array *a, int64_t round, int64_t index) {
    if (a->place == DMA_STORES) index = index / a->block / w->script->cores * a->block + index % a->block;
    return (a->place == DMA_STORES ? (uint64_t)a->offset : w->arrays[a->place]) +
           (uint64_t)(round % a->copies * a->copy_bytes + index * a->element_bytes);
}

/* Neighbouring elements, cut where they change stores. Each core starts with another of those. */
static void dma_add_run(dma_walker *w, const dma_array *a, int64_t round, int64_t first, int64_t count, int64_t local,
                        int tag) {
    if (a->place != DMA_STORES) {
        dma_add(w, (dma_transfer){local, count * a->element_bytes, dma_locate(w, a, round, first), -1, tag});
        return;
    }
    int64_t blocks = (first + count - 1) / a->block - first / a->block + 1;
    for (int64_t i = 0; i < blocks; i++) {
        int64_t block = first / a->block + (i + w->core) % blocks;
        int64_t from = block * a->block > first ? block * a->block : first;
        int64_t end = dma_least((block + 1) * a->block, first + count);
        dma_add(w, (dma_transfer){local + (from - first) * a->element_bytes, (end - from) * a->element_bytes,
                                  dma_locate(w, a, round, from), (int)(block % w->script->cores), tag});
    }
}

static int64_t dma_corner(const dma_panel *p, int side) {
    int64_t index = 0;
    for (int i = 0; i < DMA_LOOPS; i++) index += p->at[i] * p->trip->sides[side].step[i];
    return index;
}

static int64_t dma_buffer(const dma_walker *w, const dma_panel *p, int side, int slot) {
    const dma_side *s = &p->trip->sides[side];
    return s->is_at_hand ? (int64_t)dma_locate(w, &s->array, p->round, dma_corner(p, side))
                         : w->script->buffers[slot][side];
}

/* Starts the gets of side 0, or the puts of side 1. The innermost axis is contiguous. */
static void dma_move(dma_walker *w, const dma_panel *p, int side, int slot) {
    const dma_side *s = &p->trip->sides[side];
    if (s->is_at_hand) return;
    int64_t n[DMA_AXES], corner = dma_corner(p, side);
    for (int i = 0; i < DMA_AXES; i++) n[i] = s->count[i];
    if (p->at[0] == p->trip->loops[0] - 1) n[s->tiled] = p->trip->last_tile;
    int64_t skew = s->is_skewed ? w->core * n[0] / w->script->cores : 0;
    for (int64_t run = 0; run < n[0] * n[1] * n[2]; run++) {
        int64_t i = (run / n[2] / n[1] + skew) % n[0], j = run / n[2] % n[1], k = run % n[2];
        int64_t within = ((i * s->count[1] + j) * s->count[2] + k) * s->count[3] * s->array.element_bytes;
        dma_add_run(w, &s->array, p->round, corner + i * s->stride[0] + j * s->stride[1] + k * s->stride[2], n[3],
                    w->script->buffers[slot][side] + within, 2 * slot + side);
    }
    dma_flush(w);
}

static void dma_fetch(dma_walker *w, const dma_panel *p, int slot) {
    const dma_trip *trip = p->trip;
    dma_move(w, p, 0, slot);
    dma_get_table(w, trip->twiddles, p->at[trip->twiddle_loop] * trip->twiddle_bytes, w->script->twiddles[slot],
                  trip->twiddle_bytes, slot);
}

/* How many of a trip's panels are this core's. */
static int64_t dma_share(const dma_walker *w, const dma_trip *trip) {
    int64_t period = trip->run * w->script->cores, rest = trip->panels % period - w->core * trip->run;
    return trip->panels / period * trip->run + (rest > 0 ? dma_least(rest, trip->run) : 0);
}

/* The core's k-th. Each starts at another place in its share, so that they do not all want the same banks. */
static dma_panel dma_panel_of(const dma_walker *w, const dma_trip *trip, int64_t round, int64_t k) {
    dma_panel p = {trip, round, {0}};
    int64_t share = dma_share(w, trip), cores = w->script->cores;
    k = (k + w->core * share / cores) % share;
    k = (k / trip->run * cores + w->core) * trip->run + k % trip->run;
    for (int i = 0; i < DMA_LOOPS; k /= trip->loops[i++]) p.at[i] = k % trip->loops[i];
    return p;
}

/* Fetches the panel after the k-th, unless a barrier comes between. Returns whether it did. */
static int dma_fetch_ahead(dma_walker *w, const dma_trip *trip, int64_t round, int64_t k, int slot) {
    const dma_script *s = w->script;
    if (s->slots == 1) return 0;
    if (++k == dma_share(w, trip)) {
        if (trip < s->trips + s->trip_count - 1 || ++round == s->rounds || !dma_share(w, s->trips)) return 0;
        trip = s->trips;
        k = 0;
    }
    dma_panel next = dma_panel_of(w, trip, round, k);
    dma_fetch(w, &next, slot);
    return 1;
}

static void dma_walk(dma_walker *w) {
    const dma_script *s = w->script;
    int slot = 0, is_fetched = 0;
    if (s->starts_with_barrier) dma_barrier(w);
    for (int64_t step = 0; step < s->rounds * s->trip_count; step++) {
        const dma_trip *trip = &s->trips[step % s->trip_count];
        int64_t round = step / s->trip_count, share = dma_share(w, trip);
        for (int64_t i = 0; round == 0 && share > 0 && i < trip->table_count; i++)
            dma_get_table(w, trip->tables[i].data, 0, trip->tables[i].offset, trip->tables[i].bytes, slot);
        for (int64_t k = 0; k < share; k++, slot = (slot + 1) % (int)s->slots) {
            dma_panel panel = dma_panel_of(w, trip, round, k);
            if (!is_fetched) dma_fetch(w, &panel, slot);
            is_fetched = dma_fetch_ahead(w, trip, round, k, !slot);
            dma_finish(w, 2 * slot);
            dma_finish(w, 2 * slot + 1);
            dma_compute(w, trip, dma_buffer(w, &panel, 0, slot), s->twiddles[slot], dma_buffer(w, &panel, 1, slot));
            dma_move(w, &panel, 1, slot);
        }
        /* A round's last puts travel while the next round starts. */
        if (trip == s->trips + s->trip_count - 1 && round < s->rounds - 1) continue;
        dma_finish(w, 1);
        dma_finish(w, 3);
        dma_barrier(w);
    }
}

#endif
