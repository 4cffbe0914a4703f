#include "dist/task.h"

#include "base/integers.h"
#include "formula/syntax.h"
#include "plan/axis.h"
#include "plan/request.h"

#include <string.h>

static whorl_dist_options options_read(Context *context, const whorl_dist_options *given, size_t bytes) {
    if (!given) return (whorl_dist_options){0};
    check_version(context, "the options' structure", given, bytes, sizeof *given);
    check_enumerator(context, "spread", given->in.spread, WHORL_ANY_SPREAD);
    check_enumerator(context, "spread", given->out.spread, WHORL_ANY_SPREAD);
    check_enumerator(context, "exchange", given->exchange, WHORL_SHARED);
    check_enumerator(context, "algorithm", given->algorithm, WHORL_BINARY_EXCHANGE);
    if (given->chunks < 0 || given->chunks > MAX_CHUNKS || given->node_ranks < 0)
        context_fail(context, WHORL_INVALID, "chunks must be from 0 to %d, and node_ranks not negative", MAX_CHUNKS);
    return *given;
}

static void check_problem(Context *context, const Problem *p) {
    bool has_layout = p->in_split || p->out_split;
    for (const Dimension *d = p->dimensions; d < p->dimensions + problem_axes(p); d++) {
        has_layout |= d->in_stride || d->out_stride;
        if (d->n == 0 && d < p->dimensions + p->batch_rank)
            context_fail(context, WHORL_INVALID, "a distributed batch cannot be empty");
    }
    if (has_layout || p->unordered || p->memory_limit)
        context_fail(context, WHORL_INVALID,
                     "a distributed problem has no strides, distances, split parts, unordered or "
                     "memory_limit; its distributions say how the arrays lie");
}

/* A formula's Kronecker factors are its axes. Without complex-linearity their order counts, but for a real DFT's. */
static Steps axes_of_formula(Terms *t, const Steps *given, TermList *shape) {
    const Step *whole = &given->steps[given->count - 1];
    const Term *formula = whole->formula;
    while (formula->kind == TERM_DIST) formula = formula->child[0];
    list_axes(t->context, formula, shape);
    Steps s = *given;
    s.count += shape->count - 1;
    s.steps = memcpy(NEW(t->context, Step, s.count), given->steps, (size_t)given->count * sizeof(Step));
    bool commute = !formula->has_directives && whole->padding->kind == TERM_IDENTITY,
         is_real = s.is_real[IN] && term_is(formula, TAKES_REAL | GIVES_REAL) && formula->kind == TERM_KRONECKER;
    for (int i = 0; i < shape->count; i++) {
        const Term *axis = shape->items[i];
        bool halves =
            i == 0 && (axis->kind == TERM_RDFT || (axis->kind == TERM_IRDFT && formula->kind != TERM_KRONECKER));
        commute &= is_real ? term_is(axis, KEEPS_REAL) : halves || term_is(axis, IS_LINEAR);
        s.steps[s.count - 1 - i] = (Step){axis, identity(t, axis->rows),
                                          halves    ? (whorl_kind)axis->kind
                                          : is_real ? WHORL_COPY
                                                    : WHORL_DFT};
    }
    return commute ? s : *given;
}

static const int64_t *dense_strides(Context *context, const Spread *axes, int count, int64_t rank, int swapped) {
    int64_t *strides = NEW(context, int64_t, count), next = 1;
    for (int i = count - 1; i >= 0; i--) {
        int axis = swapped == NO_AXIS ? i : i == swapped ? i + 1 : i == swapped + 1 ? i - 1 : i;
        strides[axis] = next;
        next *= max64(comb_of(axes[axis], (Seat){rank}).count, 1);
    }
    return strides;
}

End end_of(Context *context, Placement p, bool is_real, int64_t rank) {
    return (End){p, p.digits, p.count, dense_strides(context, p.digits, p.count, rank, NO_AXIS), is_real};
}

/* A DFT's spectrum and an IDFT's lie alike, and so do their signals. */
static void fold(const Task *task, int side, Spread *axes, int at, int count) {
    memmove(axes + at + 1, axes + at, (size_t)(count - at) * sizeof *axes);
    const Term *term = task->steps.steps[at].formula;
    int64_t n = axes[at].n, m = even_factor(n, task->ranks, task->ranks);
    if ((term->kind == TERM_IDFT) != (side == OUT)) m = n / m;
    axes[at] = whole_digit(m);
    axes[at + 1] = whole_digit(n / m);
}

static void lay_brick(Context *context, const whorl_distribution *given, End *end, Spread *axes) {
    bool is_empty = false;
    for (int i = 0; i < end->axis_count; i++) {
        int64_t first = given->first[i], count = given->count[i];
        if (first < 0 || count < 0 || count > axes[i].n || (count && first > axes[i].n - count))
            context_fail(context, WHORL_INVALID, "a brick has %lld values from %lld on axis %d, which has %lld",
                         (long long)count, (long long)first, i, (long long)axes[i].n);
        axes[i] = (Spread){axes[i].n, 1, axes[i].n, .is_brick = true, first, count};
        is_empty |= count == 0;
    }
    end->placement = placement_of(context, axes, end->axis_count);
    end->placement.is_bricks = true;
    end->placement.is_empty = is_empty;
}

