#include "dist/operations.h"

#include "rules/dft.h"

#include <math.h>

typedef struct {
    Terms *terms;
    int64_t ranks;
    Breakdown breakdown;
    Flattened result;
} Flattener;

static double unevenness(int64_t n, int64_t parts) {
    static const double RAGGED = 0.05; /* such blocks do not nest with others */
    return (double)round_up(n, parts) / (double)n + (n % parts ? RAGGED : 0);
}

int64_t even_factor(int64_t n, int64_t of_factor, int64_t of_cofactor) {
    static const double LOPSIDED = 0.01; /* for each doubling of the ratio */
    int64_t best = 1;
    double least = INFINITY;
    for (int64_t low = 1; low <= n / low; low++) {
        for (int high = 0; n % low == 0 && high < 2; high++) {
            int64_t m = high ? n / low : low;
            double loss = unevenness(m, of_factor) * unevenness(n / m, of_cofactor) *
                          (1 + LOPSIDED * log2((double)n / (double)low / (double)low));
            if (loss < least) least = loss, best = m;
        }
    }
    return best;
}

static void add(Flattener *f, Deed deed, const Term *term, int64_t outer, int64_t inner) {
    PUSH(f->terms->context, f->result.list, (Operation){outer, inner, term, deed});
}

static void walk(Flattener *f, const Term *term, int64_t outer, int64_t inner);

/* DFT(mn) = L(mn, n) · (I(m) ⊗ DFT(n)) · T(mn, n) · (DFT(m) ⊗ I(n)), or its transpose */
static void cut_dft(Flattener *f, const Term *dft, int64_t m, int64_t outer, int64_t inner) {
    Terms *t = f->terms;
    int64_t n = dft->rows / m;
    bool in_time = f->breakdown.cut == CUT_IN_TIME;
    Operation steps[] = {{outer, n * inner, resized(t, dft, m), DO_APPLY},
                         {outer, inner, twiddles(t, dft, n), DO_SCALE},
                         {outer * m, inner, resized(t, dft, n), DO_APPLY},
                         {outer, inner, stride_permutation(t, m * n, in_time ? m : n), DO_SWAP}};
    for (int i = 0; i < LENGTH(steps); i++)
        PUSH(t->context, f->result.list, steps[in_time ? LENGTH(steps) - 1 - i : i]);
}

/* Binary exchange: radix 2 in frequency for each bit of the rank. Before a stage, its bit trades places with one that
 * is done or not yet due, so each rank has one partner, and sends it half of its data. */
static void cut_in_halves(Flattener *f, const Term *dft, int bits, int64_t outer, int64_t inner) {
    Terms *t = f->terms;
    int64_t rest = dft->rows >> bits, top = INT64_C(1) << (bits - 1);
    for (int stage = 0; stage <= bits; stage++) {
        Spread *digits = NEW(t->context, Spread, bits + 3);
        digits[0] = whole_digit(outer);
        for (int d = 0; d <= bits; d++) {
            int bit = d == bits || (d == bits - 1 && stage == bits) ? 0 : d + (d < stage);
            digits[1 + d] = dealt_digit(d < bits ? 2 : rest, d == stage ? 1 : 2, 0, top >> bit);
        }
        digits[bits + 2] = whole_digit(inner);
        PUSH(t->context, f->result.list,
             (Operation){.deed = DO_PLACE, .placement = placement_of(t->context, digits, bits + 3)});
        int64_t length = dft->rows >> stage, radix = stage < bits ? 2 : rest;
        add(f, DO_APPLY, resized(t, dft, radix), outer << stage, length / radix * inner);
        if (stage < bits) add(f, DO_SCALE, twiddles(t, resized(t, dft, length), length / 2), outer << stage, inner);
    }
    for (int stage = bits - 1; stage >= 0; stage--)
        add(f, DO_SWAP, stride_permutation(t, dft->rows >> stage, dft->rows >> (stage + 1)), outer << stage, inner);
}

static void walk_dft(Flattener *f, const Term *dft, int64_t outer, int64_t inner) {
    Breakdown how = f->breakdown;
    int64_t n = dft->rows, m = 1;
    f->result.longest_cut = max64(f->result.longest_cut, n);
    int bits = (int)min64(__builtin_ctzll((uint64_t)n) - 1, 63 - __builtin_clzll((uint64_t)how.ranks));
    if (how.cut == CUT_IN_HALVES && bits > 0) {
        cut_in_halves(f, dft, bits, outer, inner);
        return;
    }
    if (how.cut != UNCUT) m = n == how.length ? how.column : even_factor(n, how.ranks, how.ranks);
    if (m > 1 && m < n)
        cut_dft(f, dft, m, outer, inner);
    else
        add(f, DO_APPLY, dft, outer, inner);
}

