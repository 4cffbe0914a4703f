#include "dist/local.h"

#include "base/integers.h"
#include "rules/stream/trips.h"

/* A seat's values of some digits as one progression, if they are that; otherwise its count is 0. */
static Columns progression_of(Placement p, int first, int end, Seat seat) {
    Columns all = {0, 1, 1, 1};
    for (int d = end - 1; d >= first; all.all *= p.digits[d--].n) {
        Comb comb = comb_of(p.digits[d], seat);
        int64_t step = all.all * (comb.count > comb.block ? comb.period : 1);
        bool continues = all.count == 1 || comb.count == 1 || step == all.count * all.step;
        if (!continues || (comb.count > comb.block && comb.block > 1)) return (Columns){0};
        if (all.count == 1 && comb.count > 1) all.step = step;
        all.first += comb.first * all.all;
        all.count *= comb.count;
    }
    return all;
}

static const Term *selection_of(Terms *t, int64_t n, Comb comb) {
    if (comb.count <= comb.block) return window(t, comb.count, n, comb.first);
    int64_t blocks = ceiling_division(comb.count, comb.block);
    return PRODUCT(t, window(t, comb.count, blocks * comb.block, 0),
                   kron(t, identity(t, blocks), window(t, comb.block, comb.period, 0)),
                   window(t, blocks * comb.period, n, comb.first));
}

static const Term *local_twiddles(Terms *t, const Term *twiddles, Columns columns) {
    enum { SHORT_TABLE = 1 << 12, WHOLE_PANELS = 32 };
    int64_t rows = twiddles->rows / columns.all, low = even_factor(columns.count, WHOLE_PANELS, 1);
    if (rows * columns.count <= SHORT_TABLE || low == columns.count)
        return twiddles_of_columns(t, rows, columns, twiddles->param[2]);
    return split_twiddles(t, rows, columns, low, twiddles->param[2]);
}

/* The entries of a diagonal that meet this seat's elements. */
static const Term *local_diagonal(Terms *t, const Operation *o, Seat seat) {
    Placement p = o->placement;
    if (local_size(p, o->first, o->end, seat) == o->term->rows) return o->term;
    if (o->term->kind == TERM_TWIDDLE && o->middle != NO_CUT &&
        local_size(p, o->first, o->middle, seat) == o->term->rows / o->term->param[1]) {
        Columns columns = progression_of(p, o->middle, o->end, seat);
        if (columns.count) return local_twiddles(t, o->term, columns);
    }
    const Term *selection = identity(t, 1);
    for (int d = o->first; d < o->end; d++)
        selection = kron(t, selection, selection_of(t, p.digits[d].n, comb_of(p.digits[d], seat)));
    return table(t, PRODUCT(t, selection, o->term));
}

/* The same operation on the seat's own elements. */
static Operation localised(Terms *t, Operation o, Seat seat) {
    Placement p = o.placement;
    if (o.first == NO_CUT || o.end == NO_CUT) {
        o.term = operation_term(t, &o);
        o.first = 0;
        o.end = p.count;
    }
    if (o.deed == DO_SCALE) o.term = local_diagonal(t, &o, seat);
    if (o.deed == DO_SWAP)
        o.term = stride_permutation(t, local_size(p, o.first, o.end, seat), local_size(p, o.middle, o.end, seat));
    o.outer = local_size(p, 0, o.first, seat);
    o.inner = local_size(p, o.end, p.count, seat);
    return o;
}

typedef LIST(Axis) Axes;

/* Takes the axes that make up so many elements off the front of a layout. */
static bool carve(Context *context, Axes *rest, int64_t size, Axes *taken) {
    for (; size > 1; rest->items++, rest->count--) {
        Axis *axis = rest->items;
        if (rest->count > 1 && size % axis->size && axis->size % size &&
            axis->stride == axis[1].size * axis[1].stride) {
            axis[1].size *= axis->size;
        } else if (axis->size > size && axis->size % size == 0) {
            axis->size /= size;
            PUSH(context, *taken, (Axis){size, axis->size * axis->stride});
            return true;
        } else if (size % axis->size == 0) {
            size /= axis->size;
            if (axis->size > 1) PUSH(context, *taken, *axis);
        } else {
            return false;
        }
    }
    return true;
}

/* The axes of a problem, found by following the input's through the operations. */
typedef struct {
    Terms *terms;
    Placement strands;
    long double scale;
    bool is_real, has_halved, has_synthesised;
} Loom;

