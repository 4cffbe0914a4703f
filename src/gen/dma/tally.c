#include "gen/dma/tally.h"

#include "gen/templates/dma/walk.h"

/* Tables and the caller's arrays are aligned. */
static uint64_t dma_address_of(const void *table) { return 0; }

static void dma_start(const dma_walker *w, dma_transfer transfer) {
    Tally *tally = w->user;
    Moved *moved = &tally->moved[transfer.tag % 2][transfer.peer >= 0];
    moved->transfers++;
    moved->bytes += transfer.bytes;
    tally->address_bits |= transfer.address | (uint64_t)(transfer.local | transfer.bytes);
}

static void dma_wait(const dma_walker *w, int tag) {}

static void dma_barrier(const dma_walker *w) { ((Tally *)w->user)->barriers += w->core == 0; }

static void dma_compute(const dma_walker *w, const dma_trip *trip, int64_t in, int64_t twiddles, int64_t out) {
    ((Tally *)w->user)->panels[trip - w->script->trips]++;
}

static Tally walked(Context *context, dma_script script, int64_t rounds, int64_t cores) {
    Tally tally = {.panels = NEW(context, int64_t, script.trip_count)};
    script.rounds = rounds;
    for (int64_t core = 0; core < cores; core++) dma_walk(&(dma_walker){&script, core, .user = &tally});
    return tally;
}

/* All rounds after the first are alike. */
Tally tally_of(Context *context, const dma_script *script, int64_t cores) {
    Tally one = walked(context, *script, 1, cores);
    if (script->rounds == 1) return one;
    Tally all = walked(context, *script, 2, cores);
    int64_t more = script->rounds - 2;
    for (int i = 0; i < 4; i++) {
        Moved *moved = &all.moved[i / 2][i % 2], first = one.moved[i / 2][i % 2];
        moved->transfers += more * (moved->transfers - first.transfers);
        moved->bytes += more * (moved->bytes - first.bytes);
    }
    all.barriers += more * (all.barriers - one.barriers);
    for (int i = 0; i < script->trip_count; i++) all.panels[i] = script->rounds * one.panels[i];
    return all;
}
