/* Lowers a product: gives its stages buffers, and folds its moves into their ports. */
#include "base/integers.h"
#include "loops/lowering.h"
#include "loops/stages.h"

typedef struct {
    int64_t offset, bytes;
} Allocation;

/* A copy that does a move which a scatter could not. */
typedef struct Detour {
    Site site;
    const struct Detour *next;
} Detour;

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

/* Reuses the allocation if that is large enough. Under more lanes than interleaved numbers could fill, each element is
 * a vector of real parts and then one of imaginary parts. */
static Port place_buffer(Lowering *l, const Nest *nest, Shape shape, const Term *tag, int64_t lead,
                         Allocation *allocation) {
    int64_t row = tag ? tag->param[1] : shape.length, pitch = tag ? tag->param[2] : row;
    int64_t lanes = next_power_of_two(nest->lanes), unit = shape.is_real ? lanes : 2 * lanes;
    int64_t bytes = checked_product(l->context, shape.length / row * pitch + lead, unit * l->target->real_bytes);
    bool is_shared = l->program.threads && nest->depth == nest->in_turn;
    int64_t *used = is_shared ? &l->used.shared_bytes : &l->used.scratch_bytes,
            *most = is_shared ? &l->program.shared_bytes : &l->program.scratch_bytes;
    if (is_gpu(&l->target->machine)) {
        PUSH(l->context, l->program.buffers, (Buffer){ *used = *most, bytes, nest->depth});
        allocation->bytes = 0;
    }
    if (allocation->bytes < bytes) {
        *allocation = (Allocation){*used, round_up(bytes, MAX_VECTOR_BYTES)};
        *used = checked_sum(l->context, *used, allocation->bytes);
        *most = max64(*most, *used);
    }
    bool planar = shape.is_real || nest->lanes > vector_elements(l->target);
    View view = view_create(l->context, nest, (Digit[]){{shape.length / row, {pitch * unit, 0}}, {row, {unit, 0}}}, 2);
    view.origin.address = lead * unit;
    view.lane.address = nest->lanes == 1 ? 0 : planar ? 1 : 2;
    view.imaginary.address = shape.is_real ? 0 : planar ? lanes : 1;
    view.is_real = shape.is_real;
    return port_create(l->context, is_shared ? MEMORY_SHARED : MEMORY_SCRATCH, allocation->offset, view);
}

Port new_buffer(Lowering *l, const Nest *nest, Shape shape) {
    return place_buffer(l, nest, shape, NULL, 0, &(Allocation){0});
}

static Port with_move(Lowering *l, const Nest *nest, Port port, Move move, bool backwards) {
    if (term_is(move.term, IS_SELECTION) || regroups_parts(move.term))
        return port_move(l->context, nest, port, move.outer, move.term, backwards);
    if (move.term->kind == TERM_SECOND)
        return port_scale(l->context, nest, port, move.outer, COPY(l->context, Diagonal, &(Diagonal){move.term}, 1),
                          map_find(&l->scope.diagonals, (uint64_t)move.term->id));
    void **known = map_place(l->context, &l->diagonals, (uint64_t)move.term->id);
    if (!*known) {
        Diagonal opened = diagonal_open(l->context, move.term, l->summer);
        *known = COPY(l->context, Diagonal, &opened, 1);
    }
    return port_scale(l->context, nest, port, move.outer, *known, NULL);
}

/* A move that cannot join the gather starts again from a copy, which is lowered here and now. */
static Port gathering(Lowering *l, const Nest *nest, Port port, Moves moves) {
    for (int i = 0; i < moves.count; i++) {
        if (!port_accepts(&port, moves.items[i].term, false)) {
            Port buffer = new_buffer(l, nest, moves.items[i].input);
            lower_copy(l, &(Site){*nest, port, buffer});
            port = buffer;
        }
        port = with_move(l, nest, port, moves.items[i], false);
    }
    return port;
}

static Port only_zeros(Lowering *l, const Nest *nest, int64_t length) {
    static const int64_t nothing[] = {HOLE};
    View view = view_create(l->context, nest, &(Digit){length, {0, 0}}, 1);
    view.map = nothing;
    view.is_real = true;
    return port_create(l->context, MEMORY_TABLES, 0, view);
}

/* Padding is a scatter to one part, and zeros for those before and behind it. */
static Port padding(Lowering *l, const Nest *nest, Port port, Move pad, const Detour **detours) {
    int64_t rows = pad.term->rows, kept = pad.term->columns, first = -pad.term->param[2],
            cuts[] = {0, first, first + kept, rows};
    for (int i = 0; i < LENGTH(cuts); i += 2) {
        if (cuts[i] == cuts[i + 1]) continue;
        Port rest =
            port_move(l->context, nest, port, pad.outer, window(l->terms, cuts[i + 1] - cuts[i], rows, cuts[i]), false);
        *detours = COPY(l->context, Detour,
                        (&(Detour){{*nest, only_zeros(l, nest, view_length(port_data(&rest))), rest}, *detours}), 1);
    }
    return port_move(l->context, nest, port, pad.outer, window(l->terms, kept, rows, first), false);
}

