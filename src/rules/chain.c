#include "rules/chain.h"

#include "formula/duals.h"
#include "formula/operands.h"
#include "rules/dft.h"
#include "rules/stream/stream.h"
#include "rules/two_stages.h"

/* Rows of whole vectors, an odd number of cache lines apart. */
static const Term *spread_rows(Terms *t, TermKind tag, int64_t rows, int64_t row, bool is_real,
                               const Setting *setting) {
    int64_t line = setting->target->machine.line_bytes / setting->target->real_bytes / (is_real ? 1 : 2);
    return ATOM(t, tag, rows * row, row,
                setting->vec > 1 && row >= line ? (ceiling_division(row, line) | 1) * line : row);
}

static const Term *fused_columns(Terms *t, const Term *after, const Term *diagonal, const Term *before, int64_t count,
                                 const Setting *setting) {
    const Term *columns = kron(t, before, identity(t, count)), *tag = boundary(t, TERM_FUSED, diagonal->rows);
    if (is_dft(before) && after == partner_of(t, before)) return around(t, columns, diagonal);
    if (!must_stream(columns, setting))
        return PRODUCT(t, across(t, after, count, setting), diagonal, tag, across(t, before, count, setting));
    int64_t width = panel_width(before, setting);
    return PRODUCT(t, in_column_panels(t, after, count, width, setting), fetched(t, diagonal->rows), diagonal, tag,
                   in_column_panels(t, before, count, width, setting), fetched(t, columns->columns));
}

const Term *fused_chain(Terms *t, Flank after, const Term *diagonal, Flank before, const Setting *setting) {
    int64_t count = before.others->rows, rows_in = before.selection->columns, rows_out = after.selection->rows;
    const Term *columns = PRODUCT(t, on_axis(t, 1, after.selection, count),
                                  fused_columns(t, after.outermost, diagonal, before.outermost, count, setting),
                                  on_axis(t, 1, before.selection, count));
    if (is_repetition(before.others) && is_repetition(after.others)) return columns;
    bool is_real = term_is(before.outermost, GIVES_REAL);
    int64_t rows = max64(rows_in, rows_out); /* so that one buffer serves both ways */
    return PRODUCT(t, kron(t, identity(t, rows_out), after.others), on_axis(t, 1, window(t, rows_out, rows, 0), count),
                   spread_rows(t, TERM_BUFFER, rows, count, is_real, setting),
                   on_axis(t, 1, window(t, rows, rows_out, 0), count), columns,
                   spread_rows(t, TERM_IN_PLACE, rows_in, count, is_real, setting),
                   kron(t, identity(t, rows_in), before.others));
}

/* Its outermost is NULL unless that is a transform that may apply next to the spectrum. */
static Flank flank_of(Terms *t, const Term *term, bool is_after) {
    const Term *outermost = term, *others = identity(t, 1);
    bool commutes = true;
    if (is_after && is_left_first(term)) {
        outermost = term->child[2]->child[0];
        others = term->child[0]->child[1];
    } else if (term->kind == TERM_KRONECKER) {
        outermost = term->child[0];
        others = term->child[1];
        commutes = !is_after || term_is(term, IS_LINEAR) || term_is(others, TAKES_REAL | GIVES_REAL);
    }
    bool fits = is_dft(outermost) || (is_transform(outermost) && outermost->rows == outermost->columns &&
                                      term_is(outermost, KEEPS_REAL) && others->rows > 1);
    return (Flank){fits && commutes ? outermost : NULL, identity(t, outermost->rows), others};
}

/* The choice is where the second transform is among the factors, and the variant how many diagonals follow it. */
static void if_diagonal_between(const Term *term, const Setting *setting, Choices *choices) {
    for (int64_t i = 0;
         term->kind == TERM_PRODUCT && !setting->in_kernel && !term_is(term, IS_BROKEN_DOWN) && i + 2 < term->count;
         i++) {
        int64_t end = i + 1;
        while (end + 1 < term->count && term_is(term->child[end], IS_DIAGONAL) &&
               !term_is(term->child[end], IS_SELECTION))
            end++;
        if (end == i + 1 || term_is(term->child[i], IS_BROKEN_DOWN) || setting->target->machine.catalogue) continue;
        Terms scratch = {choices->context};
        Flank after = flank_of(&scratch, term->child[i], true), before = flank_of(&scratch, term->child[end], false);
        if (!after.outermost || !before.outermost || after.outermost->rows != before.outermost->rows ||
            is_dft(after.outermost) != is_dft(before.outermost))
            continue;
        if (before.others->rows == 1 && after.outermost->kind == before.outermost->kind) continue;
        offer(choices, i, (unsigned)(end - i - 1));
        return;
    }
}

