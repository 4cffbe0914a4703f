#include "loops/dealing.h"

#include "base/integers.h"

#include <math.h>
#include <stdlib.h>

/* No more loops are dealt out than keep the threads busy for this share of the time. */
static const double GOOD_BALANCE = 0.95;

/* A remainder that is both so short and so small a part of a thread's share stays with the caller, and needs no
 * barrier. */
static const double OPERATIONS_IN_A_BARRIER = 8000, PARTS_IN_A_REMAINDER = 50;

int64_t phase_units_of_loop(const Phase *phase, int depth) {
    return depth == phase->depth - 1 ? ceiling_division(phase->trips[depth] - phase->overlaps, phase->granule)
                                     : phase->trips[depth];
}

int64_t phase_assign(const Phase *phase, int64_t first, int64_t end, Assignment *assignment) {
    int64_t taken = 0, below = phase->units;
    for (int d = phase->in_turn; d < phase->depth; d++) {
        int64_t units = phase_units_of_loop(phase, d), start = 0, count = units;
        below /= units;
        if (!taken) {
            start = first / below % units;
            count = first % below ? 0 : min64((end - first) / below, units - start);
            taken = count * below;
        }
        int64_t granule = d == phase->depth - 1 ? phase->granule : 1, stop = start + max64(count, 1);
        assignment->trips[d].first = start * granule;
        assignment->trips[d].count = (stop == units ? phase->trips[d] : stop * granule) - start * granule;
    }
    return first + max64(taken, 1);
}

static double balance_of(const Phase *phase, int threads) {
    return (double)phase->units / (double)round_up(phase->units, threads);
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

static bool reaches_far(const Node *node) {
    if (node->kind == NODE_KERNEL) return node->kernel->streams[STREAM_IN].is_far;
    return node->loop.body && reaches_far(node->loop.body);
}

static double operations_from(const Program *program, const Node *node, bool as_dealt);

/* In operations: all of them, or with as_dealt, the busiest thread's times the number of threads. */
static double operations_in(const Program *program, const Node *node, bool as_dealt) {
    double work = node->kind == NODE_KERNEL
                      ? node->kernel->block.ops.count + blas_products(node->kernel) / MAX_LANES
                      : (double)node->loop.trips * operations_from(program, node->loop.body, as_dealt);
    return as_dealt && node->phase ? work / balance_of(&program->phases.items[node->phase - 1], program->threads)
                                   : work;
}

static double operations_from(const Program *program, const Node *node, bool as_dealt) {
    double work = 0;
    for (; node; node = node->next) work += operations_in(program, node, as_dealt);
    return work;
}

typedef struct {
    Context *context;
    Program *program;
    int line_bytes;
    double least_work;
} Dealer;

static Phase with_granule(Phase phase, int64_t granule) {
    phase.granule = granule;
    phase.units = 1;
    for (int d = phase.in_turn; d < phase.depth; d++) phase.units *= phase_units_of_loop(&phase, d);
    return phase;
}

/* Loops that have nothing beside them are dealt out as one: their trips are all independent. Long trips share only the
 * line where they meet, which costs less than an idle thread. */
static Phase deal_nest(const Dealer *dealer, Node *nest, Phase phase) {
    int threads = dealer->program->threads;
    phase.depth = phase.in_turn;
    phase.is_staggered = reaches_far(nest);
    Phase best = with_granule(phase, 1);
    if (operations_in(dealer->program, nest, false) < dealer->least_work) return best;
    for (const Node *node = nest; node->kind == NODE_LOOP && node->loop.body; node = node->loop.body) {
        int depth = phase.depth++;
        phase.trips[depth] = node->loop.trips;
        phase.overlaps = node->loop.overlaps;
        int64_t granules[] = {granule_of(node->loop.body, depth, dealer->line_bytes, INT64_MAX),
                              granule_of(node->loop.body, depth, dealer->line_bytes, dealer->line_bytes)};
        for (int i = 0; i < LENGTH(granules) && balance_of(&best, threads) < GOOD_BALANCE; i++) {
            Phase dealt = with_granule(phase, granules[i]);
            if (GOOD_BALANCE * balance_of(&dealt, threads) > balance_of(&best, threads)) best = dealt;
        }
        if (node->loop.body->next || phase.overlaps || granules[1] > 1 || phase.depth == MAX_SHARED_LOOPS) break;
    }
    for (int d = best.in_turn; d < best.depth; d++, nest = nest->loop.body) nest->loop.sharing = LOOP_DEALT;
    return best;
}

static void deal_nodes(const Dealer *dealer, Node *node, Phase around) {
    Program *program = dealer->program;
    for (; node; node = node->next) {
        if (node->kind == NODE_LOOP && node->loop.sharing == LOOP_IN_TURN) {
            Phase inside = around;
            inside.trips[inside.in_turn++] = node->loop.trips;
            deal_nodes(dealer, node->loop.body, inside);
        } else {
            PUSH(dealer->context, program->phases, deal_nest(dealer, node, around));
            node->phase = program->phases.count;
        }
        if (program->phases.count) program->phases.items[program->phases.count - 1].around_next = around.in_turn;
    }
}

void deal_loops(Context *context, const Machine *machine, Program *program) {
    double least_work = fmin(OPERATIONS_IN_A_BARRIER,
                             operations_from(program, program->first, false) / PARTS_IN_A_REMAINDER / program->threads);
    deal_nodes(&(Dealer){context, program, machine->line_bytes, least_work}, program->first, (Phase){0});
}

double program_barriers(const Program *program) {
    double barriers = 0;
    for (int p = 0; p < program->phases.count; p++) {
        double times = program->phases.items[p].units > 1;
        for (int d = 0; d < program->phases.items[p].in_turn; d++) times *= (double)program->phases.items[p].trips[d];
        barriers += times;
    }
    return barriers;
}

double program_balance(const Program *program) {
    return program->first
               ? operations_from(program, program->first, false) / operations_from(program, program->first, true)
               : 1;
}
