#include "loops/panels.h"

#include "base/integers.h"

typedef struct {
    Terms *terms;
    int64_t width, pitch; /* of the panel */
    int lanes;
} Panel;

/* term ⊗ I(copies), where copies is a multiple of the panel's width. */
static const Term *swept(const Panel *panel, const Term *term, int64_t copies) {
    Terms *t = panel->terms;
    Repeated repeated = as_repeated(term);
    if (term->kind == TERM_PAR) return par(t, term->param[0], swept(panel, term->child[0], copies));
    if (is_boundary(term))
        return ATOM(t, term->kind, checked_product(t->context, term->rows, copies), panel->width, panel->pitch);
    if (term->kind == TERM_PRODUCT ? term_is(term, IS_MOVE | IS_PASS_FREE) : term_is(term, IS_MOVE))
        return kron(t, term, identity(t, copies));
    if (repeated.body && repeated.in_front)
        return kron(t, picks_second(repeated) ? repeated.copies : identity(t, repeated.copies->rows),
                    swept(panel, repeated.body, copies));
    if (repeated.body) return swept(panel, repeated.body, checked_product(t->context, repeated.copies->rows, copies));
    if (term->kind != TERM_PRODUCT && term->kind != TERM_DIRECT_SUM)
        return kron(t, term, lanes(t, copies, panel->lanes));
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = swept(panel, term->child[i], copies);
    return with_children(t, term, children);
}

/* A buffer's rows are an odd number of cache lines apart, so that no stride within it crowds the cache. */
static const Term *whole_panels(Terms *t, const Target *target, const Term *body, int64_t count, int64_t width,
                                int lanes) {
    int64_t line = max64(target->machine.line_bytes / element_bytes(target), lanes);
    Panel panel = {t, width, (ceiling_division(width, line) | 1) * line, lanes};
    return PRODUCT(t, exchanged(t, count, body->rows, width), kron(t, identity(t, count), swept(&panel, body, width)),
                   exchanged(t, body->columns, count, width));
}

/* From A ⊗ I(n), I(n) ⊗ A. */
static const Term *commuted(Terms *t, const Term *term, int64_t n) {
    return PRODUCT(t, stride_permutation(t, term->rows, n), term,
                   stride_permutation(t, term->columns, term->columns / n));
}

const Term *in_panels(Terms *t, const Target *target, const Term *body, int64_t n, const Term *tag) {
    int64_t width = min64(tag->param[2], n), rest = n % width;
    const Term *most = whole_panels(t, target, body, n / width, width, tag->lanes);
    if (rest == 0) return most;
    const Term *last = whole_panels(t, target, body, 1, rest, tag->lanes);
    return PRODUCT(t, stride_permutation(t, n * body->rows, body->rows),
                   DIRECT_SUM(t, commuted(t, most, n - rest), commuted(t, last, rest)),
                   stride_permutation(t, n * body->columns, n));
}
