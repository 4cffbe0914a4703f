#include "search/cost.h"

#include "base/integers.h"
#include "kernel/unroll.h"
#include "search/cost_parts.h"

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

static const double UNALIGNED_VECTOR = 0.7; /* of overlapping frames */
/* The BLAS: for each byte of a product, and of its three matrices, which a step of Strassen's has to sweep as well. */
static const double BLAS_PRODUCT = 1. / 128, BLAS_SWEEP = 0.6, BLAS_CALL = 400;
static const double IMPORTED_ELEMENT = 4; /* a guess, with its copies */

/* More, with a catalogue: the interpreter calls each pass, and an indexed access is seldom part of a codelet. */
static const double CALLED_PASS = 20, COPIED_VECTOR = 2;

/* In vector operations. */
static const double TWIDDLE = 2.2, COMPACT_TWIDDLE = 2.7, CROSSING_SHUFFLE = 1.7;

/* Ratios. */
static const double PIPES_BUSY = 0.87, PLANAR = 1.8;
/* While a map is composed and folded into a view. */
static const double MAP_ENTRY_BYTES = 24;
/* For each entry of a spectrum: the arrays and the plan that compute it, and the maps that pad its convolution. */
static const double SPECTRUM_ENTRY_BYTES = 200;
enum { SHORT_SPECTRUM = 4096 }; /* takes no more than the compiler itself */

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

static bool has_spectrum(const Term *diagonal) {
    if (diagonal->kind == TERM_TABLE) return !term_is(diagonal->child[0], IS_MOVE);
    for (int64_t i = 0; has_children(diagonal) && i < diagonal->count; i++)
        if (has_spectrum(diagonal->child[i])) return true;
    return false;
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
    if (has_spectrum(term)) cost.planning_bytes = SPECTRUM_ENTRY_BYTES * (double)max64(term->rows - SHORT_SPECTRUM, 0);
    return cost;
}

static double transpose_operations(int64_t rows, int64_t columns, int width) {
    return CROSSING_SHUFFLE * vectors(rows, width) * vectors(columns, width) * width * __builtin_ctz((unsigned)width);
}

/* Where the lanes run along a frame, they are unaligned, and with a step also shuffled. */
static Cost frames_cost(const Term *term, const Setting *setting) {
    if (setting->vec == 1 || term->param[2] > 1) return (Cost){0};
    double count = vectors(term->rows, 2 * setting->vec);
    return (Cost){.cycles = UNALIGNED_VECTOR * count +
                            operations(setting, CROSSING_SHUFFLE * count *
                                                    log2((double)min64(term->param[3], 2 * setting->vec)))};
}

static Cost selection_cost(const Term *term, const Setting *setting) {
    Cost cost = {0};
    double rows = (double)max64(term->rows, term->columns);
    if (is_repetition(term) || is_boundary(term) || is_streaming(term) || term->kind == TERM_WINDOW ||
        term->kind == TERM_REVERSAL)
        return cost;
    if (term->kind == TERM_FRAMES) return frames_cost(term, setting);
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
    if (cost.table_bytes > 0 && setting->target->machine.catalogue) cost.cycles += COPIED_VECTOR * rows;
    return cost;
}

