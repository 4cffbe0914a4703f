#include "formula/filters.h"

#include "base/integers.h"
#include "formula/operands.h"

const char *const mode_names[MODE_COUNT] = {"full", "same", "valid", "circular"};

/* As SciPy has them. */
Sliding sliding_for(Context *context, Mode mode, int64_t n, int64_t k) {
    if (checked_sum(context, n, 0) < 1 || checked_sum(context, k, 0) < 1)
        context_fail(context, WHORL_INVALID, "the signal has %lld values and the kernel %lld; neither may be empty",
                     (long long)n, (long long)k);
    int64_t count = mode == MODE_FULL ? n + k - 1 : mode == MODE_VALID ? max64(n, k) - min64(n, k) + 1 : n;
    int64_t first = mode == MODE_SAME ? (k - 1) / 2 : mode == MODE_VALID ? min64(n, k) - 1 : 0;
    return (Sliding){count, k, 1, n, first - (k - 1), mode == MODE_CIRCULAR ? BORDER_PERIODIC : BORDER_ZERO};
}

const Term *sliding_extension(Terms *t, Sliding s) {
    int64_t span = sliding_span(s);
    if (s.border == BORDER_ZERO || (s.start >= 0 && s.start + span <= s.length))
        return window(t, span, s.length, s.start);
    return ATOM(t, TERM_EXTENSION, span, s.length, s.start, s.border);
}

const Term *sliding_term(Terms *t, Sliding s) {
    const Term *overlapping = frames(t, s.count, s.taps, s.hop);
    return PRODUCT(t, overlapping, sliding_extension(t, s));
}

Sliding sliding_of(Context *context, const Term *term) {
    bool is_extended = term->kind == TERM_PRODUCT && term->count == 2;
    const Term *overlapping = is_extended ? term->child[0] : term, *extension = is_extended ? term->child[1] : NULL;
    if (overlapping->kind != TERM_FRAMES || overlapping->param[3] != 1 ||
        (extension && extension->kind != TERM_WINDOW && extension->kind != TERM_EXTENSION))
        context_fail(context, WHORL_INVALID,
                     "a filter's axis must be full(n, k), same(n, k), valid(n, k), circular(n, k), or frames after one "
                     "window or extend");
    return (Sliding){overlapping->param[0],
                     overlapping->param[1],
                     overlapping->param[2],
                     term->columns,
                     extension ? extension->param[2] : 0,
                     extension && extension->kind == TERM_EXTENSION ? (Border)extension->param[3] : BORDER_ZERO};
}

static unsigned fields(const Term *taps, bool is_real) {
    return is_real ? TAKES_REAL | GIVES_REAL | KEEPS_REAL : IS_LINEAR | (taps->traits & KEEPS_REAL);
}

const Term *convolution(Terms *t, const Term *const *children, int64_t count) {
    Context *context = t->context;
    const Term *kernel = children[0];
    check_operand(t, "a convolution's kernel", kernel);
    if (count < 2 || count > 1 + MAX_FILTER_AXES)
        context_fail(context, WHORL_INVALID, "a convolution has from 1 to %d axes", MAX_FILTER_AXES);
    Term draft = {TERM_CONVOLUTION, fields(kernel, term_is(kernel, KEEPS_REAL)), 1, 1, .count = count,
                  .child = children};
    int64_t taps = 1;
    for (int64_t i = 1; i < count; i++) {
        Sliding axis = sliding_of(context, children[i]);
        if (axis.hop != 1)
            context_fail(context, WHORL_INVALID, "a convolution's frames have a hop of 1; FIR and bank have others");
        taps = checked_product(context, taps, axis.taps);
        draft.rows = checked_product(context, draft.rows, axis.count);
        draft.columns = checked_product(context, draft.columns, axis.length);
    }
    if (taps != kernel->rows)
        context_fail(context, WHORL_INVALID, "the kernel has %lld values, but the axes ask for %lld",
                     (long long)kernel->rows, (long long)taps);
    return term_intern(t, draft);
}

const Term *convolution_on(Terms *t, const Term *kernel, const Sliding *axes, int rank) {
    const Term **children = NEW(t->context, const Term *, 1 + rank);
    children[0] = kernel;
    for (int i = 0; i < rank; i++) children[1 + i] = sliding_term(t, axes[i]);
    return convolution(t, children, 1 + rank);
}

int axes_of_convolution(Context *context, const Term *convolution, Sliding axes[MAX_FILTER_AXES]) {
    if (convolution->kind != TERM_CONVOLUTION) return 0;
    for (int64_t i = 1; i < convolution->count; i++) axes[i - 1] = sliding_of(context, convolution->child[i]);
    return (int)convolution->count - 1;
}

const Term *bank(Terms *t, BankForm form, const Term *taps, const Term *frames) {
    Context *context = t->context;
    check_operand(t, "a bank's taps", taps);
    Sliding axis = sliding_of(context, frames);
    if (taps->rows > MAX_BANK_TAPS)
        context_fail(context, WHORL_TOO_LARGE, "a filter bank has at most %d taps in all", MAX_BANK_TAPS);
    if (form.filters < 1 || taps->rows % form.filters || taps->rows / form.filters % axis.taps)
        context_fail(context, WHORL_INVALID, "%lld values are not %lld filters of %lld taps for each channel",
                     (long long)taps->rows, (long long)form.filters, (long long)axis.taps);
    int64_t all = checked_product(context, axis.count, form.filters);
    if (form.rows > all || form.rows <= all - form.filters || (form.is_real && !term_is(taps, KEEPS_REAL)))
        context_fail(context, WHORL_INVALID,
                     "a bank's rows must end within its last frame, and a real one needs real taps");
    int64_t columns = checked_product(context, taps->rows / form.filters / axis.taps, axis.length);
    return term_intern(t, (Term){TERM_BANK,
                                 fields(taps, form.is_real),
                                 form.rows,
                                 columns,
                                 {form.filters, form.rows, form.is_real},
                                 2,
                                 .child = (const Term *[]){taps, frames}});
}

