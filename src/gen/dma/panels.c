/* Cuts each sweep into panels, deals those out to the cores, and says where their elements are. */
#include "gen/dma/plan.h"

#include "base/integers.h"
#include "formula/operands.h"
#include "rules/stream/trips.h"

/* With fewer, little of a core's transfers would hide behind its arithmetic. */
enum { PANELS_TO_OVERLAP = 4 };

typedef struct {
    const DmaJob *job;
    const Tour *tour;
    Sweep *sweeps; /* the tour's, with the strides of the arrays between them */
    int count;
    DmaPlan plan;
} Dealer;

static int64_t power_of_two_up_to(int64_t n) { return next_power_of_two(max64(n, 1) + 1) / 2; }

static dma_array array_in_stores(const DmaJob *job, bool is_real, int64_t length, int64_t block, int64_t copies) {
    int64_t bytes = dma_element_bytes(job, is_real), share = ceiling_division(length, block * job->cores) * block;
    return (dma_array){DMA_STORES, bytes, block, .copies = copies,
                       .copy_bytes = round_up(share * bytes, arena_alignment(job))};
}

static dma_array array_at_end(const Dealer *d, int side) {
    const Tour *tour = d->tour;
    bool is_real = d->sweeps[side ? d->count - 1 : 0].is_real[side];
    if (d->job->ends[side].in_stores)
        return array_in_stores(d->job, is_real, tour->lengths[side], tour->blocks[side], tour->rounds);
    int64_t bytes = dma_element_bytes(d->job, is_real);
    return (dma_array){side ? DMA_OUTPUT : DMA_INPUT, bytes, .copies = tour->rounds,
                       .copy_bytes = tour->lengths[side] * bytes};
}

/* How many neighbouring rows or columns a core holds whole; 0 if the blocks cut through them. */
static int64_t held_whole(const Dealer *d, int trip, int side) {
    const Sweep *s = &d->sweeps[trip];
    const dma_array *array = &d->plan.trips[trip].sides[side].array;
    if (!array->block || array->block % s->digits[0].stride[side]) return 0;
    bool are_whole = has_rows(s, side) || s->along[side] % (array->block * d->job->cores) == 0;
    return are_whole ? array->block / s->digits[0].stride[side] : 0;
}

/* The narrowest tile after which the next is aligned. */
static int64_t granule_of(const Dealer *d, const Sweep *s) {
    int64_t align = d->job->limits.align_bytes, granule = 1;
    for (int side = 0; side < 2; side++)
        granule =
            max64(granule, align / gcd(align, s->digits[0].stride[side] * dma_element_bytes(d->job, s->is_real[side])));
    return granule;
}

static int64_t width_within(int64_t block, int64_t most, int64_t granule) {
    if (block % granule) granule = 1;
    int64_t width = max64(min64(block, most) / granule, 1) * granule;
    while (block % width) width -= granule;
    return width;
}

static int64_t even_width(const Dealer *d, int trip, int64_t copies, int64_t most) {
    const Sweep *s = &d->sweeps[trip];
    const dma_array *source = &d->plan.trips[trip].sides[0].array;
    int64_t size = s->digits[0].size, cores = d->job->cores;
    if (source->place != DMA_STORES && d->tour->rounds == 1) {
        int64_t packet = d->job->target.machine.packet_bytes / source->element_bytes / s->digits[0].stride[0];
        most = min64(most, power_of_two_up_to(max64(packet, size * copies / cores / PANELS_TO_OVERLAP)));
    }
    int64_t span = ceiling_division(size, ceiling_division(cores, copies));
    return min64(size, round_up(ceiling_division(span, ceiling_division(span, most)), granule_of(d, s)));
}

