#include "loops/lower.h"

#include "base/integers.h"
#include "loops/pass.h"
#include "loops/stages.h"

enum { REALS_PER_ELEMENT = 2, MAX_PROGRAM_OPS = 1 << 21, LEAST_OPS_COUNTED = 64 };

typedef struct {
    Terms *terms;
    Context *context;
    const Target *target;
    const RowSummer *summer;
    Program program;
    Node **tail; /* where the next node goes */
    int64_t scratch_used, ops;
    Map diagonals;
} Lowering;

/* A term's surroundings. */
typedef struct {
    Nest nest;
    Port from, to;
} Site;

/* I(count) ⊗ body, or body ⊗ I(count). */
typedef struct {
    const Term *body;
    int64_t count;
    bool in_front;
    int width; /* how many copies are to share a vector */
} Repetition;

typedef struct {
    int64_t offset, bytes;
} Allocation;

static void lower(Lowering *l, const Term *term, const Site *site);

static Node *append_node(Lowering *l, Node node) {
    Node *placed = *l->tail = COPY(l->context, Node, &node, 1);
    l->tail = &placed->next;
    return placed;
}

static void lower_kernel(Lowering *l, const Term *body, const Site *site) {
    const Kernel *kernel = pass_kernel(l->terms, l->target, &l->program, &site->nest, body, site->from, site->to);
    l->ops += max64(kernel->block.ops.count, LEAST_OPS_COUNTED);
    if (l->ops > MAX_PROGRAM_OPS)
        context_fail(l->context, WHORL_TOO_LARGE, "the code has more than %d operations", MAX_PROGRAM_OPS);
    append_node(l, (Node){NODE_KERNEL, .kernel = kernel});
}

static bool is_same_place(const Site *site) {
    return ports_share_memory(&site->from, &site->to) &&
           view_equal(port_data(&site->from), port_data(&site->to), &site->nest);
}

static void lower_copy(Lowering *l, const Site *site) {
    if (site->from.count == 1 && site->to.count == 1 && is_same_place(site)) return;
    Terms *t = l->terms;
    lower(l,
          kron(t, kernel(t, identity(t, 1)), lanes(t, view_length(port_data(&site->to)), vector_elements(l->target))),
          site);
}

/* The offset, within a vector, at which the largest part of a direct sum is aligned. */
static int64_t lead_for(const Lowering *l, const Term *reader) {
    if (!reader || reader->kind != TERM_DIRECT_SUM) return 0;
    int64_t start = 0, largest = 0, width = vector_elements(l->target);
    for (int64_t p = 0, column = 0; p < reader->count; column += reader->child[p++]->columns) {
        if (reader->child[p]->columns <= largest) continue;
        largest = reader->child[p]->columns;
        start = column;
    }
    return round_up(start, width) - start;
}

/* Reuses the allocation if that is large enough. */
static Port new_buffer(Lowering *l, const Nest *nest, const Stage *writer, int64_t lead, Allocation *allocation) {
    int64_t row = writer->boundary ? writer->boundary->param[1] : writer->length;
    int64_t pitch = writer->boundary ? writer->boundary->param[2] : row;
    int64_t unit = REALS_PER_ELEMENT * next_power_of_two(nest->lanes);
    int64_t bytes = checked_product(l->context, writer->length / row * pitch + lead, unit * l->target->real_bytes);
    if (allocation->bytes < bytes) {
        *allocation = (Allocation){l->scratch_used, round_up(bytes, MAX_VECTOR_BYTES)};
        l->scratch_used = checked_sum(l->context, l->scratch_used, allocation->bytes);
        l->program.scratch_bytes = max64(l->program.scratch_bytes, l->scratch_used);
    }
    View view =
        view_create(l->context, nest, (Digit[]){{writer->length / row, {pitch * unit, 0}}, {row, {unit, 0}}}, 2);
    view.origin.address = lead * unit;
    view.lane.address = nest->lanes > 1 ? REALS_PER_ELEMENT : 0;
    return port_create(l->context, MEMORY_SCRATCH, allocation->offset, view);
}

static Port moved(Lowering *l, const Nest *nest, Port port, Moves moves, bool backwards) {
    for (int i = 0; i < moves.count; i++) {
        Move move = moves.items[backwards ? moves.count - 1 - i : i];
        if (term_is(move.term, IS_SELECTION)) {
            port = port_select(l->context, nest, port, move.outer, move.term, backwards);
            continue;
        }
        void **known = map_place(l->context, &l->diagonals, (uint64_t)move.term->id);
        if (!*known) {
            Diagonal opened = diagonal_open(l->context, move.term, l->summer);
            *known = COPY(l->context, Diagonal, &opened, 1);
        }
        port = port_scale(l->context, nest, port, move.outer, *known, move.term->kind == TERM_COMPACT);
    }
    return port;
}