/* Takes the moves from first up to end. *detours gets the copies that must follow the scatter, in order. */
static Port scattering(Lowering *l, const Nest *nest, Port port, Moves moves, int first, int end,
                       const Detour **detours) {
    for (int i = end - 1; i >= first; i--) {
        Move move = moves.items[i];
        if (port_accepts(&port, move.term, true)) {
            port = with_move(l, nest, port, move, true);
            continue;
        }
        if (move.term->kind == TERM_WINDOW && move.term->param[2] <= 0 &&
            move.term->rows + move.term->param[2] >= move.term->columns) {
            port = padding(l, nest, port, move, detours);
            continue;
        }
        Port buffer = new_buffer(l, nest, move.input);
        *detours =
            COPY(l->context, Detour, (&(Detour){{*nest, with_move(l, nest, buffer, move, false), port}, *detours}), 1);
        port = buffer;
    }
    return port;
}

static bool undoes(Move second, Move first) {
    const Term *a = first.term, *b = second.term;
    return a->kind == TERM_STRIDE && b->kind == TERM_STRIDE && first.outer == second.outer && a->rows == b->rows &&
           a->param[1] * b->param[1] == a->rows;
}

/* The places of the moves that change the order, but for pairs that are only there to lay out a diagonal. */
typedef LIST(int) Places;

static Places reorderings(Context *context, Moves moves) {
    Places places = {0};
    for (int i = 0; i < moves.count; i++) {
        if (!term_is(moves.items[i].term, IS_SELECTION) || is_streaming(moves.items[i].term)) continue;
        if (places.count && undoes(moves.items[i], moves.items[places.items[places.count - 1]]))
            places.count--;
        else
            PUSH(context, places, i);
    }
    return places;
}

/* A stage may reorder its input only to cut it into panels or pairs, and then puts its result back. */
typedef struct {
    int moves_back;     /* how many of its scatter's moves do that */
    bool moves_further; /* others reorder after them */
} Order;

static Order order_of(Context *context, const Stage *stage) {
    Places in = reorderings(context, stage->gather), out = reorderings(context, stage->scatter);
    if (in.count == 0 || out.count == 0 || in.count > out.count) return (Order){0, out.count > 0};
    return (Order){out.items[in.count - 1] + 1, out.count > in.count};
}

/* The place that a stage's tag names, if its result can lie there. source is NULL but for the first stage. */
static const Port *borrowed_place(const Stage *stage, Order order, const Port *source, const Port *next_target) {
    TermKind tag = stage->boundary ? stage->boundary->kind : TERM_BUFFER;
    const Port *place = tag == TERM_IN_PLACE                                    ? next_target
                        : tag == TERM_OVERWRITE && source && source->expendable ? source
                                                                                : NULL;
    if (!place || port_data(place)->map || view_length(port_data(place)) != stage->result.length) return NULL;
    /* It would be right, but only by way of another buffer and a copy. */
    if (source && ports_share_memory(source, place) && order.moves_further) return NULL;
    return stage->result.is_real || !port_data(place)->is_real ? place : NULL;
}

/* A fused stage pads and cuts for itself, so its input can be the front of the buffer that its result will fill. */
static const Port *front_of_result(Lowering *l, const Nest *nest, const Stage *stage, const Stage *next, Port result) {
    if (!stage->boundary || stage->boundary->kind != TERM_IN_PLACE || !next->second_body || !next->boundary)
        return NULL;
    if (port_data(&result)->map || view_length(port_data(&result)) < stage->result.length ||
        port_data(&result)->is_real > stage->result.is_real)
        return NULL;
    result = port_slice(l->context, nest, result, 0, stage->result.length);
    return port_data(&result)->map ? NULL : COPY(l->context, Port, &result, 1);
}

static bool is_worse_than_a_buffer(const Lowering *l, const Port *borrowed, Shape shape, const Port *output) {
    const Machine *machine = &l->target->machine;
    /* A result that is to go past the caches must not have been in them. */
    if (output->bypasses && ports_share_memory(borrowed, output)) return true;
    /* On a GPU, a buffer that fits a block saves a trip. The other half is for the passes' own buffers. */
    return is_gpu(machine) && borrowed->memory != MEMORY_SCRATCH &&
           2 * shape.length * l->target->real_bytes * (shape.is_real ? 1 : 2) < machine->local_store_bytes;
}

static Port through_diagonals(Lowering *l, const Nest *nest, Port port, Moves moves) {
    for (int i = 0; i < moves.count; i++) port = with_move(l, nest, port, moves.items[i], false);
    return port;
}

/* The permutations around the tag relabel only the diagonals. */
static void lower_fused_stage(Lowering *l, const Stage *stage, Site site, Port at_joint) {
    const Nest *nest = &site.nest;
    Port nowhere =
        port_create(l->context, MEMORY_NONE, 0, view_create(l->context, nest, &(Digit){stage->body->rows, {0, 0}}, 1));
    Port between = through_diagonals(l, nest, nowhere, stage->before_tag);
    if (stage->has_joint) between = port_with_diagonals(l->context, between, at_joint);
    site.between = port_with_diagonals(l->context, nowhere, through_diagonals(l, nest, between, stage->after_tag));
    lower_joined(l, stage->body, stage->second_body, &site);
}

