#include "search/cost.h"

#include "base/integers.h"
#include "kernel/unroll.h"

#include <math.h>

/* The weights were fitted on a Zen 5 core, on both instruction sets, to make the plans that the model picks for a few
 * hundred random problems as fast as can be. bench/candidates shows what is left. */

/* In cycles. A store takes a multiplier's turn, so it costs far more than a load. */
static const double LOAD = 0.03, STORE = 0.9, TRIP = 4, PASS = 12;
static const double CROWDED_LOAD = 0.6, CROWDED_STORE = 1.7; /* more, for each overflow of a cache set */
static const double CROWDED_STRIP = 1, NARROW_STRIP = 1.1;  /* likewise for a whole strip; for one in a crowded array */
static const double WAIT = 0.5, VECTORS_TO_HIDE_WAITS = 16; /* for each vector that a kernel with shuffles is short */
static const double RAGGED_ACCESS = 0.1;                    /* more, where rows are not whole vectors */
static const double INDEXED_VECTOR = 0.3, PIECEWISE_VECTOR = 0.1, INDEXED_ELEMENT = 1;
static const double SPILL = 0.2, SPILL_GROWTH = 1; /* the latter for each register file's worth of spills */
static const double LINE_FROM_BEYOND[CACHE_LEVELS] = {0.45, 3, 5};

/* Between threads whose cores share a cache. Where they do not, a plan's pace finds out. */
static const double BARRIER = 1200, BARRIER_GROWTH = 300; /* the latter for each doubling of the threads */
static const double LINE_FROM_ANOTHER_CORE = 2;
/* What a trip over a far memory costs, within the last cache and beyond it. */
static const struct {
    double line, buffer; /* for each line; more where the trip needs a buffer of the array's size */
    double packet;
    double load, store; /* more, for each ROWS_FOLLOWED that one kernel reaches past the first */
} FAR[] = {{1, 12, 16, 0.1, 1.5}, {6, 3, 16, 1, 3}};
static const double ROWS_FOLLOWED = 12, CROWDED_FAR_LOAD = 0.2, CROWDED_FAR_STORE = 12;
static const double PANELS_IN_THE_CACHE = 6; /* this one, the next, and the buffers, in sets that fill unevenly */

/* In vector operations. */
static const double TWIDDLE = 2.2, COMPACT_TWIDDLE = 2.7, CROSSING_SHUFFLE = 1.7;

/* Ratios. */
static const double PIPES_BUSY = 0.87, PLANAR = 1.8, CACHE_USABLE = 0.75, BUFFER_TRAFFIC = 0.7;
static const double DECODED_INSTRUCTIONS = 2000, SLOWDOWN_PER_INSTRUCTION = 2e-5; /* past what the core keeps decoded */
/* While a map is composed and folded into a view. */
static const double MAP_ENTRY_BYTES = 24;

/* Registers that a kernel needs beside its data. */
static const double TEMPORARY_REGISTERS = 6;

static double operations(const Setting *setting, double count) {
    return count / PIPES_BUSY / setting->target->machine.vector_pipes;
}

static Cost code(const Setting *setting, double count) {
    return (Cost){.cycles = operations(setting, count), .instructions = count};
}

static Cost sum(Cost a, Cost b) {
    return (Cost){a.cycles + b.cycles, a.instructions + b.instructions, a.table_bytes + b.table_bytes,
                  fmax(a.buffer_bytes, b.buffer_bytes), a.planning_bytes + b.planning_bytes};
}

static double vectors(int64_t elements, int width) { return (double)ceiling_division(elements, width); }

/* Planar complex numbers take twice the arithmetic, but no swaps. */
static double planar_factor(const Setting *setting) {
    return setting->lanes > vector_elements(setting->target) ? PLANAR : 1;
}

static Cost matrix_cost(const Term *term, const Setting *setting) {
    double count = 0;
    for (int64_t i = 0; i < term->rows; i++) {
        int real = 0, imaginary = 0;
        for (int64_t j = 0; j < term->columns; j++) {
            real += term->numbers[i * term->columns + j].value.re != 0;
            imaginary += term->numbers[i * term->columns + j].value.im != 0;
        }
        /* A butterfly's two rows share one swap. */
        count += fmax(real + imaginary - 1, 0) + (imaginary > 0) * (term->rows == 2 ? 0.5 : 1);
    }
    return code(setting, count);
}