static void deal(Dealer *d, int i, int64_t panel_bytes) {
    const Sweep *s = &d->sweeps[i];
    dma_trip *trip = &d->plan.trips[i];
    int64_t held = 0, unit = 1, copies = 1;
    for (int side = 1; side >= 0; side--) {
        unit = max64(unit, sweep_length(s, side) * dma_element_bytes(d->job, s->is_real[side]));
        if (d->tour->follows_ends && held_whole(d, i, side)) held = held_whole(d, i, side);
    }
    for (int k = 1; k < DMA_LOOPS; k++) copies *= trip->loops[k] = k < s->count ? s->digits[k].size : 1;
    int64_t most = power_of_two_up_to(panel_bytes / unit);
    int64_t width = held ? width_within(held, most, granule_of(d, s)) : even_width(d, i, copies, most);
    d->plan.passes[i].width = width;
    trip->loops[0] = ceiling_division(s->digits[0].size, width);
    trip->last_tile = s->digits[0].size - (trip->loops[0] - 1) * width;
    trip->panels = trip->loops[0] * copies;
    trip->run = held ? held / width : ceiling_division(trip->panels, d->job->cores);
}

/* Between two sweeps, each core holds the columns that it works on. Rows are padded so that all blocks are whole. */
static void join_in_stores(Dealer *d, int earlier) {
    int side = has_rows(&d->sweeps[earlier + 1], 0), owner = earlier + !side, other = earlier + side;
    Sweep *columns = &d->sweeps[owner];
    int64_t block = d->plan.trips[owner].run * d->plan.passes[owner].width;
    int64_t pitch = round_up(columns->digits[0].size, block * d->job->cores);
    columns->along[side] = d->sweeps[other].digits[0].stride[!side] = pitch;
    /* With one barrier in a round, a core may start the next while another still reads this one. */
    int64_t copies = d->count == 2 ? min64(d->tour->rounds, 2) : 1;
    d->plan.trips[owner].sides[side].array = d->plan.trips[other].sides[!side].array =
        array_in_stores(d->job, columns->is_real[side], sweep_length(columns, side) * pitch, block, copies);
}

/* Where a pass finds a panel, in elements: its own digit, which may be several, and the tile. */
typedef struct {
    Axis along[3];
    int64_t tile_stride;
} Local;

static void set_box(dma_side *side, int tiled, const Axis *axes) {
    side->tiled = tiled;
    for (int i = 0; i < DMA_AXES; i++) side->count[i] = axes[i].size, side->stride[i] = axes[i].stride;
}

static Local describe_side(Dealer *d, int i, int which) {
    const Sweep *s = &d->sweeps[i];
    dma_side *side = &d->plan.trips[i].sides[which];
    int64_t width = d->plan.passes[i].width, cores = d->job->cores, length = sweep_length(s, which);
    const Axis none = {1, 0}, tile = {width, s->digits[0].stride[which]}, along = {length, s->along[which]};
    for (int k = 0; k < s->count; k++) side->step[k] = s->digits[k].stride[which] * (k ? 1 : width);
    side->is_at_hand = held_whole(d, i, which) == d->plan.trips[i].run * width;
    if (!has_rows(s, which)) {
        set_box(side, DMA_AXES - 1, (Axis[]){along, none, none, tile});
        side->is_skewed = along.stride != width;
        return (Local){{{length, side->is_at_hand ? along.stride / cores : width}, none, none}, 1};
    }
    bool is_end = i == (which ? d->count - 1 : 0);
    if (side->is_at_hand || is_end || !d->tour->packs) {
        set_box(side, 0, (Axis[]){tile, none, none, along});
        side->is_skewed = tile.stride != length;
        return (Local){{along, none, none}, side->is_at_hand ? tile.stride : length};
    }
    /* Packed: the rows' pieces for one core lie together, as they do in its store. */
    int64_t block = side->array.block, turns = tile.stride / block / cores;
    set_box(side, 1, (Axis[]){{cores, block}, tile, {turns, block * cores}, {block, 1}});
    side->is_skewed = true;
    return (Local){{{turns, block}, {cores, width * turns * block}, {block, 1}}, turns * block};
}

