/* Permutations, diagonals and matrices that list their entries. */
#include "formula/parser.h"

typedef LIST(Number) Numbers;

/* A list, or one for each value of an index. */
static void parse_numbers(Parser *p, Numbers *list) {
    IndexRange *range = is_range_next(p) ? parse_range(p) : NULL;
    for (int first = list->count;
         range ? next_in_range(p, range) : list->count == first || scan_symbol(p->context, ",");) {
        Number number = parse_number(p);
        PUSH(p->context, *list, number);
    }
}

typedef struct {
    Numbers entries;
    int64_t rows, columns;
} Rows;

static void parse_row(Parser *p, Rows *m) {
    const char *start = scan_space(p->context);
    parse_numbers(p, &m->entries);
    if (m->rows++ == 0) m->columns = m->entries.count;
    if (m->entries.count != m->rows * m->columns)
        FAIL_AT(p, start, "this row has %lld entries, but the first has %lld",
                (long long)(m->entries.count - (m->rows - 1) * m->columns), (long long)m->columns);
}

/* Rows in brackets, with or without a pair around them all, or rows parted by semicolons. */
static void parse_listed_rows(Parser *p, Rows *m) {
    Context *c = p->context;
    bool bracketed = scan_symbol(c, "["), enclosed = bracketed && scan_symbol(c, "[");
    do {
        if (bracketed && m->rows > 0) expect_symbol(c, "[");
        parse_row(p, m);
        if (bracketed) expect_symbol(c, "]");
    } while (scan_symbol(c, bracketed ? "," : ";"));
    if (enclosed) expect_symbol(c, "]");
}

static const Term *parse_matrix(Parser *p) {
    Rows m = {0};
    if (is_range_next(p))
        for (IndexRange *range = parse_range(p); next_in_range(p, range);) parse_row(p, &m);
    else
        parse_listed_rows(p, &m);
    return matrix(p->terms, m.entries.items, m.rows, m.columns);
}

static const Term *parse_permutation(Parser *p, Word name) {
    IndexRange *range = is_range_next(p) ? parse_range(p) : NULL;
    Integers indices = range ? (Integers){0} : parse_integers(p);
    while (range && next_in_range(p, range)) {
        int64_t index = parse_integer(p);
        PUSH(p->context, indices, index);
    }
    if (*scan_space(p->context) != ')') fail_expecting(p->context, "',' or ')'");
    const char *end = point_at(p, name.start);
    const Term *term = permutation(p->terms, indices.items, indices.count);
    point_at(p, end);
    return term;
}

const Term *parse_literal(Parser *p, TermKind kind, Word name) {
    if (kind == TERM_PERMUTATION) return parse_permutation(p, name);
    if (kind == TERM_MATRIX) return parse_matrix(p);
    Numbers entries = {0};
    parse_numbers(p, &entries);
    return diagonal(p->terms, entries.items, entries.count);
}
