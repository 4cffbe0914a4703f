/* What data costs that does not fit the first cache. The weights were fitted as those in cost.c were. */
#include "search/cost_parts.h"

#include <math.h>

/* In cycles. */
static const double LINE_FROM_BEYOND[CACHE_LEVELS] = {0.45, 3, 5};
/* What a trip over a far memory costs, within the last cache and beyond it. */
static const struct {
    double line, buffer; /* for each line; more where the trip needs a buffer of the array's size */
    double packet;
    double load, store; /* more, for each ROWS_FOLLOWED that one kernel reaches past the first */
} FAR[] = {{1, 12, 16, 0.1, 1.5}, {6, 3, 16, 1, 3}};
static const double ROWS_FOLLOWED = 12, CROWDED_FAR_LOAD = 0.2, CROWDED_FAR_STORE = 12;
static const double PANELS_IN_THE_CACHE = 6; /* this one, the next, and the buffers, in sets that fill unevenly */

/* Ratios. */
static const double CACHE_USABLE = 0.75, BUFFER_TRAFFIC = 0.7;
static const double DECODED_INSTRUCTIONS = 2000, SLOWDOWN_PER_INSTRUCTION = 2e-5; /* past what the core keeps decoded */

double line_cycles(const Machine *machine, double footprint) {
    double cycles = 0;
    for (int level = 0; level < CACHE_LEVELS; level++)
        cycles +=
            LINE_FROM_BEYOND[level] * fmin(1, fmax(0, footprint / (double)machine->cache[level].bytes - CACHE_USABLE));
    return cycles;
}

double panel_cycles(double buffer_bytes, const Setting *setting) {
    return 2 * line_cycles(&setting->target->machine, buffer_bytes * (setting->in_panels ? PANELS_IN_THE_CACHE : 1));
}

static double far_rows(int64_t rows, int crowding, double cycles, double more_if_crowded) {
    return (cycles + (crowding == CROWDED_FAR_ROWS ? more_if_crowded : 0)) * fmax(0, (double)rows / ROWS_FOLLOWED - 1);
}

double far_load_cycles(int64_t rows, const Setting *setting) {
    return far_rows(rows, setting->in_crowding, FAR[setting->stream.is_beyond_caches].load, CROWDED_FAR_LOAD);
}

double far_store_cycles(int64_t rows, const Setting *setting) {
    return far_rows(rows, setting->out_crowding, FAR[setting->stream.is_beyond_caches].store, CROWDED_FAR_STORE);
}

/* What a far tag's packets cost, for each line. Those of panels are the lanes'; an exchange next to the tag cuts
 * others. */
static double packet_cycles(const Term *product, int64_t tag, const Setting *setting) {
    int64_t packet = 0;
    for (int64_t i = max64(tag - 1, 0); i <= min64(tag + 1, product->count - 1); i++)
        packet = max64(packet, packet_of(product->child[i]));
    const Term *next = product->child[max64(tag - 1, 0)];
    if (next->kind == TERM_KRONECKER && next->child[1]->kind == TERM_LANES && next->child[0]->kind != TERM_KERNEL)
        packet = next->child[1]->param[2];
    return packet ? FAR[setting->stream.is_beyond_caches].packet * setting->target->machine.line_bytes /
                        (double)(packet * element_bytes(setting->target))
                  : 0;
}

static bool is_streamed(const Term *term) {
    for (int64_t i = 0; term->kind == TERM_PRODUCT && i < term->count; i++)
        if (is_streaming(term->child[i])) return true;
    return is_streaming(term);
}

static Cost with_trips(const Term *product, const Setting *setting, Cost cost) {
    double bytes = (double)data_bytes(product, setting->target), per_line = 0;
    for (int64_t i = 0; i < product->count; i++) {
        const Term *child = product->child[i];
        if (is_streaming(child)) per_line += packet_cycles(product, i, setting);
        if (!term_is(child, IS_MOVE) && !is_streamed(child)) per_line += FAR[setting->stream.is_beyond_caches].line;
        if (child->kind != TERM_BUFFER) continue;
        per_line += FAR[setting->stream.is_beyond_caches].buffer;
        cost.buffer_bytes +=
            (double)child->rows *
            (term_is(product, TAKES_REAL | GIVES_REAL) ? setting->target->real_bytes : element_bytes(setting->target));
    }
    cost.cycles += (per_line * bytes + FAR[setting->stream.is_beyond_caches].line * cost.table_bytes) /
                   setting->target->machine.line_bytes / fmax(product->threads, 1);
    return cost;
}

/* Around calls of the BLAS, each buffer is written once and read once, by loops so long that code size does not count.
 */
static Cost with_sums_of_blocks(const Term *product, const Setting *setting, Cost cost) {
    static const double TRIPS = 1.35; /* fitted */
    const Machine *machine = &setting->target->machine;
    double bytes = 0;
    for (int64_t i = 0; i < product->count; i++)
        if (product->child[i]->kind == TERM_BUFFER)
            bytes += (double)product->child[i]->rows * setting->target->real_bytes;
    cost.buffer_bytes += bytes;
    cost.cycles +=
        TRIPS * line_cycles(machine, cost.buffer_bytes) * bytes / machine->line_bytes / fmax(product->threads, 1);
    return cost;
}

Cost with_traffic(const Term *product, const Setting *setting, Cost cost) {
    if (product->calls_blas) return with_sums_of_blocks(product, setting, cost);
    for (int64_t i = 0; i < product->count && setting->stream.bytes; i++)
        if (is_streamed(product->child[i])) return with_trips(product, setting, cost);
    const Machine *machine = &setting->target->machine;
    double data = (double)most_reals(product) * setting->lanes * setting->target->real_bytes;
    bool has_buffer = true;
    int stages = 0;
    for (int64_t i = 0; i < product->count; i++) {
        has_buffer &= product->child[i]->kind != TERM_IN_PLACE && product->child[i]->kind != TERM_OVERWRITE;
        stages += !term_is(product->child[i], IS_MOVE);
    }
    if (stages < 2) return cost;
    cost.buffer_bytes += has_buffer ? data : 0;
    double footprint = 2 * data + cost.buffer_bytes + cost.table_bytes;
    cost.cycles += line_cycles(machine, footprint) / fmax(product->threads, 1) *
                   ((has_buffer ? 2 + BUFFER_TRAFFIC : 2) * data + cost.table_bytes) / machine->line_bytes;
    cost.cycles *= 1 + SLOWDOWN_PER_INSTRUCTION * fmax(0, cost.instructions - DECODED_INSTRUCTIONS);
    return cost;
}