static double constant_twiddle_operations(const Term *term) {
    double count = 0;
    int64_t n = term->param[1];
    for (int64_t i = 1; i < term->rows / n; i++)
        for (int64_t j = 1; j < n; j++) count += 4 * i * j % term->param[2] == 0 ? 1 : 2;
    return count;
}

static double listed_twiddle_operations(const Term *term) {
    double count = 0;
    for (int64_t i = 0; i < term->count; i++)
        count += (term->numbers[i].value.im != 0) * (1 + (term->numbers[i].value.re != 0));
    return count;
}

/* Of I(copies) ⊗ term. */
static Cost diagonal_cost(const Term *term, int64_t copies, const Setting *setting) {
    bool is_unrolled = setting->in_kernel && setting->vec == 1;
    if (term_is(term, KEEPS_REAL))
        return (Cost){.cycles = is_unrolled ? 0 : operations(setting, vectors(copies * term->rows, 2 * setting->vec))};
    if (is_unrolled && term->kind == TERM_DIAGONAL)
        return code(setting, (double)copies * listed_twiddle_operations(term));
    if (is_unrolled && term->kind == TERM_TWIDDLE && term->rows <= MAX_KERNEL_LENGTH)
        return code(setting, (double)copies * constant_twiddle_operations(term));
    bool is_compact = term->kind == TERM_COMPACT && setting->vec > 1;
    Cost cost = code(setting, (is_compact ? COMPACT_TWIDDLE : TWIDDLE) * vectors(copies * term->rows, setting->vec) *
                                  planar_factor(setting));
    cost.table_bytes = (double)term->rows * element_bytes(setting->target) * (setting->vec > 1 && !is_compact ? 2 : 1);
    if (!setting->in_kernel) cost.instructions = 0;
    return cost;
}

static double transpose_operations(int64_t rows, int64_t columns, int width) {
    return CROSSING_SHUFFLE * vectors(rows, width) * vectors(columns, width) * width * __builtin_ctz((unsigned)width);
}

static Cost selection_cost(const Term *term, const Setting *setting) {
    Cost cost = {0};
    double rows = (double)max64(term->rows, term->columns);
    if (is_repetition(term) || is_boundary(term) || is_streaming(term) || term->kind == TERM_WINDOW ||
        term->kind == TERM_REVERSAL)
        return cost;
    if (term->kind == TERM_STRIDE)
        cost = code(setting, transpose_operations(term->param[1], term->rows / term->param[1], setting->vec));
    else if (setting->in_kernel)
        cost = code(setting, vectors(term->rows, setting->vec) *
                                 (term_is(term, IS_PIECEWISE) ? setting->vec > 1 : setting->vec - 1));
    else if (term_is(term, IS_PIECEWISE))
        cost.cycles = PIECEWISE_VECTOR * rows / setting->vec;
    else
        cost = (Cost){.cycles = rows * (setting->vec > 1 ? INDEXED_ELEMENT : INDEXED_VECTOR), .table_bytes = 8 * rows};
    if (!setting->in_kernel) cost.instructions = 0;
    return cost;
}

/* Of L ⊗ I(packet); 0 for any other term. */
static int64_t packet_of(const Term *term) {
    return term->kind == TERM_KRONECKER && term->child[0]->kind == TERM_STRIDE && term->child[1]->kind == TERM_IDENTITY
               ? term->child[1]->rows
               : 0;
}

static Cost move_cost(const Term *term, int64_t copies, const Setting *setting) {
    Cost cost = {0};
    if (term->kind == TERM_PRODUCT && !term_is(term, IS_SELECTION)) {
        for (int64_t i = 0; i < term->count; i++) cost = sum(cost, move_cost(term->child[i], copies, setting));
    } else if (term->kind == TERM_KRONECKER) {
        if (packet_of(term) >= setting->vec && setting->stream.bytes) return cost;
        for (int side = 0; side < 2; side++)
            cost = sum(cost, move_cost(term->child[side], copies * term->child[!side]->rows, setting));
    } else if (term_is(term, IS_SELECTION)) {
        cost = selection_cost(term, setting);
        cost.cycles *= (double)copies;
        bool is_slice = term->kind == TERM_WINDOW; /* or padding, which at the end needs no map either */
        if (!term_is(term, IS_DIGITWISE) && !is_slice) cost.planning_bytes = MAP_ENTRY_BYTES * (double)term->widest;
    } else if (!regroups_parts(term)) {
        cost = diagonal_cost(term, copies, setting);
    }
    return cost;
}

/* From 0 where a kernel's lines fit their set twice over, through 1 where they just fit. */
static double overflow(const Machine *machine, int64_t lines, int crowding) {
    return fmax(0, 2 * (double)min64(lines, crowding) / machine->cache[0].ways - 1);
}

