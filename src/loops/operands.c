/* Lowers what lies behind a program's third pointer: the second array, or the state. */
#include "loops/lowering.h"

#include "base/integers.h"

Port second_array(Lowering *l, const Nest *nest) {
    Port port = port_copy(l->context, l->scope.port);
    for (int i = 0; i < port.count; i++)
        port.tracks[i].view = view_within(l->context, nest, port.tracks[i].view, l->scope.depth);
    port.expendable = false;
    return port;
}

/* Outside all the term's loops, so that a batch shares them. */
static void compute_diagonals(Lowering *l, const Term *term, const Nest *nest) {
    if (!term->second.length || !has_children(term) || term->kind == TERM_WITH || picks_second(as_repeated(term)))
        return;
    for (int64_t i = 0; term->kind != TERM_SECOND && i < term->count; i++) compute_diagonals(l, term->child[i], nest);
    if (term->kind != TERM_SECOND || map_find(&l->scope.diagonals, (uint64_t)term->id)) return;
    Port entries = new_buffer(l, nest, (Shape){term->rows, term_is(term, KEEPS_REAL)});
    lower(l, term->child[0], &(Site){*nest, second_array(l, nest), entries});
    *map_place(l->context, &l->scope.diagonals, (uint64_t)term->id) = COPY(l->context, Port, &entries, 1);
}

void lower_in_scope(Lowering *l, const Term *term, const Site *site, Port second) {
    Scope outer = l->scope;
    BuffersInUse before = l->used;
    l->scope = (Scope){second, site->nest.depth};
    compute_diagonals(l, term, &site->nest);
    lower(l, term, site);
    l->scope = outer;
    l->used = before;
}

void lower_with(Lowering *l, const Term *with, const Site *site) {
    BuffersInUse before = l->used;
    lower_in_scope(l, with->child[1], site,
                   lower_to_port(l, with->child[0], &site->nest, second_array(l, &site->nest)));
    l->used = before;
}

/* Laid out as a buffer, with one for each trip of the loops around it. */
static Port new_state(Lowering *l, const Nest *nest, Shape shape) {
    BuffersInUse before = l->used;
    View view = *port_data((Port[]){new_buffer(l, nest, shape)});
    l->used = before;
    LoopStride *loops = NEW(l->context, LoopStride, nest->depth);
    int64_t reals = shape.length * next_power_of_two(nest->lanes) * (shape.is_real ? 1 : 2),
            start = l->program.second_bytes;
    for (int d = nest->depth - 1; d >= 0; reals = checked_product(l->context, reals, nest->trips[d--]))
        loops[d].step.address = reals;
    view.loops = loops;
    l->program.second_bytes = checked_sum(l->context, start, round_up(reals * l->target->real_bytes, MAX_VECTOR_BYTES));
    return port_create(l->context, MEMORY_SECOND, start, view);
}

void lower_past(Lowering *l, const Term *past, const Site *site) {
    Context *context = l->context;
    const Nest *nest = &site->nest;
    BuffersInUse before = l->used;
    int64_t kept = past->param[0], fresh = past->columns;
    bool is_real = port_is_real(&site->from);
    bool can_read_back = site->to.count == 1 && !port_data(&site->to)->map &&
                         port_data(&site->to)->is_real == is_real && !ports_share_memory(&site->from, &site->to);
    Port state = new_state(l, nest, (Shape){kept, is_real}),
         all = can_read_back ? site->to : new_buffer(l, nest, (Shape){past->rows, is_real});
    lower_copy(l, &(Site){*nest, state, port_slice(context, nest, all, 0, kept)});
    lower_copy(l, &(Site){*nest, site->from, port_slice(context, nest, all, kept, fresh)});
    lower_copy(l, &(Site){*nest, port_slice(context, nest, all, fresh, kept), state});
    if (!can_read_back) lower_copy(l, &(Site){*nest, all, site->to});
    l->used = before;
}