/* R(ab) = L(ab, b) · (R(a) ⊗ R(b)) */
static void walk_digit_reversal(Flattener *f, const Term *term, int64_t outer, int64_t inner) {
    Terms *t = f->terms;
    int64_t a = 1, b = term->rows, radix = term->param[1];
    for (; a * radix <= b / radix; b /= radix) a *= radix;
    add(f, DO_APPLY, ATOM(t, TERM_DIGIT_REVERSAL, b, radix), outer * a, inner);
    if (a == 1) return;
    add(f, DO_APPLY, ATOM(t, TERM_DIGIT_REVERSAL, a, radix), outer, b * inner);
    add(f, DO_SWAP, stride_permutation(t, a * b, b), outer, inner);
}

static void list_factors(Context *context, const Term *term, TermList *factors) {
    for (int side = 0; term->kind == TERM_KRONECKER && side < 2; side++)
        list_factors(context, term->child[side], factors);
    if (term->kind != TERM_KRONECKER) PUSH(context, *factors, term);
}

static void walk_factors(Flattener *f, const Term *term, int64_t outer, int64_t inner) {
    Context *context = f->terms->context;
    TermList factors = {0};
    PUSH(context, factors, identity(f->terms, outer));
    list_factors(context, term, &factors);
    PUSH(context, factors, identity(f->terms, inner));
    bool places = false;
    for (int i = 0; i < factors.count; i++) places |= is_distribution(factors.items[i]);
    if (places)
        PUSH(context, f->result.list,
             (Operation){.deed = DO_PLACE,
                         .placement = placement_from(context, factors.items, factors.count, f->ranks)});
    f->result.has_placements |= places;
    outer *= term->columns;
    for (int i = factors.count - 2; i > 0; inner *= factors.items[i--]->rows) {
        outer /= factors.items[i]->columns;
        if (!is_distribution(factors.items[i])) walk(f, factors.items[i], outer, inner);
    }
}

static bool is_worth_opening(const Term *product, bool has_few_copies) {
    for (int64_t i = 0; i < product->count; i++) has_few_copies &= !regroups_parts(product->child[i]);
    return has_few_copies || product->has_directives || term_is(product, IS_DIGITWISE);
}

static void walk(Flattener *f, const Term *term, int64_t outer, int64_t inner) {
    bool has_few_copies = outer * inner < f->breakdown.ranks;
    if (term->kind == TERM_KRONECKER || is_distribution(term)) {
        walk_factors(f, term, outer, inner);
    } else if (is_exchange(term)) {
        f->result.exchange = exchange_named(term->kind);
        f->result.chunks = (int)max64(term->param[1], 1);
    } else if (term->kind == TERM_DIST ||
               (term->kind == TERM_PRODUCT && is_worth_opening(term, has_few_copies || outer * inner == 1))) {
        if (term->kind == TERM_DIST && term->param[0] != f->ranks)
            context_fail(f->terms->context, WHORL_INVALID, "the formula is for %lld ranks, but there are %lld",
                         (long long)term->param[0], (long long)f->ranks);
        for (int64_t i = term->count - 1; i >= 0; i--) walk(f, term->child[i], outer, inner);
    } else if (term_is(term, IS_DIAGONAL)) {
        if (!term_is(term, IS_SELECTION)) add(f, DO_SCALE, term, outer, inner);
    } else if (is_dft(term) && has_few_copies) {
        walk_dft(f, term, outer, inner);
    } else if (term->kind == TERM_DIGIT_REVERSAL && has_few_copies) {
        walk_digit_reversal(f, term, outer, inner);
    } else {
        add(f, term->kind == TERM_STRIDE ? DO_SWAP : DO_APPLY, term, outer, inner);
    }
}

Flattened flatten(Terms *t, const Term *formula, int64_t ranks, Breakdown breakdown) {
    Flattener f = {t, ranks, breakdown};
    walk(&f, formula, 1, 1);
    return f.result;
}

const Term *operation_term(Terms *t, const Operation *o) {
    return kron(t, identity(t, o->outer), kron(t, o->term, identity(t, o->inner)));
}

bool work_in(Context *context, Operation *o, Placement *placement) {
    Placement p = *placement;
    int64_t columns = o->term->columns;
    bool has_middle = o->deed == DO_SWAP || o->term->kind == TERM_TWIDDLE;
    o->first = placement_cut(context, &p, o->outer);
    o->middle = has_middle ? placement_cut(context, &p, o->outer * (columns / o->term->param[1])) : o->first;
    o->end = placement_cut(context, &p, o->outer * columns);
    o->placement = p;
    if (o->deed != DO_SCALE && (o->first == NO_CUT || o->middle == NO_CUT || o->end == NO_CUT)) return false;
    if (o->deed == DO_APPLY) {
        for (int d = o->first; d < o->end; d++)
            if (is_dealt(p.digits[d])) return false;
        p = spliced(context, p, o->first, o->end, (Spread[]){whole_digit(o->term->rows)}, 1);
    } else if (o->deed == DO_SWAP) {
        Placement twice = spliced(context, p, o->end, o->end, p.digits + o->first, o->middle - o->first);
        p = spliced(context, twice, o->first, o->middle, NULL, 0);
    }
    *placement = p;
    return true;
}
