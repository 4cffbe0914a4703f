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
    if (is_boundary(term))
        return ATOM(t, term->kind, checked_product(t->context, term->rows, copies), panel->width, panel->pitch);
    if (term->kind == TERM_PRODUCT ? term_is(term, IS_MOVE | IS_PASS_FREE) : term_is(term, IS_MOVE))
        return kron(t, term, identity(t, copies));
    if (repeated.body && repeated.in_front)
        return kron(t, identity(t, repeated.copies->rows), swept(panel, repeated.body, copies));
    if (repeated.body) return swept(panel, repeated.body, checked_product(t->context, repeated.copies->rows, copies));
    if (term->kind != TERM_PRODUCT && term->kind != TERM_DIRECT_SUM)
        return kron(t, term, lanes(t, copies, panel->lanes));
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = swept(panel, term->child[i], copies);
    return with_children(t, term, children);
}

/* A buffer's rows are an odd number of cache lines apart, so that no stride within it crowds the cache. */
const Term *in_panels(Terms *t, const Target *target, Repeated columns) {
    int64_t width = columns.copies->param[2],
            line = max64(target->machine.line_bytes / element_bytes(target), columns.copies->lanes);
    Panel panel = {t, width, (ceiling_division(width, line) | 1) * line, columns.copies->lanes};
    const Term *body = columns.body;
    int64_t count = columns.copies->rows / width;
    return PRODUCT(t, exchanged(t, count, body->rows, width), kron(t, identity(t, count), swept(&panel, body, width)),
                   exchanged(t, body->columns, count, width));
}