static double far_rows(int64_t rows, int crowding, double cycles, double more_if_crowded) {
    return (cycles + (crowding == CROWDED_FAR_ROWS ? more_if_crowded : 0)) * fmax(0, (double)rows / ROWS_FOLLOWED - 1);
}

static int64_t reals_in(const Term *term) { return term->columns * (term_is(term, TAKES_REAL) ? 1 : 2); }
static int64_t reals_out(const Term *term) { return term->rows * (term_is(term, GIVES_REAL) ? 1 : 2); }
static int64_t most_reals(const Term *term) {
    return term_is(term, IS_LINEAR) ? 2 * term->widest : max64(reals_in(term), reals_out(term));
}

/* The body was counted as interleaved complex vectors. On real data, planar vectors need about as many operations. */
static Cost kernel_cost(const Term *body, const Setting *setting, Cost cost) {
    const Machine *machine = &setting->target->machine;
    bool is_linear = term_is(body, IS_LINEAR);
    int per_vector = !is_linear || planar_factor(setting) > 1 ? 1 : 2; /* reals of one instance */
    if (body->lanes && setting->lanes == 1) per_vector = 2 * (int)min64(body->lanes, vector_elements(setting->target));
    if (is_linear)
        cost = (Cost){cost.cycles * planar_factor(setting), cost.instructions * planar_factor(setting),
                      cost.table_bytes, 0, 0};
    double live = vectors(most_reals(body), per_vector),
           spills = fmax(0, live - (machine->registers - TEMPORARY_REGISTERS));
    spills *= SPILL + SPILL_GROWTH * spills / machine->registers;
    double load = LOAD + CROWDED_LOAD * overflow(machine, body->columns, setting->in_crowding);
    double store = STORE + CROWDED_STORE * overflow(machine, body->rows, setting->out_crowding);
    bool far = setting->stream.bypasses;
    if (setting->in_crowding >= FAR_ROWS)
        load = LOAD + far_rows(body->columns, setting->in_crowding, FAR[far].load, CROWDED_FAR_LOAD);
    if (setting->out_crowding >= FAR_ROWS)
        store = STORE + far_rows(body->rows, setting->out_crowding, FAR[far].store, CROWDED_FAR_STORE);
    cost.cycles +=
        load * vectors(reals_in(body), per_vector) + store * vectors(reals_out(body), per_vector) + spills + TRIP;
    if (body->lanes > 1) cost.cycles += WAIT * fmax(0, VECTORS_TO_HIDE_WAITS - live);
    cost.instructions += 2 * live + 2 * spills;
    return cost;
}

/* Of lanes(copies) ⊗ body. Only a single kernel has whole rows to transpose; passes go element by element. */
static double transposing_cycles(const Term *body, int64_t copies, int width, const Setting *setting) {
    if (!setting->in_kernel && body->kind != TERM_KERNEL)
        return INDEXED_ELEMENT * (double)copies * (double)(body->rows + body->columns);
    int per_lane = term_is(body, IS_LINEAR) ? 2 : 1;
    return operations(setting, transpose_operations(copies, reals_in(body) / per_lane, width) +
                                   transpose_operations(copies, reals_out(body) / per_lane, width));
}

static double line_cycles(const Machine *machine, double footprint) {
    double cycles = 0;
    for (int level = 0; level < CACHE_LEVELS; level++)
        cycles +=
            LINE_FROM_BEYOND[level] * fmin(1, fmax(0, footprint / (double)machine->cache[level].bytes - CACHE_USABLE));
    return cycles;
}

/* For each vector of a strip or panel of several passes. */
static double column_cycles(const Term *columns, const Setting *setting, Cost *cost) {
    const Machine *machine = &setting->target->machine;
    const Term *copies = columns->child[1];
    if (!has_panels(copies))
        return CROWDED_STRIP * overflow(machine, MAX_KERNEL_LENGTH, strip_crowding(columns, setting)) +
               (setting->out_crowding > 1 ? NARROW_STRIP : 0);
    cost->buffer_bytes *= (double)copies->param[2] / copies->lanes;

    return 2 * line_cycles(machine, cost->buffer_bytes * (setting->in_panels ? PANELS_IN_THE_CACHE : 1));
}

