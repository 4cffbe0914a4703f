#include "loops/lower.h"

#include "base/integers.h"
#include "loops/dealing.h"
#include "loops/lowering.h"
#include "loops/pass.h"
#include "loops/prefetch.h"

#include <string.h>

enum { MAX_PROGRAM_OPS = 1 << 21, LEAST_OPS_COUNTED = 64 };

Node *append_node(Lowering *l, Node node) {
    Node *placed = *l->tail = COPY(l->context, Node, &node, 1);
    l->tail = &placed->next;
    return placed;
}

void append_kernel(Lowering *l, Kernel *kernel) {
    l->ops += max64(kernel->block.ops.count, LEAST_OPS_COUNTED);
    if (l->ops > MAX_PROGRAM_OPS)
        context_fail(l->context, WHORL_TOO_LARGE, "the code has more than %d operations", MAX_PROGRAM_OPS);
    append_node(l, (Node){NODE_KERNEL, .kernel = kernel});
}

static void lower_kernel(Lowering *l, const Term *body, const Site *site) {
    if (l->target->machine.catalogue && lower_to_codelets(l, body, site)) return;
    append_kernel(l, pass_kernel(l->terms, l->target, &l->program, &site->nest, body, site->from, site->to));
}

bool is_same_place(const Site *site) {
    return ports_share_memory(&site->from, &site->to) &&
           view_equal(port_data(&site->from), port_data(&site->to), &site->nest);
}

void lower_copy(Lowering *l, const Site *site) {
    if (site->from.count == 1 && site->to.count == 1 && is_same_place(site)) return;
    Terms *t = l->terms;
    int width = vector_elements(l->target) * (port_is_real(&site->from) && port_is_real(&site->to) ? 2 : 1);
    lower(l, kron(t, kernel(t, identity(t, 1)), lanes(t, view_length(port_data(&site->to)), width)), site);
}

/* `then` is NULL, or a joined sum whose parts take the first one's results. */
static void lower_direct_sum(Lowering *l, const Term *term, const Term *then, const Site *site) {
    const Term *last = then ? then : term;
    bool parts_stay_apart = is_same_place(site);
    for (int64_t p = 0; p < term->count; p++) parts_stay_apart &= last->child[p]->rows == term->child[p]->columns;
    if (ports_share_memory(&site->from, &site->to) && !parts_stay_apart) {
        if (then)
            lower_one_after_the_other(l, term, then, site);
        else
            lower_through_buffer(l, term, site);
        return;
    }
    for (int64_t p = 0, row = 0, middle = 0, column = 0; p < term->count; p++) {
        const Term *part = term->child[p];
        Site slice = {site->nest, port_slice(l->context, &site->nest, site->from, column, part->columns),
                      port_slice(l->context, &site->nest, site->to, row, last->child[p]->rows)};
        if (then) slice.between = port_slice(l->context, &site->nest, site->between, middle, part->rows);
        if (then)
            lower_joined(l, part, then->child[p], &slice);
        else
            lower(l, part, &slice);
        row += last->child[p]->rows;
        middle += part->rows;
        column += part->columns;
    }
}

static bool parts_match(const Term *first, const Term *second) {
    bool match = first->kind == TERM_DIRECT_SUM && second->kind == TERM_DIRECT_SUM && first->count == second->count;
    for (int64_t p = 0; match && p < first->count; p++) match = first->child[p]->rows == second->child[p]->columns;
    return match;
}

static bool loops_match(Repeated a, Repeated b) {
    return a.body && b.body && a.in_front == b.in_front && a.copies->kind == b.copies->kind &&
           a.copies->kind != TERM_EACH && memcmp(a.copies->param, b.copies->param, sizeof a.copies->param) == 0;
}

