#include "gen/dma/tours.h"

#include "base/integers.h"
#include "dist/operations.h"
#include "rules/dft.h"
#include "rules/stream/trips.h"

#include <string.h>

/* The first trip has a loop for each later factor, and for the digits on both sides of the axis. */
enum { MOST_FACTORS = DMA_LOOPS - 1 };

typedef struct {
    int64_t n, sizes[MOST_FACTORS];
    int count;
} Factors;

typedef struct {
    const DmaJob *job;
    Context *context;
    const Term *one; /* the formula without its batch */
    int64_t batch;
    Operations axes; /* of that, in the order that they apply */
    Tours tours;
} Cutter;

static const Term *without_batch(Terms *t, const Term *term, int64_t *batch) {
    if (term->kind != TERM_KRONECKER) return term;
    const Term *left = term->child[0], *right = term->child[1];
    if (left->kind != TERM_IDENTITY) return kron(t, without_batch(t, left, batch), right);
    *batch *= left->rows;
    return without_batch(t, right, batch);
}

static void add_digit(Sweep *sweep, int64_t size, int64_t from, int64_t to) {
    if (size > 1) sweep->digits[sweep->count++] = (SweepDigit){size, {from, to}};
}

static void add_sweep(const Cutter *c, Tour *tour, Sweep sweep) {
    int count = tour->sweeps.count;
    if (!sweep.count) sweep.digits[sweep.count++] = (SweepDigit){1, {sweep.term->columns, sweep.term->rows}};
    sweep.is_real[0] = count ? tour->sweeps.items[count - 1].is_real[1] : term_is(c->job->formula, TAKES_REAL);
    sweep.is_real[1] = result_is_real(sweep.term, sweep.is_real[0]);
    PUSH(c->context, tour->sweeps, sweep);
}

static void add_whole(const Cutter *c, Tour *tour, Operation axis) {
    Sweep sweep = {axis.term, {axis.inner, axis.inner}};
    add_digit(&sweep, axis.inner, 1, 1);
    add_digit(&sweep, axis.outer, axis.term->columns * axis.inner, axis.term->rows * axis.inner);
    add_sweep(c, tour, sweep);
}

/* The digits of an index, from the last up to the `first`, where [a][b][c] is read and [c][b][a] written. */
static void add_reversed(Sweep *sweep, Factors f, int first, const int64_t *units) {
    for (int64_t k = f.count - 1, below = 1; k >= first; below *= f.sizes[k--])
        add_digit(sweep, f.sizes[k], below * units[0], f.n / below / f.sizes[k] * units[1]);
}

/* The trips of later_trip(). The first reverses the digits, unless an earlier sweep has; the others stay in place. */
static void add_factors(const Cutter *c, Tour *tour, Operation axis, Factors f, bool is_reversed) {
    int64_t inner = axis.inner;
    for (int64_t i = 0, done = 1; i < f.count; done *= f.sizes[i++]) {
        Sweep sweep = {resized(c->job->terms, axis.term, f.sizes[i]), {done * inner, done * inner}};
        int64_t span = done * f.sizes[i] * inner;
        add_digit(&sweep, inner, 1, 1);
        if (i > 0) {
            sweep.done = done;
            sweep.twiddle_loop = sweep.count;
            add_digit(&sweep, done, inner, inner);
        } else if (!is_reversed) {
            span = f.n * inner;
            sweep.along[0] = span / f.sizes[0];
            add_reversed(&sweep, f, 1, (int64_t[]){inner, inner});
        }
        add_digit(&sweep, axis.outer * f.n * inner / span, span, span);
        add_sweep(c, tour, sweep);
    }
}

/* What a block of the usual size is a whole number of: rows, or else aligned transfers. */
static int64_t block_unit(const Cutter *c, int side) {
    for (const Operation *axis = c->axes.items; axis < c->axes.items + c->axes.count; axis++) {
        if (axis->outer > 1 && axis->inner == 1) return side ? axis->term->rows : axis->term->columns;
        if (axis->inner > 1 && c->axes.count == 1) return axis->inner;
    }
    bool is_real = term_is(c->one, side ? GIVES_REAL : TAKES_REAL);
    return ceiling_division(c->job->limits.align_bytes, dma_element_bytes(c->job, is_real));
}

static Tour empty_tour(const Cutter *c, DmaSpread spread, bool through_stores) {
    Tour tour = {.spread = spread, .rounds = through_stores ? c->batch : 1, .through_stores = through_stores};
    for (int side = 0; side < 2; side++) {
        int64_t one = side ? c->one->rows : c->one->columns, length = one * (c->batch / tour.rounds);
        int64_t asked = min64(c->job->ends[side].block, length);
        int64_t usual =
            round_up(ceiling_division(length, c->job->cores), spread == SPREAD_EACH ? one : block_unit(c, side));
        tour.lengths[side] = length;
        tour.blocks[side] = !asked ? usual : spread == SPREAD_EACH ? min64(asked, c->batch) * one : asked;
    }
    return tour;
}