static int64_t local_length(Local local) { return local.along[0].size * local.along[1].size * local.along[2].size; }

static Layout layout_of(Context *context, Local local, int64_t width, bool tile_is_outer, bool is_real) {
    const Axis tile = {width, local.tile_stride}, none = {1, 0};
    const Axis all[] = {tile_is_outer ? tile : none, local.along[0], local.along[1], local.along[2],
                        tile_is_outer ? none : tile};
    LIST(Axis) axes = {0};
    for (const Axis *axis = all; axis < all + LENGTH(all); axis++)
        if (axis->size > 1) PUSH(context, axes, (Axis){axis->size, axis->stride * (is_real ? 1 : 2)});
    if (!axes.count) PUSH(context, axes, (Axis){1, is_real ? 1 : 2});
    return (Layout){axes.items, axes.count, !is_real};
}

/* A later trip's twiddles are those of the first panel, times one factor for each row: the pass's second array. */
static void request_pass(Dealer *d, int i) {
    Terms *t = d->job->terms;
    const Sweep *s = &d->sweeps[i];
    dma_trip *trip = &d->plan.trips[i];
    int64_t width = d->plan.passes[i].width, rows = s->term->rows;
    Local in = describe_side(d, i, 0), out = describe_side(d, i, 1);
    const Term *term = s->term, *tile = identity(t, width);
    if (local_length(in) > term->columns) term = PRODUCT(t, term, window(t, term->columns, local_length(in), 0));
    if (local_length(out) > rows) term = PRODUCT(t, window(t, local_length(out), rows, 0), term);
    bool by_rows = has_rows(s, 0);
    term = by_rows ? kron(t, tile, term) : kron(t, term, tile);
    if (s->done && s->twiddle_loop == 0 && width > 1)
        term =
            PRODUCT(t, term, compact(t, twiddles_of_columns(t, rows, (Columns){0, width, s->done}, twiddle_order(s))));
    if (s->done && trip->loops[s->twiddle_loop] > 1) {
        term = PRODUCT(t, term, kron(t, second_diagonal(t, identity(t, rows)), tile));
        trip->twiddle_loop = s->twiddle_loop;
        trip->twiddle_bytes = round_up(rows * element_bytes(&d->job->target), d->job->limits.align_bytes);
    }
    Arrays arrays = {layout_of(t->context, in, width, by_rows, s->is_real[0]),
                     layout_of(t->context, out, width, by_rows, s->is_real[1])};
    d->plan.passes[i].request = (Request){d->job->target, term, arrays, .is_printed = true};
}

DmaPlan cut_into_panels(const DmaJob *job, const Tour *tour, int64_t panel_bytes) {
    Context *context = job->terms->context;
    int count = tour->sweeps.count;
    dma_trip *trips = NEW(context, dma_trip, count);
    dma_script script = {job->cores, tour->rounds, count, .most_bytes = job->limits.most_bytes, .trips = trips};
    script.starts_with_barrier = tour->through_stores || job->ends[0].in_stores || job->ends[1].in_stores;
    Dealer d = {job, tour, COPY(context, Sweep, tour->sweeps.items, count), count,
                (DmaPlan){tour, script, trips, NEW(context, DmaPass, count)}};
    for (int i = 0; i < count; i++) {
        dma_array between = tour->through_stores ? (dma_array){DMA_STORES} : array_at_end(&d, 1);
        trips[i].sides[0].array = i == 0 ? array_at_end(&d, 0) : between;
        trips[i].sides[1].array = i == count - 1 ? array_at_end(&d, 1) : between;
        deal(&d, i, panel_bytes);
    }
    for (int i = 0; tour->through_stores && i < count - 1; i++) join_in_stores(&d, i);
    for (int i = 0; i < count; i++) request_pass(&d, i);
    return d.plan;
}