/* Whether a stage's result can wait in the place that the next stage writes to. */
static bool can_wait_in(const Stage *stage, const Port *next) {
    return stage->boundary && stage->boundary->kind == TERM_IN_PLACE && !port_data(next)->map &&
           view_length(port_data(next)) == stage->length;
}

static void lower_product(Lowering *l, const Term *term, const Site *site) {
    Stages stages = stages_of(l->terms, term);
    Site *sites = NEW(l->context, Site, stages.count);
    int64_t scratch_before = l->scratch_used;
    Allocation allocations[2] = {{0}, {0}}; /* a buffer is free again after the stage that reads it */
    const Nest *nest = &site->nest;
    sites[0].from = moved(l, nest, site->from, stages.items[0].gather, false);
    for (int s = stages.count - 1, turn = 0; s >= 0; s--) {
        const Stage *stage = &stages.items[s];
        sites[s].nest = *nest;
        if (s == stages.count - 1) {
            sites[s].to = moved(l, nest, site->to, stage->scatter, true);
            continue;
        }
        Port between = sites[s + 1].to;
        between.count = 1;
        bool waits = can_wait_in(stage, &between);
        if (waits) sites[s].to = moved(l, nest, between, stage->scatter, true);
        if (waits && s == 0 && ports_share_memory(&site->from, &between)) waits = is_same_place(&sites[0]);
        if (!waits) {
            between = new_buffer(l, nest, stage, lead_for(l, stages.items[s + 1].body), &allocations[turn++ % 2]);
            sites[s].to = moved(l, nest, between, stage->scatter, true);
        }
        sites[s + 1].from = moved(l, nest, between, stages.items[s + 1].gather, false);
    }
    for (int s = 0; s < stages.count; s++) {
        if (stages.items[s].body)
            lower(l, stages.items[s].body, &sites[s]);
        else
            lower_copy(l, &sites[s]);
    }
    l->scratch_used = scratch_before;
}

static void lower_through_buffer(Lowering *l, const Term *term, const Site *site) {
    int64_t scratch_before = l->scratch_used;
    Port buffer = new_buffer(l, &site->nest, &(Stage){.length = term->rows}, 0, &(Allocation){0});
    lower(l, term, &(Site){site->nest, site->from, buffer});
    lower_copy(l, &(Site){site->nest, buffer, site->to});
    l->scratch_used = scratch_before;
}

static void lower_direct_sum(Lowering *l, const Term *term, const Site *site) {
    for (int64_t p = 0, row = 0, column = 0; p < term->count; p++) {
        const Term *part = term->child[p];
        lower(l, part,
              &(Site){site->nest, port_slice(l->context, &site->nest, site->from, column, part->columns),
                      port_slice(l->context, &site->nest, site->to, row, part->rows)});
        row += part->rows;
        column += part->columns;
    }
}

static int track_count(const Site *site) { return site->from.count + site->to.count; }

static View *track_view(Site *site, int i) {
    return i < site->from.count ? &site->from.tracks[i].view : &site->to.tracks[i - site->from.count].view;
}

static Site site_copy(Lowering *l, const Site *site) {
    return (Site){site->nest, port_copy(l->context, site->from), port_copy(l->context, site->to)};
}

/* Takes the largest leading factor of the repetition that is one digit in every view. strides gets its strides. */
static int64_t peel_digit(Lowering *l, Site *site, Repetition repetition, Stride *strides) {
    int *digits = NEW(l->context, int, track_count(site));
    int64_t count = 1;
    for (int attempt = 0; count == 1; attempt++) {
        count = repetition.count;
        for (int i = 0; i < track_count(site); i++) {
            int64_t body_length = i < site->from.count ? repetition.body->columns : repetition.body->rows;
            View *view = track_view(site, i);
            Range range = {repetition.in_front ? 1 : body_length, repetition.count};
            digits[i] = view_isolate(l->context, &site->nest, view, range, attempt > 0);
            count = gcd(count, view->digits[digits[i]].size);
        }
    }
    for (int i = 0; i < track_count(site); i++)
        strides[i] = view_peel(l->context, track_view(site, i), digits[i], count);
    return count;
}

/* A digit's values from first on, width at a time. */
typedef struct {
    int64_t first, count;
    int width;
} Sweep;

static void lower_repetition(Lowering *l, Repetition repetition, const Site *site);