static const Term *within_both_parts(Terms *t, const Term *term) {
    const Term *real = term->kind == TERM_PRODUCT && term->count == 3 ? as_repeated(term->child[1]).body : NULL;
    return real && on_both_parts(t, real) == term && term_is(real, TAKES_REAL | GIVES_REAL) ? real : NULL;
}

/* The kind that commutes with other axes as the term does. */
static whorl_kind kind_like(Terms *t, const Term *term) {
    if (term_is(term, IS_LINEAR)) return term_is(term, KEEPS_REAL) ? WHORL_COPY : WHORL_DFT;
    if (within_both_parts(t, term) || term_is(term, TAKES_REAL | GIVES_REAL)) return WHORL_DHT;
    return term_is(term, TAKES_REAL) ? WHORL_RDFT : WHORL_IRDFT;
}

static bool commutes(Loom *loom, const Term *term) {
    whorl_kind kind = kind_like(loom->terms, term);
    bool is_so = kind == WHORL_COPY   ? true
                 : kind == WHORL_DFT  ? !loom->has_synthesised
                 : kind == WHORL_DHT  ? loom->is_real == term_is(term, TAKES_REAL | GIVES_REAL)
                 : kind == WHORL_RDFT ? loom->is_real && !loom->has_halved
                                      : term_is(term, GIVES_REAL) && !loom->is_real && !loom->has_halved;
    loom->has_halved |= is_halving_kind(kind);
    loom->has_synthesised |= kind == WHORL_IRDFT;
    loom->is_real = result_is_real(term, loom->is_real);
    return is_so;
}

static bool weave(Loom *loom, Operation o) {
    Context *context = loom->terms->context;
    if (o.term->kind == TERM_IDENTITY) return true;
    if (o.deed == DO_SCALE) {
        bool is_real_number = o.term->kind == TERM_DIAGONAL && o.term->rows == 1 && term_is(o.term, KEEPS_REAL);
        if (is_real_number) loom->scale *= o.term->numbers[0].value.re;
        return is_real_number;
    }
    Placement after = loom->strands;
    if (min64(o.term->rows, o.term->columns) == 1 || !work_in(context, &o, &after)) return false;
    loom->strands = after;
    if (o.deed == DO_SWAP) return true;
    const Spread *digits = o.placement.digits;
    for (int d = o.first; d < o.end; d++)
        if (digits[d].applied || (d > o.first && digits[d - 1].weight != digits[d].weight * digits[d].n)) return false;
    Spread strand = whole_digit(o.term->rows);
    strand.weight = digits[o.end - 1].weight;
    strand.applied = o.term;
    loom->strands = spliced(context, o.placement, o.first, o.end, &strand, 1);
    return commutes(loom, o.term);
}

/* For each strand, its axes in the input or the output. */
static Axes *axes_for(Context *context, Placement strands, Layout layout, int side) {
    Axes *found = NEW(context, Axes, strands.count),
         rest = {COPY(context, Axis, layout.axes, layout.count), layout.count};
    for (int64_t i = 0, below = INT64_MAX; i < strands.count; i++) {
        const Spread *next = side == OUT ? &strands.digits[i] : NULL;
        for (const Spread *d = strands.digits; d < strands.digits + strands.count && side == IN; d++)
            if (d->weight < below && (!next || d->weight > next->weight)) next = d;
        if (!next || !carve(context, &rest, side == IN && next->applied ? next->applied->columns : next->n,
                            &found[next - strands.digits]))
            return NULL;
        below = next->weight;
    }
    return found;
}

static Layout layout_in_order(Context *context, const Steps *steps, const Axes *axes, int64_t imaginary) {
    Axes all = {0};
    for (const Step *step = steps->steps; step < steps->steps + steps->count; step++)
        for (int a = 0; a < axes[step->number].count; a++) PUSH(context, all, axes[step->number].items[a]);
    return (Layout){all.items, all.count, imaginary};
}

