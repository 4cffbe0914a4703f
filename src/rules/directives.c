#include "rules/directives.h"

typedef struct {
    Terms *terms;
    const Target *target;
    int threads;
    bool keeps_imports;
} Director;

static const Term *follow(Director d, const Term *term);

static void list_factors(Context *context, const Term *term, TermList *factors) {
    if (term->kind == TERM_KRONECKER && term->has_directives)
        for (int side = 0; side < 2; side++) list_factors(context, term->child[side], factors);
    else
        PUSH(context, *factors, term);
}

static const Term *repeated(Director d, const Term *directive, const Term *body, bool in_front) {
    Terms *t = d.terms;
    int width = copies_in_a_vector(body, &(Setting){.vec = vector_elements(d.target)});
    const Term *copies =
        directive->kind == TERM_VECTOR ? lanes(t, directive->rows, width) : identity(t, directive->rows);
    const Term *loop = in_front ? kron(t, copies, body) : kron(t, body, copies);
    int64_t threads = directive->param[1] ? directive->param[1] : max64(d.threads, 1);
    return directive->kind == TERM_PARALLEL && !term_is(loop, IS_MOVE) ? par(t, threads, loop) : loop;
}

static bool only_repeats(const Term *const *factors, int count) {
    for (int i = 0; i < count; i++)
        if (!is_repetition(factors[i]) && !is_directive(factors[i])) return false;
    return true;
}

/* However it is bracketed, a directive repeats all that follows it, or else all that comes before. */
static const Term *follow_factors(Director d, const Term *const *factors, int count) {
    if (count == 0) return identity(d.terms, 1);
    const Term *last = factors[count - 1];
    bool starts_with_loop = only_repeats(factors, 1) && !only_repeats(factors, count);
    if (starts_with_loop || !only_repeats(&last, 1)) {
        const Term *rest = follow_factors(d, factors + 1, count - 1);
        return is_directive(*factors) ? repeated(d, *factors, rest, true) : kron(d.terms, follow(d, *factors), rest);
    }
    const Term *rest = follow_factors(d, factors, count - 1);
    return is_directive(last) ? repeated(d, last, rest, false) : kron(d.terms, rest, last);
}

static const Term *follow(Director d, const Term *term) {
    Context *context = d.terms->context;
    if (!term->has_directives && !term->has_imports) return term;
    if (is_directive(term) || (term->kind == TERM_KRONECKER && term->has_directives)) {
        TermList factors = {0};
        list_factors(context, term, &factors);
        if (factors.count > MAX_TERM_DEPTH)
            context_fail(context, WHORL_TOO_LARGE, "a directive stands among more than %d factors", MAX_TERM_DEPTH);
        return follow_factors(d, factors.items, factors.count);
    }
    if (term->kind == TERM_DIST || (term->kind == TERM_IMPORT && !d.keeps_imports)) return follow(d, term->child[0]);
    d.keeps_imports &= term->kind != TERM_TABLE && term->kind != TERM_IMPORT;
    const Term **children = NEW(context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = follow(d, term->child[i]);
    return with_children(d.terms, term, children);
}

const Term *follow_directives(Terms *t, const Term *term, const Target *target, int threads, bool keeps_imports) {
    return follow((Director){t, target, threads, keeps_imports}, term);
}