const Term *fir(Terms *t, const Term *taps, int64_t n, int64_t up, int64_t down) {
    Context *context = t->context;
    check_operand(t, "a filter's taps", taps);
    if (n < 1 || up < 1 || down < 1)
        context_fail(context, WHORL_INVALID, "FIR(taps, n, up, down): n, up and down must be positive");
    if (checked_product(context, n, up) % down)
        context_fail(context, WHORL_INVALID,
                     "a block of %lld samples gives no whole number of outputs; it must be a multiple of %lld",
                     (long long)n, (long long)(down / gcd(up, down)));
    return term_intern(t, (Term){TERM_FIR,
                                 fields(taps, term_is(taps, KEEPS_REAL)),
                                 n * up / down,
                                 n,
                                 {n, up, down},
                                 1,
                                 .child = &taps,
                                 .has_state = true});
}

static const Term *between_rates(Terms *t, const Term *filter, const Term *at_high_rate) {
    int64_t n = filter->columns, up = filter->param[1], down = filter->param[2];
    return PRODUCT(t, kron(t, identity(t, filter->rows), window(t, 1, down, 0)),
                   down > 1 ? boundary(t, TERM_BUFFER, n * up) : identity(t, n * up), at_high_rate,
                   kron(t, identity(t, n), window(t, up, 1, 0)));
}

const Term *fir_between_rates(Terms *t, const Term *filter) {
    return between_rates(t, filter, fir(t, filter->child[0], filter->columns * filter->param[1], 1, 1));
}

const Term *fir_at_high_rate(Terms *t, const Term *filter) {
    const Term *taps = filter->child[0];
    int64_t n = filter->columns * filter->param[1], kept = max64(taps->rows - 1, 1);
    Sliding axis = {n, taps->rows, 1, kept + n, kept - (taps->rows - 1), BORDER_ZERO};
    return between_rates(t, filter, PRODUCT(t, convolution_on(t, taps, &axis, 1), ATOM(t, TERM_PAST, kept, n)));
}

/* Each frame is some pieces of one hop, and output piece i is the sum of piece r of frame i - r. */
const Term *overlap_added(Terms *t, const Term *frames, bool is_real) {
    enum { MOST_PIECES = 256 };
    int64_t count = frames->param[0], length = frames->param[1], hop = frames->param[2],
            pieces = ceiling_division(length, hop);
    if (pieces > MOST_PIECES) context_fail(t->context, WHORL_TOO_LARGE, "more than %d frames overlap", MOST_PIECES);
    Number *taps = NEW(t->context, Number, pieces * pieces);
    for (int64_t r = 0; r < pieces; r++) taps[(pieces - 1 - r) * pieces + r] = number_decimal(1, 0);
    Sliding axis = sliding_for(t->context, MODE_FULL, count, pieces);
    const Term *sums =
        bank(t, (BankForm){1, axis.count, is_real}, diagonal(t, taps, pieces * pieces), sliding_term(t, axis));
    return PRODUCT(t, window(t, frames->columns, axis.count * hop, 0), kron(t, sums, identity(t, hop)),
                   exchanged(t, count, pieces, hop), kron(t, identity(t, count), window(t, pieces * hop, length, 0)));
}

/* From [count][taps] to [count][filter]. */
static const Term *sums_of_frames(Terms *t, int64_t count, const Term *taps, int64_t filters) {
    int64_t each = taps->rows / filters;
    return kron(t, identity(t, count),
                PRODUCT(t, kron(t, identity(t, filters), sum_of_all(t, each)), taps,
                        ATOM(t, TERM_CYCLE, taps->rows, each), reversal(t, each)));
}

const Term *in_plain_terms(Terms *t, const Term *term) {
    if (term->kind == TERM_PAST) return window(t, term->rows, term->columns, -term->param[0]);
    if (term->kind == TERM_AROUND) return PRODUCT(t, adjoint(t, term->child[0]), term->child[1], term->child[0]);
    if (term->kind == TERM_FIR) return fir_at_high_rate(t, term);
    int64_t filters = term->kind == TERM_BANK ? term->param[0] : 1, count = 1, taps = 1;
    if (term->kind == TERM_BANK) taps = term->columns / term->child[1]->columns;
    const Term *all = identity(t, taps);
    for (int64_t i = 1; i < term->count; i++) {
        Sliding axis = sliding_of(t->context, term->child[i]);
        all = PRODUCT(t, kron(t, identity(t, count), exchanged(t, taps, axis.count, axis.taps)),
                      kron(t, all, term->child[i]));
        count *= axis.count;
        taps *= axis.taps;
    }
    const Term *field = term_is(term, TAKES_REAL) ? ATOM(t, TERM_REAL, term->columns) : identity(t, term->columns);
    return PRODUCT(t, window(t, term->rows, count * filters, 0), sums_of_frames(t, count, term->child[0], filters), all,
                   field);
}

static bool has_filter_or_walsh(const Term *term) {
    bool found = is_filter(term) || is_walsh(term);
    for (int64_t i = 0; has_children(term) && i < term->count && !found; i++)
        found = has_filter_or_walsh(term->child[i]);
    return found;
}

bool takes_each_part(const Term *formula) {
    return term_is(formula, TAKES_REAL | GIVES_REAL) && !formula->has_squares && has_filter_or_walsh(formula);
}