/* Where the operations are one for each axis, they are put in the order that suits the layouts, as for any problem. */
static bool as_problem(const Task *task, Operations operations, Pass *pass) {
    Terms *t = task->terms;
    Context *context = t->context;
    Spread *digits = NEW(context, Spread, pass->in.count);
    for (int64_t d = pass->in.count - 1, weight = 1; d >= 0; weight *= digits[d--].n) {
        digits[d] = whole_digit(pass->in.axes[d].size);
        digits[d].weight = weight;
    }
    Loom loom = {t, placement_of(context, digits, pass->in.count), 1, !pass->in.imaginary};
    for (int i = 0; i < operations.count; i++)
        if (!weave(&loom, operations.items[i])) return false;
    for (int64_t a = 0, prefix = 1; a < pass->out.count; a++)
        placement_cut(context, &loom.strands, prefix *= pass->out.axes[a].size);
    const Axes *axes[] = {axes_for(context, loom.strands, pass->in, IN),
                          axes_for(context, loom.strands, pass->out, OUT)};
    if (!axes[IN] || !axes[OUT] || !loom.strands.count) return false;
    Steps steps = {
        t, NEW(context, Step, loom.strands.count), loom.strands.count, {!pass->in.imaginary, !pass->out.imaginary}};
    for (int i = 0; i < steps.count; i++) {
        Spread strand = loom.strands.digits[i];
        const Term *term = strand.applied ? strand.applied : identity(t, strand.n), *real = within_both_parts(t, term);
        steps.steps[i] = (Step){real ? real : term,
                                identity(t, term->rows),
                                kind_like(t, term),
                                {{term->columns, axes[IN][i].items[axes[IN][i].count - 1].stride},
                                 {term->rows, axes[OUT][i].items[axes[OUT][i].count - 1].stride}},
                                i};
    }
    pass->formula = steps_compose(&steps, &task->target, loom.scale);
    pass->in = layout_in_order(context, &steps, axes[IN], pass->in.imaginary);
    pass->out = layout_in_order(context, &steps, axes[OUT], pass->out.imaginary);
    return true;
}

/* From the caller's order of a spectrum to the natural one. */
static const Term *reordering(const Task *task, const Term *dft) {
    Terms *t = task->terms;
    if (!task->options.local_order) return identity(t, dft->rows);
    int64_t *frequencies = NEW(t->context, int64_t, dft->rows);
    task->options.local_order((whorl_kind)dft->kind, dft->rows, frequencies, task->options.local_data);
    bool *is_seen = NEW(t->context, bool, dft->rows);
    for (int64_t *f = frequencies; f < frequencies + dft->rows; is_seen[*f++] = true)
        if (*f < 0 || *f >= dft->rows || is_seen[*f])
            context_fail(t->context, WHORL_INVALID, "local_order must give each frequency under %lld once",
                         (long long)dft->rows);
    return inverse(t, permutation(t, frequencies, dft->rows));
}

Passes passes_of(const Task *task, const Leg *leg, Seat seat, Layout in, Layout out) {
    Terms *t = task->terms;
    Passes passes = {0};
    Operations local = {0};
    bool calls = false;
    for (int i = 0; i < leg->operations.count; i++) {
        PUSH(t->context, local, localised(t, leg->operations.items[i], seat));
        calls |= task->options.local_dft && is_dft(local.items[i].term);
    }
    Pass pass = {identity(t, share_size(leg->entry, seat)), NULL, in, out};
    if (!calls && as_problem(task, local, &pass)) local.count = 0;
    TermList factors = {NEW(t->context, const Term *, local.count + 1)};
    int next = local.count;
    factors.items[next] = pass.formula;
    for (const Operation *o = local.items; o < local.items + local.count; o++) {
        if (!calls || !is_dft(o->term)) {
            factors.items[--next] = operation_term(t, o);
            continue;
        }
        int64_t n = o->term->rows, count = o->outer * o->inner;
        Layout rows = {COPY(t->context, Axis, (&(Axis){n * count, 2}), 1), 1, 1};
        const Term *before = PRODUCT(t, kron(t, identity(t, o->outer), stride_permutation(t, n * o->inner, o->inner)),
                                     product(t, factors.items + next, local.count + 1 - next));
        PUSH(t->context, passes, (Pass){before, NULL, pass.in, rows});
        PUSH(t->context, passes, (Pass){NULL, o->term, rows, rows, count});
        pass.in = rows;
        factors.items[next = local.count] =
            PRODUCT(t, kron(t, identity(t, o->outer), stride_permutation(t, n * o->inner, n)),
                    kron(t, identity(t, count), reordering(task, o->term)));
    }
    pass.formula = product(t, factors.items + next, local.count + 1 - next);
    PUSH(t->context, passes, pass);
    return passes;
}