static Cost kronecker_cost(const Term *term, const Setting *setting, const Cost *parts) {
    Cost total = {0};
    for (int side = 0; side < 2; side++) {
        const Term *other = term->child[!side];
        int width = other->kind == TERM_LANES && setting->lanes == 1 ? other->lanes : 1;
        Cost cost = parts[side];
        bool has_passes = side == 0 && width > 1 && !setting->in_kernel && term->child[0]->kind != TERM_KERNEL;
        if (has_passes) cost.cycles += column_cycles(term, setting, &cost) * (double)term->child[0]->rows;
        cost.cycles *= vectors(other->rows, width);
        if (setting->in_kernel) cost.instructions *= vectors(other->rows, width);
        if (side == 1 && width > 1) cost.cycles += transposing_cycles(term->child[1], other->rows, width, setting);
        if (side == 0 && other->rows % width && !setting->in_kernel)
            cost.cycles += RAGGED_ACCESS * vectors(other->rows, width) * (double)term->child[0]->rows;
        total = sum(total, cost);
    }
    if (!setting->in_kernel) total.cycles += PASS;
    return total;
}

/* What a far tag's packets cost, for each line. Those of panels are the lanes'; an exchange next to the tag cuts
 * others. */
static double packet_cycles(const Term *product, int64_t tag, const Setting *setting) {
    int64_t packet = 0;
    for (int64_t i = max64(tag - 1, 0); i <= min64(tag + 1, product->count - 1); i++)
        packet = max64(packet, packet_of(product->child[i]));
    const Term *next = product->child[max64(tag - 1, 0)];
    if (next->kind == TERM_KRONECKER && has_panels(next->child[1])) packet = next->child[1]->param[2];
    return packet ? FAR[setting->stream.bypasses].packet * setting->target->machine.line_bytes /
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
        if (!term_is(child, IS_MOVE) && !is_streamed(child)) per_line += FAR[setting->stream.bypasses].line;
        if (child->kind != TERM_BUFFER) continue;
        per_line += FAR[setting->stream.bypasses].buffer;
        cost.buffer_bytes +=
            (double)child->rows *
            (term_is(product, TAKES_REAL | GIVES_REAL) ? setting->target->real_bytes : element_bytes(setting->target));
    }
    cost.cycles += (per_line * bytes + FAR[setting->stream.bypasses].line * cost.table_bytes) /
                   setting->target->machine.line_bytes / fmax(product->threads, 1);
    return cost;
}

static Cost with_traffic(const Term *product, const Setting *setting, Cost cost) {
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

static Cost phase_cost(const Term *tag, const Setting *setting, Cost cost) {
    const Machine *machine = &setting->target->machine;
    const Term *body = tag->child[0];
    double lines = (double)data_bytes(body, setting->target) * setting->lanes / machine->line_bytes;
    double trips = term_is(body, IS_MOVE) ? lines : independent_trips(body, setting);
    double threads = fmin((double)tag->param[0], ceil(trips));
    if (threads < 2) return cost;
    /* The threads' buffers share the last cache. */
    double spilled = fmin(1, fmax(0, threads * cost.buffer_bytes / (double)machine->cache[2].bytes - CACHE_USABLE));
    cost.cycles += lines * (LINE_FROM_ANOTHER_CORE + 2 * spilled * LINE_FROM_BEYOND[CACHE_LEVELS - 1]);
    cost.cycles = cost.cycles * ceil(trips / threads) / trips + BARRIER + BARRIER_GROWTH * log2(threads);
    cost.buffer_bytes *= threads;
    return cost;
}

Cost cost_of(const Term *term, const Setting *setting, const Cost *parts) {
    if (term->kind == TERM_PAR && !setting->in_kernel) return phase_cost(term, setting, parts[0]);
    if (term_is(term, IS_MOVE)) return move_cost(term, 1, setting);
    if (term->kind == TERM_MATRIX) return matrix_cost(term, setting);
    if (term->kind == TERM_KERNEL) return kernel_cost(term->child[0], setting, parts[0]);
    if (term->kind == TERM_KRONECKER) return kronecker_cost(term, setting, parts);
    Cost cost = {0};
    for (int64_t i = 0; i < term->count; i++) cost = sum(cost, parts[i]);
    return term->kind == TERM_PRODUCT && !setting->in_kernel ? with_traffic(term, setting, cost) : cost;
}

double cost_within_limit(Cost cost, const Setting *setting) {
    static const double CYCLES_PER_EXCESS_BYTE = 1e6;
    double excess = cost.table_bytes + cost.buffer_bytes - (double)setting->memory_limit;
    return cost.cycles + (setting->memory_limit && excess > 0 ? CYCLES_PER_EXCESS_BYTE * excess : 0);
}