static const Term *fuse(Terms *t, const Term *term, const Setting *setting, Choice choice) {
    const Term *const *first = term->child + choice.value, *const *last = first + 1 + choice.variant;
    Flank after = flank_of(t, *first, true), before = flank_of(t, *last, false);
    if (!after.outermost || !before.outermost)
        context_fail(t->context, WHORL_INTERNAL, "a chain was offered that cannot be fused");
    TermList factors = {0};
    for (const Term *const *factor = term->child; factor < term->child + term->count; factor++) {
        if (factor < first || factor > last) PUSH(t->context, factors, *factor);
        if (factor == first)
            PUSH(t->context, factors, fused_chain(t, after, product(t, first + 1, choice.variant), before, setting));
    }
    return product(t, factors.items, factors.count);
}

const Rule chain_fusion = {"fuse-chain", SUBJECT_ANY, if_diagonal_between, fuse, .supersedes_shape = true};

const Term *down_to_rows(Terms *t, const Term *transform, int64_t a, const Setting *setting) {
    TwiddledColumns c = twiddled_columns(t, transform, a, setting);
    return PRODUCT(t, c.twiddles, c.columns,
                   setting->stream.bytes ? fetched(t, transform->columns) : identity(t, transform->columns));
}

const Term *chain_in_rows(Terms *t, const Term *transform, int64_t a, const Term *diagonal, const Setting *setting) {
    TwiddledColumns back = twiddled_columns(t, partner_of(t, transform), a, setting);
    int64_t b = transform->columns / a, rows = diagonal->rows / b;
    const Term *row = ATOM(t, transform->kind == TERM_IDFT ? TERM_IDFT : TERM_DFT, b);
    return PRODUCT(t, back.columns, setting->stream.bytes ? fetched(t, rows * b) : identity(t, rows * b), back.twiddles,
                   spread_rows(t, TERM_BUFFER, rows, b, false, setting),
                   around(t, kron(t, identity(t, rows), row), diagonal),
                   spread_rows(t, TERM_IN_PLACE, rows, b, false, setting), down_to_rows(t, transform, a, setting));
}

void offer_rows(const Term *transform, const Setting *setting, Choices *choices) {
    /* A row, its buffer and its spectrum share the fast memory. A real column has two rows that are half empty. */
    enum { ROWS_IN_FAST_MEMORY = 8, FEWEST_ROWS = 8, OFFERED = 3, WIDEST_RATIO = 16 };
    int64_t n = transform->columns, fewest = FEWEST_ROWS * (is_dft(transform) ? 1 : 2), offered = 0;
    if (setting->stream.bytes)
        fewest = max64(fewest, ROWS_IN_FAST_MEMORY * n * element_bytes(setting->target) / setting->stream.bytes);
    if (!is_dft(transform)) fewest = min64(fewest, MAX_RADIX / 2); /* its columns are quick only as one kernel */
    for (int64_t a = min64(fewest, divisor_up_to_root(n, n));
         a * a <= WIDEST_RATIO * n && (is_dft(transform) || a <= MAX_RADIX) && offered < OFFERED; a++) {
        if (a < FEWEST_ROWS || n % (a * copies_in_a_vector(transform, setting))) continue;
        offer(choices, n, (unsigned)a);
        offered++;
    }
}

static void if_long_dft(const Term *term, const Setting *setting, Choices *choices) {
    if (term->kind == TERM_AROUND && is_dft(term->child[0]) && !term->second.length)
        offer_rows(term->child[0], setting, choices);
}

/* In three trips over memory. */
static const Term *row_by_row(Terms *t, const Term *term, const Setting *setting, Choice rows) {
    const Term *diagonal = derived(t, stride_permutation(t, term->rows, rows.variant), term->child[1]);
    return chain_in_rows(t, term->child[0], rows.variant, compact(t, diagonal), setting);
}

const Rule stream_chain = {"stream-chain", SUBJECT_ANY, if_long_dft, row_by_row};