static Cost move_cost(const Term *term, int64_t copies, const Setting *setting) {
    Cost cost = {0};
    if (term->kind == TERM_PRODUCT && !term_is(term, IS_SELECTION)) {
        for (int64_t i = 0; i < term->count; i++) cost = sum(cost, move_cost(term->child[i], copies, setting));
    } else if (term->kind == TERM_KRONECKER) {
        if (packet_of(term) >= setting->vec && (setting->stream.bytes || (setting->vec > 1 && !setting->in_kernel)))
            return cost;
        for (int side = 0; side < 2; side++)
            cost = sum(cost, move_cost(term->child[side], copies * term->child[!side]->rows, setting));
    } else if (term_is(term, IS_SELECTION)) {
        cost = selection_cost(term, setting);
        cost.cycles *= (double)copies;
        /* Padding at the end needs no map either, and a fold or a whole cycle is a matter of digits. */
        bool is_slice = term->kind == TERM_WINDOW || term->kind == TERM_FRAMES || term->kind == TERM_EXTENSION ||
                        folds(term, false) || folds(term, true) ||
                        (term->kind == TERM_CYCLE && term->rows % term->columns == 0);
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

/* The body was counted as interleaved complex vectors. On real data, planar vectors need about as many operations. */
static Cost kernel_cost(const Term *body, const Setting *setting, Cost cost) {
    const Machine *machine = &setting->target->machine;
    bool is_linear = term_is(body, IS_LINEAR);
    int per_vector = !is_linear || planar_factor(setting) > 1 ? 1 : 2; /* reals of one instance */
    if (body->lanes && setting->lanes == 1) per_vector = 2 * (int)min64(body->lanes, vector_elements(setting->target));
    if (is_linear)
        cost = (Cost){cost.cycles * planar_factor(setting), cost.instructions * planar_factor(setting),
                      cost.table_bytes, 0, 0};
    enum { SUMS_IN_A_FILTER = 8 }; /* whose terms are loaded as they are added */
    bool is_sum = body->has_data || body->rows == 1;
    double live =
               fmin(vectors(most_reals(body), per_vector), is_sum ? SUMS_IN_A_FILTER * (double)body->rows : INFINITY),
           spills = fmax(0, live - (machine->registers - TEMPORARY_REGISTERS));
    spills *= SPILL + SPILL_GROWTH * spills / machine->registers;
    double load = LOAD + CROWDED_LOAD * overflow(machine, body->columns, setting->in_crowding);
    double store = STORE + CROWDED_STORE * overflow(machine, body->rows, setting->out_crowding);
    if (setting->in_crowding >= FAR_ROWS) load = LOAD + far_load_cycles(body->columns, setting);
    if (setting->out_crowding >= FAR_ROWS) store = STORE + far_store_cycles(body->rows, setting);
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

/* For each vector of a strip or panel of several passes. */
static double column_cycles(const Term *columns, const Setting *setting, Cost *cost) {
    const Machine *machine = &setting->target->machine;
    const Term *copies = columns->child[1];
    if (!has_panels(copies))
        return CROWDED_STRIP * overflow(machine, MAX_KERNEL_LENGTH, strip_crowding(columns, setting)) +
               (setting->out_crowding > 1 ? NARROW_STRIP : 0);
    cost->buffer_bytes *= (double)copies->param[2] / copies->lanes;
    return panel_cycles(cost->buffer_bytes, setting);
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
    if (!setting->in_kernel) total.cycles += PASS + (setting->target->machine.catalogue ? CALLED_PASS : 0);
    return total;
}

static Cost blas_cost(const Term *gemm, const Setting *setting) {
    double swept = (double)(gemm->rows + gemm->columns + gemm->second.length),
           products = (double)gemm->rows * (double)gemm->param[1];
    return (Cost){.cycles = BLAS_CALL + (BLAS_PRODUCT * products + BLAS_SWEEP * swept) * setting->target->real_bytes};
}

/* The transform twice, less the spectrum's stores. */
static Cost around_cost(const Term *term, const Setting *setting, const Cost *parts) {
    Cost cost = sum(sum(parts[0], parts[0]), parts[1]);
    cost.cycles += line_cycles(&setting->target->machine, cost.table_bytes) * parts[1].table_bytes /
                       setting->target->machine.line_bytes -
                   STORE * vectors(term->rows, setting->vec);
    return cost;
}

Cost cost_of(const Term *term, const Setting *setting, const Cost *parts) {
    if (term->kind == TERM_PAR && !setting->in_kernel) return phase_cost(term, setting, parts[0]);
    if (term_is(term, IS_MOVE)) return move_cost(term, 1, setting);
    if (term->kind == TERM_IMPORT) return (Cost){.cycles = PASS + IMPORTED_ELEMENT * (double)term->widest};
    if (term->kind == TERM_GEMM) return blas_cost(term, setting);
    if (term->kind == TERM_AROUND) return around_cost(term, setting, parts);
    if (term->kind == TERM_POWER) return code(setting, 2 * (double)term->rows);
    if (term->kind == TERM_PAST) return (Cost){.cycles = 2 * (LOAD + STORE) * vectors(term->rows, setting->vec)};
    if (term->kind == TERM_MATRIX) return matrix_cost(term, setting);
    if (term->kind == TERM_KERNEL) return kernel_cost(term->child[0], setting, parts[0]);
    if (term->kind == TERM_KRONECKER) return kronecker_cost(term, setting, parts);
    Cost cost = {0};
    for (int64_t i = 0; i < term->count; i++) cost = sum(cost, parts[i]);
    return term->kind == TERM_PRODUCT && !setting->in_kernel ? with_traffic(term, setting, cost) : cost;
}

double cost_to_compare(Cost cost, const Setting *setting) {
    static const double CYCLES_PER_EXCESS_BYTE = 1e6;
    /* Planning takes about ten cycles a byte, and a long transform seldom runs more than a few hundred times. */
    static const double CYCLES_PER_PLANNING_BYTE = 0.03;
    double excess = cost.table_bytes + cost.buffer_bytes - (double)setting->memory_limit;
    return cost.cycles + (setting->memory_limit && excess > 0 ? CYCLES_PER_EXCESS_BYTE * excess : 0) +
           (setting->stream.bytes ? CYCLES_PER_PLANNING_BYTE * cost.planning_bytes : 0);
}

double lowering_seconds(Cost cost) {
    static const double BYTES_PER_SECOND = 5e8;
    return (cost.table_bytes + cost.planning_bytes) / BYTES_PER_SECOND;
}