void lower_one_after_the_other(Lowering *l, const Term *first, const Term *second, const Site *site) {
    BuffersInUse before = l->used;
    Port buffer = new_buffer(l, &site->nest, (Shape){first->rows, result_is_real(first, port_is_real(&site->from))});
    Port scaled = port_with_diagonals(l->context, buffer, site->between);
    lower(l, first, &(Site){site->nest, site->from, buffer});
    lower(l, second, &(Site){site->nest, scaled, site->to});
    l->used = before;
}

static void lower_stages(Lowering *l, Stages stages, const Site *site) {
    const Nest *nest = &site->nest;
    Site *sites = NEW(l->context, Site, stages.count);
    const Detour **detours = NEW(l->context, const Detour *, stages.count);
    BuffersInUse before = l->used;
    Allocation allocations[2] = {{0}, {0}}; /* a buffer is free again after the stage that reads it */
    sites[0].from = gathering(l, nest, site->from, stages.items[0].gather);
    const Port *source = order_of(l->context, stages.items).moves_back ? &site->from : &sites[0].from;
    Port next_target = site->to, next_result = site->to;
    bool next_is_apart = false; /* it reorders into a buffer of its own */
    for (int s = stages.count - 1, turn = 0; s >= 0; s--) {
        const Stage *stage = &stages.items[s];
        Order order = order_of(l->context, stage);
        Port result = site->to;
        if (s < stages.count - 1) {
            const Port *borrowed =
                borrowed_place(stage, order, s == 0 ? source : NULL, next_is_apart ? NULL : &next_target);
            if (!borrowed) borrowed = front_of_result(l, nest, stage, stage + 1, next_result);
            if (borrowed && is_worse_than_a_buffer(l, borrowed, stage->result, &site->to)) borrowed = NULL;
            result = borrowed ? *borrowed
                              : place_buffer(l, nest, stage->result, stage->boundary,
                                             lead_for(l, stages.items[s + 1].body), &allocations[turn++ % 2]);
            result.count = 1;
            result.expendable = true;
            result.bypasses = false;
            sites[s + 1].from = stage->has_joint && !stage->second_body
                                    ? port_with_diagonals(l->context, result, site->between)
                                    : result;
            sites[s + 1].from.is_far = false;
        }
        next_is_apart = (order.moves_back || is_gpu(&l->target->machine)) && stage->boundary &&
                        stage->boundary->kind == TERM_BUFFER;
        sites[s].nest = *nest;
        next_result = result;

        next_target = scattering(l, nest, result, stage->scatter, order.moves_back, stage->scatter.count, &detours[s]);
        sites[s].to = scattering(l, nest, next_target, stage->scatter, 0, order.moves_back, &detours[s]);
    }
    for (int s = 0; s < stages.count; s++) {
        if (s > 0) sites[s].from = gathering(l, nest, sites[s].from, stages.items[s].gather);
        if (stages.items[s].second_body)
            lower_fused_stage(l, &stages.items[s], sites[s], site->between);
        else if (stages.items[s].body)
            lower(l, stages.items[s].body, &sites[s]);
        else
            lower_copy(l, &sites[s]);
        for (const Detour *detour = detours[s]; detour; detour = detour->next) lower_copy(l, &detour->site);
    }
    l->used = before;
}

void lower_product(Lowering *l, const Term *term, const Site *site) {
    lower_stages(l, stages_of(l->terms, term, port_is_real(&site->from)), site);
}

void lower_joined_products(Lowering *l, const Term *first, const Term *second, const Site *site) {
    lower_stages(l,
                 stages_of_joined(l->terms, first, second, port_is_real(&site->from), port_mixes_parts(&site->between)),
                 site);
}

Port lower_to_port(Lowering *l, const Term *term, const Nest *nest, Port from) {
    if (term_is(term, IS_MOVE | IS_PASS_FREE))
        return gathering(l, nest, from, stages_of(l->terms, term, port_is_real(&from)).items->gather);
    const Term *tag = term->kind == TERM_PRODUCT && is_boundary(term->child[0]) ? term->child[0] : NULL;
    Port buffer =
        place_buffer(l, nest, (Shape){term->rows, result_is_real(term, port_is_real(&from))}, tag, 0, &(Allocation){0});
    lower(l, term, &(Site){*nest, from, buffer});
    return buffer;
}

void lower_through_buffer(Lowering *l, const Term *term, const Site *site) {
    BuffersInUse before = l->used;
    Port buffer = new_buffer(l, &site->nest, (Shape){term->rows, result_is_real(term, port_is_real(&site->from))});
    lower(l, term, &(Site){site->nest, site->from, buffer});
    lower_copy(l, &(Site){site->nest, buffer, site->to});
    l->used = before;
}