static void lay_blocks(const Task *task, const whorl_distribution *given, End *end, Spread *axes, int slab_axis) {
    Context *context = task->terms->context;
    for (int i = 0; i < end->axis_count && given->spread != WHORL_ANY_SPREAD; i++) {
        bool is_grid = given->spread == WHORL_GRID;
        axes[i].ranks = is_grid ? given->ranks[i] + !given->ranks[i] : i == slab_axis ? task->ranks : 1;
        axes[i].block = is_grid ? given->block[i] : i == slab_axis ? given->slab : 0;
        if (axes[i].ranks < 0 || axes[i].block < 0)
            context_fail(context, WHORL_INVALID, "a distribution's ranks or block is negative on axis %d", i);
        if (!is_grid && axes[i].block && axes[i].block < ceiling_division(axes[i].n, axes[i].ranks))
            context_fail(context, WHORL_INVALID, "%lld slabs of %lld do not cover %lld rows", (long long)task->ranks,
                         (long long)given->slab, (long long)axes[i].n);
    }
    end->placement = placement_on_grid(context, axes, end->axis_count, task->ranks);
}

/* One transformed axis, perhaps of tuples. */
static bool is_one_axis(const Task *task, int count) {
    int first = task->problem->batch_rank;
    bool is_so = first + 1 == count || (count == task->steps.count && is_dft(task->steps.steps[first].formula));
    for (int i = first + 1; i < count && is_so; i++)
        is_so = task->problem->dimensions[i].kind == WHORL_COPY && !task->problem->has_formula;
    return is_so;
}

/* Returns whether it has strides. */
static bool check_entries(Context *context, const whorl_distribution *given, const Spread *axes, int count) {
    bool has_strides = false;
    for (int i = 0; i < WHORL_MAX_RANK; i++) {
        has_strides |= given->stride[i] != 0;
        if (given->stride[i] < 0 || given->stride[i] > MAX_SIZE ||
            (given->spread == WHORL_ANY_SPREAD && given->stride[i]))
            context_fail(context, WHORL_INVALID,
                         "a distribution's strides must be from 0 to 2^48, and 0 for WHORL_ANY_SPREAD");
        if ((given->spread != WHORL_GRID && (given->ranks[i] || given->block[i])) ||
            (given->spread != WHORL_BRICKS && (given->first[i] || given->count[i])))
            context_fail(context, WHORL_INVALID,
                         "a distribution's ranks and block go with WHORL_GRID, and first and count with WHORL_BRICKS");
        if (i >= count && (given->stride[i] || given->ranks[i] || given->block[i] || given->count[i]))
            context_fail(context, WHORL_INVALID, "a distribution has an entry for axis %d, but the array has %d", i,
                         count);
    }
    for (int i = 0; i < count && has_strides; i++)
        if (!given->stride[i] && axes[i].n > 1)
            context_fail(context, WHORL_INVALID, "a distribution has strides, but none for axis %d", i);
    if (given->slab && given->spread > WHORL_TRANSPOSED)
        context_fail(context, WHORL_INVALID, "slab goes with WHORL_SLABS and WHORL_TRANSPOSED");
    return has_strides;
}

/* There is room for one axis more. */
static End end_from(const Task *task, int side, Spread *axes, int count) {
    Context *context = task->terms->context;
    const whorl_distribution *given = side == IN ? &task->options.in : &task->options.out;
    int first = task->problem->batch_rank;
    bool transposes = given->spread == WHORL_TRANSPOSED;
    if (transposes && is_one_axis(task, count)) fold(task, side, axes, first, count++);
    if (count > WHORL_MAX_RANK)
        context_fail(context, WHORL_TOO_LARGE, "a distributed array has more than %d axes", WHORL_MAX_RANK);
    End end = {.axes = axes,
               .axis_count = count,
               .is_real = task->steps.is_real[side],
               .is_free = given->spread == WHORL_ANY_SPREAD};
    if (given->spread == WHORL_BRICKS)
        lay_brick(context, given, &end, axes);
    else
        lay_blocks(task, given, &end, axes, first + transposes);
    bool has_strides = check_entries(context, given, axes, count);
    end.strides = has_strides ? COPY(context, int64_t, given->stride, count)
                              : dense_strides(context, axes, count, task->rank, transposes ? first : NO_AXIS);
    return end;
}

static End end_by_axes(const Task *task, int side, TermList shape) {
    const Steps *s = &task->steps;
    int first = task->problem->batch_rank, count = shape.count ? first + shape.count : s->count;
    Spread *axes = NEW(task->terms->context, Spread, count + 1);
    for (int i = 0; i < count; i++) {
        const Term *axis = shape.count && i >= first ? shape.items[count - 1 - i]
                           : side == IN              ? s->steps[i].formula
                                                     : s->steps[i].padding;
        axes[i] = whole_digit(side == IN ? axis->columns : axis->rows);
    }
    return end_from(task, side, axes, count);
}