static void lower_sweep(Lowering *l, Repetition rest, const Site *outside, const Stride *strides, Sweep sweep) {
    Site *site = NEW(l->context, Site, 1);
    *site = site_copy(l, outside);
    int64_t trips = ceiling_division(sweep.count, sweep.width);
    int depth = site->nest.depth;
    for (int i = 0; i < track_count(site); i++) {
        View *view = track_view(site, i);
        view->origin = stride_sum(view->origin, stride_times(strides[i], sweep.first));
        if (sweep.width > 1) view->lane = strides[i];
        LoopStride *loops = NEW(l->context, LoopStride, depth + 1);
        for (int d = 0; d < depth; d++) loops[d] = view->loops[d];
        loops[depth] = (LoopStride){stride_times(strides[i], sweep.width),
                                    stride_times(strides[i], trips * sweep.width - sweep.count)};
        view->loops = loops;
    }
    if (sweep.width > 1) site->nest.lanes = sweep.width;
    if (trips == 1) {
        lower_repetition(l, rest, site);
        return;
    }
    int64_t *all_trips = NEW(l->context, int64_t, depth + 1);
    for (int d = 0; d <= depth; d++) all_trips[d] = d < depth ? site->nest.trips[d] : trips;
    site->nest = (Nest){depth + 1, all_trips, site->nest.lanes};
    Node *loop = append_node(l, (Node){NODE_LOOP, .loop = {trips, NULL}});
    l->tail = &loop->loop.body;
    lower_repetition(l, rest, site);
    l->tail = &loop->next;
}

static void lower_repetition(Lowering *l, Repetition repetition, const Site *site) {
    if (repetition.count == 1) {
        lower(l, repetition.body, site);
        return;
    }
    Site peeled = site_copy(l, site);
    Stride *strides = NEW(l->context, Stride, track_count(site));
    int64_t count = peel_digit(l, &peeled, repetition, strides);
    repetition.count /= count;
    int width = repetition.count == 1 ? (int)min64(repetition.width, count) : 1;
    /* In place, a last vector that overlapped the one before it would transform some elements twice. */
    int64_t tail = ports_share_memory(&site->from, &site->to) ? count % width : 0;
    lower_sweep(l, repetition, &peeled, strides, (Sweep){0, count - tail, width});
    if (tail) lower_sweep(l, repetition, &peeled, strides, (Sweep){count - tail, tail, (int)tail});
}

static bool parts_are_square(const Term *term) {
    for (int64_t p = 0; p < term->count; p++)
        if (term->child[p]->rows != term->child[p]->columns) return false;
    return true;
}

static void lower(Lowering *l, const Term *term, const Site *site) {
    bool in_front = term->kind == TERM_KRONECKER && is_repetition(term->child[0]);
    bool repeats = in_front || (term->kind == TERM_KRONECKER && is_repetition(term->child[1]));
    if (term->kind == TERM_KERNEL) {
        lower_kernel(l, term->child[0], site);
    } else if (term_is(term, IS_MOVE) || (!repeats && term->kind != TERM_DIRECT_SUM)) {
        lower_product(l, term, site);
    } else if (ports_share_memory(&site->from, &site->to) && !(is_same_place(site) && parts_are_square(term))) {
        lower_through_buffer(l, term, site); /* one trip or part could overwrite the input of another */
    } else if (repeats) {
        const Term *copies = term->child[!in_front];
        int width = site->nest.lanes == 1 && copies->lanes ? (int)min64(copies->lanes, vector_elements(l->target)) : 1;
        lower_repetition(l, (Repetition){term->child[in_front], copies->rows, in_front, width}, site);
    } else {
        lower_direct_sum(l, term, site);
    }
}

static Port array_port(Context *context, const Nest *nest, Memory memory, Layout layout, int64_t length) {
    Axis contiguous = {length, 1};
    if (layout.count == 0) layout = (Layout){&contiguous, 1};
    Digit *digits = NEW(context, Digit, layout.count);
    for (int i = 0; i < layout.count; i++)
        digits[i] = (Digit){layout.axes[i].size, {REALS_PER_ELEMENT * layout.axes[i].stride, 0}};
    return port_create(context, memory, 0, view_create(context, nest, digits, layout.count));
}

Program lower_formula(Terms *t, const Target *target, const Term *formula, const Arrays *arrays,
                      const RowSummer *summer) {
    if (!is_finished(formula))
        context_fail(t->context, WHORL_INTERNAL, "internal error: the formula was not fully rewritten");
    Lowering l = {.terms = t, .context = t->context, .target = target, .summer = summer};
    l.tail = &l.program.first;
    Site site = {.nest = {.lanes = 1}};
    site.from = array_port(t->context, &site.nest, arrays->in_place ? MEMORY_OUTPUT : MEMORY_INPUT, arrays->in,
                           formula->columns);
    site.to = array_port(t->context, &site.nest, MEMORY_OUTPUT, arrays->out, formula->rows);
    lower(&l, formula, &site);
    return l.program;
}