static void offer_tour(Cutter *c, Tour tour) {
    if (!tour.sweeps.count) return;
    tour.sweeps.items[tour.sweeps.count - 1].is_real[1] = term_is(c->job->formula, GIVES_REAL);
    for (int follows = c->job->ends[0].in_stores || c->job->ends[1].in_stores; follows >= 0; follows--) {
        tour.follows_ends = follows;
        PUSH(c->context, c->tours, tour);
    }
}

static void offer_each(Cutter *c) {
    Tour tour = empty_tour(c, SPREAD_EACH, false);
    add_whole(c, &tour, (Operation){c->batch, 1, c->one});
    offer_tour(c, tour);
}

/* Of one matrix, in either order. */
static bool are_rows_and_columns(Operation first, Operation second) {
    return first.inner == 1 ? second.outer == 1 && second.inner == first.term->rows
                            : second.inner == 1 && first.inner == second.term->columns;
}

/* Through main memory. The output is the only array there, so all trips but the first must stay in place. */

static Operation in_batch(const Cutter *c, int axis) {
    Operation operation = c->axes.items[axis];
    operation.outer *= c->batch;
    return operation;
}

/* None longer than that, but for primes. Only a DFT has more than one, and one that would have too many has none. */
static Factors factors_of(const Term *term, int64_t longest) {
    Factors f = {term->rows, {term->rows}, 1};
    if (!is_dft(term) || f.n == 1) return f;
    int64_t lengths[MOST_TRIPS];
    if ((f.count = trip_lengths(f.n, longest, lengths)) > MOST_FACTORS) return (Factors){0};
    for (int i = 0; i < f.count; i++) f.sizes[i] = lengths[i];
    return f;
}

/* The first axis in those factors. If the columns of a matrix have several, the first trip also reorders its rows. */
static void offer_trips(Cutter *c, Factors first, Factors columns) {
    if (!first.count || !columns.count || first.count + columns.count > DMA_LOOPS) return;
    Tour tour = empty_tour(c, SPREAD_ACROSS, false);
    if (first.count > 1)
        add_factors(c, &tour, in_batch(c, 0), first, false);
    else
        add_whole(c, &tour, in_batch(c, 0));
    if (columns.count > 1) {
        Sweep *sweep = tour.sweeps.items;
        SweepDigit rows = sweep->digits[--sweep->count];
        add_reversed(sweep, columns, 0, rows.stride);
        add_digit(sweep, c->batch, columns.n * rows.stride[0], columns.n * rows.stride[1]);
        add_factors(c, &tour, in_batch(c, 1), columns, true);
    }
    for (int i = 1; i < c->axes.count && columns.count == 1; i++) add_whole(c, &tour, in_batch(c, i));
    for (const Sweep *s = tour.sweeps.items + 1; s < tour.sweeps.items + tour.sweeps.count; s++)
        if (s->term->rows != s->term->columns || s->is_real[0] != term_is(c->job->formula, GIVES_REAL)) return;
    offer_tour(c, tour);
}

static bool are_same(Factors a, Factors b) { return memcmp(a.sizes, b.sizes, sizeof a.sizes) == 0; }

static void offer_through_memory(Cutter *c) {
    const Operation *axes = c->axes.items;
    const Factors whole = {.count = 1};
    bool is_matrix = c->axes.count == 2 && axes[0].inner == 1 && are_rows_and_columns(axes[0], axes[1]);
    Factors first = whole, columns = whole;
    if (c->axes.count > 1 || axes[0].term != c->one) offer_trips(c, whole, whole);
    for (int64_t longest = next_power_of_two(c->job->room / element_bytes(&c->job->target)); longest > 1;
         longest /= 2) {
        Factors a = factors_of(axes[0].term, longest), b = is_matrix ? factors_of(axes[1].term, longest) : whole;
        if (a.count > 1 && (!are_same(a, first) || !are_same(b, columns))) offer_trips(c, a, b);
        if (b.count > 1 && !are_same(b, columns)) offer_trips(c, whole, b);
        first = a;
        columns = b;
    }
}

/* Through the stores. The data is a matrix, and sweeps over its rows and its columns take turns. */

/* A sweep over columns moves a piece of each row. With a copy beside it, that end moves in whole rows instead. */
static bool can_copy_rows(const Cutter *c, const Tour *tour, const Sweep *sweep, int side) {
    return !has_rows(sweep, side) && (!c->job->ends[side].in_stores || tour->blocks[side] % sweep->along[side] == 0);
}