/* A distribution at an end of the formula stands in for the default. */
static void take_ends_from(Task *task, const Term *formula) {
    Operations all = flatten(task->terms, formula, task->ranks, (Breakdown){.ranks = task->ranks}).list;
    for (int side = IN; side <= OUT && all.count; side++) {
        const Operation *o = &all.items[side == IN ? 0 : all.count - 1];
        if (o->deed == DO_PLACE && (side == IN ? task->options.in : task->options.out).spread == WHORL_SLABS)
            task->ends[side] = end_of(task->terms->context, o->placement, task->steps.is_real[side], task->rank);
    }
}

Task task_read(Terms *t, const whorl_problem *problem, size_t problem_bytes, const whorl_dist_options *options,
               size_t options_bytes, int64_t rank, int64_t ranks) {
    Context *context = t->context;
    if (ranks < 1 || ranks > MAX_RANKS)
        context_fail(context, WHORL_INVALID, "there must be from 1 to 2^24 ranks, not %lld", (long long)ranks);
    if (rank < 0 || rank >= ranks)
        context_fail(context, WHORL_INVALID, "there is no rank %lld among %lld", (long long)rank, (long long)ranks);
    size_t bytes = 0;
    const Problem *p = problem_read(context, problem, problem_bytes, &bytes);
    check_problem(context, p);
    Task task = {t,    p,     problem_target(p), options_read(context, options, options_bytes),
                 rank, ranks, .scale = p->scale, .threads = p->threads};
    if (task.target.machine.catalogue) refuse_what_has_no_codelets(context, p, task.target.machine.catalogue);
    task.steps = steps_of(t, p, &task.target);
    for (int i = 0; i < task.steps.count; i++) {
        Step *step = &task.steps.steps[i];
        if (takes_third_pointer(step->formula) || problem->data)
            context_fail(context, WHORL_INVALID, "a distributed plan can have no data, second array or state");
        if (p->dimensions[i].in_n > step->formula->columns)
            step->formula = PRODUCT(t, step->formula, window(t, step->formula->columns, p->dimensions[i].in_n, 0));
        task.scale *= axis_scale(p, i);
    }
    const Term *last = task.steps.steps[task.steps.count - 1].formula;
    if (last->has_directives) flatten(t, last, ranks, (Breakdown){.ranks = ranks}); /* checks its ranks */
    TermList shape = {0};
    if (p->has_formula && !p->dimensions[p->batch_rank].out_n) task.steps = axes_of_formula(t, &task.steps, &shape);
    task_formula(&task, NULL); /* checks the sizes */
    for (int side = IN; side <= OUT; side++) task.ends[side] = end_by_axes(&task, side, shape);
    if (last->has_directives) take_ends_from(&task, task_formula(&task, NULL));
    return task;
}

void task_settle_bricks(Task *task, int side, const int64_t *least, const int64_t *most) {
    End *end = &task->ends[side];
    Spread *axes = COPY(task->terms->context, Spread, end->axes, end->axis_count);
    for (int i = 0; i < end->axis_count; i++) {
        axes[i].block = max64(most[i], 1);
        axes[i].ranks = ceiling_division(axes[i].n, axes[i].block);
        if (least[i] == axes[i].n) axes[i] = whole_digit(axes[i].n);
    }
    end->axes = axes;
    end->placement = spliced(task->terms->context, end->placement, 0, end->placement.count, axes, end->axis_count);
}

const Term *task_formula(const Task *task, const int *order) {
    Terms *t = task->terms;
    const Steps *s = &task->steps;
    const Term **factors = NEW(t->context, const Term *, s->count + 1);
    bool *is_done = NEW(t->context, bool, s->count), is_real = s->is_real[IN];
    for (int i = 0; i < s->count; i++) {
        int axis = order ? order[i] : s->count - 1 - i;
        const Step *step = &s->steps[axis];
        const Term *term = PRODUCT(t, step->padding, step->formula), *all = identity(t, 1);
        if (is_real_to_real_kind(step->kind) && !is_real && !is_repetition(term)) term = on_both_parts(t, term);
        for (int a = s->count - 1; a >= 0; a--)
            all = kron(t,
                       a == axis ? term
                                 : identity(t, is_done[a] ? s->steps[a].padding->rows : s->steps[a].formula->columns),
                       all);
        factors[s->count - i] = all;
        is_real = result_is_real(term, is_real);
        is_done[axis] = true;
    }
    int64_t rows = factors[1]->rows;
    factors[0] = task->scale == 1 ? identity(t, rows) : scaling(t, number_decimal(task->scale, 0), rows);
    return product(t, factors, s->count + 1);
}

const Term *task_term(const Task *task) {
    Terms *t = task->terms;
    const Term *body = task_formula(task, NULL);
    return distributed(
        t, task->ranks,
        PRODUCT(t, task->ends[OUT].is_free ? identity(t, body->rows) : placement_term(t, task->ends[OUT].placement),
                body,
                task->ends[IN].is_free ? identity(t, body->columns) : placement_term(t, task->ends[IN].placement)));
}