void lower_joined(Lowering *l, const Term *first, const Term *second, const Site *site) {
    while (first->kind == TERM_PAR) first = first->child[0];
    while (second->kind == TERM_PAR) second = second->child[0];
    bool are_kernels = first->kind == TERM_KERNEL && second->kind == TERM_KERNEL && !l->target->machine.catalogue;
    if (are_kernels && can_join_kernels(&site->from, &site->between, &site->to))
        append_kernel(l,
                      joined_kernel(l->terms, l->target, &l->program, &site->nest,
                                    (Joined){first->child[0], second->child[0], &site->between}, site->from, site->to));
    else if (first->kind == TERM_PRODUCT || second->kind == TERM_PRODUCT)
        lower_joined_products(l, first, second, site);
    else if (loops_match(as_repeated(first), as_repeated(second)))
        lower_joined_loops(l, as_repeated(first), as_repeated(second), site);
    else if (parts_match(first, second))
        lower_direct_sum(l, first, second, site);
    else
        lower_one_after_the_other(l, first, second, site);
}

void lower(Lowering *l, const Term *term, const Site *site) {
    Repeated repeated = as_repeated(term);
    if (term->kind == TERM_KERNEL)
        lower_kernel(l, term->child[0], site);
    else if (term->kind == TERM_IMPORT)
        lower_import(l, term, site);
    else if (term->kind == TERM_GEMM)
        lower_gemm(l, term, site);
    else if (term->kind == TERM_PAST)
        lower_past(l, term, site);
    else if (term->kind == TERM_WITH)
        lower_with(l, term, site);
    else if (term->kind == TERM_PAR)
        lower(l, term->child[0], site);
    else if (term_is(term, IS_MOVE) || (!repeated.body && term->kind != TERM_DIRECT_SUM))
        lower_product(l, term, site);
    else if (repeated.body)
        lower_repeated(l, repeated, site);
    else
        lower_direct_sum(l, term, NULL, site);
}

static Layout contiguous(Context *context, int64_t length, bool is_real) {
    return (Layout){COPY(context, Axis, (&(Axis){length, is_real ? 1 : 2}), 1), 1, !is_real};
}

Arrays contiguous_arrays(Context *context, const Term *formula, bool in_place) {
    return (Arrays){contiguous(context, formula->columns, term_is(formula, TAKES_REAL)),
                    contiguous(context, formula->rows, term_is(formula, GIVES_REAL)), in_place, in_place};
}

static Port array_port(Context *context, const Nest *nest, Memory memory, Layout layout) {
    Digit *digits = NEW(context, Digit, layout.count);
    for (int i = 0; i < layout.count; i++) digits[i] = (Digit){layout.axes[i].size, {layout.axes[i].stride, 0}};
    View view = view_create(context, nest, digits, layout.count);
    view.imaginary.address = layout.imaginary;
    view.is_real = layout.imaginary == 0;
    return port_create(context, memory, 0, view);
}

Program lower_formula(Terms *t, const Target *target, const Term *formula, const Arrays *arrays,
                      const RowSummer *summer) {
    if (!is_finished(formula))
        context_fail(t->context, WHORL_INTERNAL, "internal error: the formula was not fully rewritten");
    Lowering l = {.terms = t, .context = t->context, .target = target, .summer = summer};
    l.tail = &l.program.first;
    Site site = {.nest = {.lanes = 1}};
    site.from = array_port(t->context, &site.nest, arrays->in_place ? MEMORY_OUTPUT : MEMORY_INPUT, arrays->in);
    site.from.expendable = arrays->input_is_expendable;
    site.to = array_port(t->context, &site.nest, MEMORY_OUTPUT, arrays->out);
    l.program.threads = formula->threads;
    if (formula->threads || takes_third_pointer(formula))
        l.program.scratch_bytes = l.used.scratch_bytes = round_up(sizeof(Assignment), MAX_VECTOR_BYTES);
    SecondArray second = formula->second;
    l.program.second_bytes = second.length * (second.is_real ? 1 : 2) * target->real_bytes;
    l.program.has_state = formula->has_state;
    l.program.calls_blas = formula->calls_blas;
    if (second.length)
        lower_in_scope(
            &l, formula, &site,
            array_port(t->context, &site.nest, MEMORY_SECOND, contiguous(t->context, second.length, second.is_real)));
    else
        lower(&l, formula, &site);
    if (!target->machine.catalogue && !is_gpu(&target->machine))
        plan_prefetches(t->context, &target->machine, &l.program);
    if (l.program.threads) deal_loops(t->context, &target->machine, &l.program);
    return l.program;
}
