/* What a par tag gains and costs. */
#include "search/cost_parts.h"

#include <math.h>

/* In cycles, between threads whose cores share a cache. Where they do not, a plan's pace finds out. */
static const double BARRIER = 1200, BARRIER_GROWTH = 300; /* the latter for each doubling of the threads */
static const double LINE_FROM_ANOTHER_CORE = 2;

/* The trips of its outermost loops, as far as those have nothing beside them and write whole lines. */
static double independent_trips(const Term *term, const Setting *setting) {
    if (term->kind == TERM_PRODUCT) {
        double trips = 0;
        for (int64_t i = 0; i < term->count; i++)
            if (!term_is(term->child[i], IS_MOVE)) trips = trips > 0 ? 1 : independent_trips(term->child[i], setting);
        return fmax(trips, 1);
    }
    Repeated repeated = as_repeated(term);
    if (!repeated.body) return 1;
    int64_t line = setting->target->machine.line_bytes / element_bytes(setting->target);
    int64_t width =
        repeated.copies->kind == TERM_LANES ? max64(repeated.copies->param[2], repeated.in_front ? 1 : line) : 1;
    double inner = has_panels(repeated.copies) ? 1 : independent_trips(repeated.body, setting);
    return vectors(repeated.copies->rows, (int)min64(width, INT32_MAX)) * inner;
}

Cost phase_cost(const Term *tag, const Setting *setting, Cost cost) {
    const Machine *machine = &setting->target->machine;
    const Term *body = tag->child[0];
    double lines = (double)data_bytes(body, setting->target) * setting->lanes / machine->line_bytes;
    double trips = term_is(body, IS_MOVE) ? lines : independent_trips(body, setting);
    double threads = fmin((double)tag->param[0], ceil(trips));
    if (threads < 2) return cost;
    /* The threads' buffers share the last cache, and have second caches of their own. */
    double alone = fmax(cost.buffer_bytes, 2 * (double)machine->cache[1].bytes);
    double spilled = fmax(0, line_cycles(machine, threads * cost.buffer_bytes) - line_cycles(machine, alone));
    cost.cycles += lines * (LINE_FROM_ANOTHER_CORE + 2 * spilled);
    cost.cycles = cost.cycles * ceil(trips / threads) / trips + BARRIER + BARRIER_GROWTH * log2(threads);
    cost.buffer_bytes *= threads;
    return cost;
}
