/* A transform and its conjugate transpose mirror each other pass by pass, so whatever order the one leaves a spectrum
 * in, the other takes it in that. */
#include "formula/duals.h"

static Number conjugate(Number x) {
    bool is_root = x.form == NUMBER_ROOT || x.form == NUMBER_ROOT_IMAGINARY;
    return is_root ? number_symbolic(x.form, -x.n, x.k) : x.value.im != 0 ? number_decimal(x.value.re, -x.value.im) : x;
}

static const Term *conjugate_of(Terms *t, const Term *term) {
    const int64_t *p = term->param;
    if (term_is(term, KEEPS_REAL)) return term;
    if (is_dft(term)) return partner_of(t, term);
    if (term->kind == TERM_TWIDDLE) return ATOM(t, TERM_TWIDDLE, p[0], p[1], -p[2]);
    if (term->kind == TERM_RAMP || term->kind == TERM_CHIRP) return ATOM(t, term->kind, p[0], -p[1]);
    if (has_children(term)) {
        const Term **children = NEW(t->context, const Term *, term->count);
        for (int64_t i = 0; i < term->count; i++) children[i] = conjugate_of(t, term->child[i]);
        return with_children(t, term, children);
    }
    if (term->kind != TERM_DIAGONAL && term->kind != TERM_MATRIX) refuse_dual(t, term);
    Number *entries = NEW(t->context, Number, term->count);
    for (int64_t i = 0; i < term->count; i++) entries[i] = conjugate(term->numbers[i]);
    return term->kind == TERM_DIAGONAL ? diagonal(t, entries, term->count)
                                       : matrix(t, entries, term->rows, term->columns);
}

const Term *adjoint(Terms *t, const Term *term) { return conjugate_of(t, transposed(t, term)); }

/* With another tag on the buffer that is nearest to the spectrum, in each loop down to the pass that gives it. */
static const Term *with_last_buffers(Terms *t, const Term *term, TermKind tag) {
    if (term->kind != TERM_PRODUCT && !as_repeated(term).body) return term;
    const Term **children = COPY(t->context, const Term *, term->child, term->count);
    int64_t i = 0;
    for (; i < term->count && !is_boundary(children[i]); i++) children[i] = with_last_buffers(t, children[i], tag);
    if (i < term->count && children[i]->kind != TERM_FUSED) children[i] = atom(t, tag, children[i]->param);
    return with_children(t, term, children);
}

const Term *around(Terms *t, const Term *transform, const Term *diagonal) {
    if (!term_is(transform, IS_LINEAR) || transform->has_data || takes_third_pointer(transform) ||
        !term_is(diagonal, IS_DIAGONAL))
        context_fail(t->context, WHORL_INVALID,
                     "around(X, D): X must be complex-linear and without data, and D diagonal");
    check_factors_match(t, diagonal, transform);
    if (!is_finished(transform))
        return term_intern(t, (Term){TERM_AROUND, IS_LINEAR, transform->columns, transform->columns, .count = 2,
                                     .child = (const Term *[]){transform, diagonal}});
    /* The fused pass puts its result where it found its input. */
    return PRODUCT(t, adjoint(t, with_last_buffers(t, transform, TERM_BUFFER)), diagonal,
                   boundary(t, TERM_FUSED, transform->rows), with_last_buffers(t, transform, TERM_IN_PLACE));
}