static void add_copy(const Cutter *c, Tour *tour, const Sweep *sweep, int side) {
    add_whole(c, tour, (Operation){sweep_length(sweep, side), 1, identity(c->job->terms, sweep->along[side])});
}

/* For an end in the stores, that copy is what packing means. For one in memory it is a choice, with a bit for each. */
static void offer_exchange(Cutter *c, const Tour *bare, bool packs, int wanted_copies) {
    Tour tour = empty_tour(c, c->batch > 1 ? SPREAD_STREAM : SPREAD_ACROSS, true);
    const Sweep *ends[] = {bare->sweeps.items, &bare->sweeps.items[bare->sweeps.count - 1]};
    bool copies[2];
    for (int side = 0; side < 2; side++) {
        bool in_stores = c->job->ends[side].in_stores, is_wanted = wanted_copies >> side & 1;
        copies[side] = (in_stores ? packs : is_wanted) && can_copy_rows(c, &tour, ends[side], side);
        if (is_wanted && (in_stores || !copies[side])) return;
    }
    tour.packs = packs;
    if (copies[0]) add_copy(c, &tour, ends[0], 0);
    for (int i = 0; i < bare->sweeps.count; i++) add_sweep(c, &tour, bare->sweeps.items[i]);
    if (copies[1]) add_copy(c, &tour, ends[1], 1);
    offer_tour(c, tour);
}

static void offer_exchanges(Cutter *c, const Tour *bare) {
    for (int copies = 0; bare->sweeps.count && copies < 4; copies++) {
        if (c->job->transfers != TRANSFERS_PACKED) offer_exchange(c, bare, false, copies);
        if (c->job->transfers != TRANSFERS_DIRECT) offer_exchange(c, bare, true, copies);
    }
}

/* DFT(mn) starts on n columns and ends on m. Those should go round the cores, in aligned tiles or in the ends' blocks.
 */
static void offer_cuts(Cutter *c) {
    const DmaJob *job = c->job;
    int64_t n = c->one->rows, p = job->cores, unit = block_unit(c, 0);
    int64_t in = min64(max64(job->ends[0].block, unit), n), out = min64(max64(job->ends[1].block, unit), n);
    int64_t cuts[] = {even_factor(n, p * out, p * in), even_factor(n, p * unit, p * unit), even_factor(n, unit, unit),
                      divisor_up_to_root(n, n)};
    for (int i = 0; i < LENGTH(cuts); i++) {
        bool is_new = cuts[i] > 1 && cuts[i] < n;
        for (int k = 0; k < i; k++) is_new &= cuts[k] != cuts[i];
        if (!is_new) continue;
        Tour bare = {0};
        add_factors(c, &bare, c->axes.items[0], (Factors){n, {cuts[i], n / cuts[i]}, 2}, false);
        offer_exchanges(c, &bare);
    }
}

static void offer_through_stores(Cutter *c) {
    const Operation *axes = c->axes.items;
    if (is_dft(c->one) && c->axes.count == 1) offer_cuts(c);
    if (c->axes.count > 2 || (c->axes.count == 2 && !are_rows_and_columns(axes[0], axes[1]))) return;
    Tour bare = {0};
    for (int i = 0; i < c->axes.count; i++) {
        if ((axes[i].outer > 1) == (axes[i].inner > 1)) return;
        add_whole(c, &bare, axes[i]);
    }
    offer_exchanges(c, &bare);
}

Tours tours_for(const DmaJob *job) {
    Cutter c = {job, job->terms->context, .batch = 1};
    c.one = without_batch(job->terms, job->formula, &c.batch);
    c.axes = flatten(job->terms, c.one, 1, (Breakdown){UNCUT}).list;
    if (!c.axes.count) PUSH(c.context, c.axes, (Operation){1, 1, c.one});
    bool in_memory = !job->ends[0].in_stores && !job->ends[1].in_stores;
    /* The spread decides what the blocks of a batch are, so for data in the stores no estimate may choose it. */
    DmaSpread spread = job->spread == SPREAD_ANY && !in_memory && c.batch > 1 ? SPREAD_EACH : job->spread;
    if (spread == SPREAD_EACH || (spread == SPREAD_ANY && in_memory)) offer_each(&c);
    if (spread == SPREAD_ANY && !in_memory) {
        Tour on_one_core = empty_tour(&c, SPREAD_ACROSS, true);
        add_whole(&c, &on_one_core, (Operation){1, 1, c.one});
        offer_tour(&c, on_one_core);
    }
    if (spread != SPREAD_EACH) offer_through_stores(&c);
    if (spread <= SPREAD_ACROSS && in_memory) offer_through_memory(&c);
    if (!c.tours.count)
        context_fail(c.context, WHORL_INVALID,
                     "the formula cannot be spread over cores in that way: between stores, that takes a DFT whose "
                     "length is not prime, or exactly two axes; try --spread each");
    return c.tours;
}
