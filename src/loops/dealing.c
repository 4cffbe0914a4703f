#include "loops/dealing.h"

#include "base/integers.h"

#include <stdlib.h>

/* An outer loop is preferred if it keeps the threads busy for this share of the time. */
static const double GOOD_BALANCE = 0.9;

int64_t phase_start(const Phase *phase, int thread, int threads) {
    int64_t free_trips = phase->trips - phase->overlaps, granules = ceiling_division(free_trips, phase->granule);
    int64_t start = (granules / threads * thread + min64(thread, granules % threads)) * phase->granule;
    return start < free_trips ? start : phase->trips;
}

static double balance_of(const Phase *phase, int threads) {
    int64_t most = 0;
    for (int t = 0; t < threads; t++)
        most = max64(most, phase_start(phase, t + 1, threads) - phase_start(phase, t, threads));
    return (double)phase->trips / (double)(most * threads);
}

/* The trips after which every output that moves by less than `below` bytes has moved by whole lines. */
static int64_t granule_of(const Node *node, int depth, int line_bytes, int64_t below) {
    int64_t granule = 1;
    for (; node; node = node->next) {
        if (node->kind == NODE_LOOP) {
            granule = max64(granule, granule_of(node->loop.body, depth, line_bytes, below));
            continue;
        }
        const Stream *out = &node->kernel->streams[STREAM_OUT];
        int64_t step = llabs(out->motion[depth].step);
        if (out->memory != MEMORY_SCRATCH && step < below) granule = max64(granule, line_bytes / gcd(step, line_bytes));
    }
    return granule;
}

/* Long trips share only the line where they meet, which costs less than an idle thread. */
static Phase phase_of(const Node *node, int depth, int line_bytes, int threads) {
    Phase phase = {node->loop.trips, granule_of(node->loop.body, depth, line_bytes, INT64_MAX), node->loop.overlaps};
    if (balance_of(&phase, threads) < GOOD_BALANCE)
        phase.granule = granule_of(node->loop.body, depth, line_bytes, line_bytes);
    return phase;
}

/* Any of the loops that have nothing beside them will do: their trips are all independent. */
static Phase deal_nest(Node *node, const Machine *machine, int threads) {
    Phase best = {1, 1, false};
    Node *chosen = NULL;
    for (int depth = 0; node->kind == NODE_LOOP && node->loop.body && balance_of(&best, threads) < GOOD_BALANCE;
         depth++) {
        Phase phase = phase_of(node, depth, machine->line_bytes, threads);
        if (balance_of(&phase, threads) > balance_of(&best, threads)) {
            best = phase;
            chosen = node;
        }
        node = node->loop.body;
        if (node->next) break;
    }
    if (chosen) chosen->loop.is_dealt = true;
    return best;
}

void deal_loops(Context *context, const Machine *machine, Program *program) {
    for (Node *node = program->first; node; node = node->next)
        PUSH(context, program->phases, deal_nest(node, machine, program->threads));
}
