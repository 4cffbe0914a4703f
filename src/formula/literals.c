/* Numbers, and the permutations, diagonals and matrices that list them. */
#include "formula/parser.h"

#include <string.h>

typedef LIST(Number) Numbers;

static int64_t parse_nonzero(Parser *p, int64_t (*parse)(Parser *)) {
    const char *start = scan_space(p->context);
    int64_t value = parse(p);
    if (value == 0) FAIL_AT(p, start, "expected an integer other than zero");
    return value;
}

static Number parse_root(Parser *p, NumberForm form) {
    expect_symbol(p->context, "(");
    int64_t order = parse_nonzero(p, parse_integer);
    expect_symbol(p->context, ",");
    int64_t k = parse_integer(p);
    expect_symbol(p->context, ")");
    return number_symbolic(form, order, k);
}

/* Whether the entry has more than decimals. An index named i hides the imaginary unit, which is then 1i. */
static bool is_computed(Parser *p) {
    Context *c = p->context;
    const char *start = c->cursor;
    bool computes = false;
    while (!computes && !strchr(",;])", *scan_space(c))) {
        Word name = scan_word(c);
        computes = name.length ? names_integer(p, name) : strchr("(*/%^", *c->cursor) != NULL;
        if (!name.length) c->cursor += strchr("0123456789.", *c->cursor) ? strspn(c->cursor, "0123456789.eEij") : 1;
    }
    point_at(p, start);
    return computes;
}

static Number parse_number(Parser *p) {
    Context *c = p->context;
    Word word = scan_word(c);
    for (NumberForm form = 0; form < NUMBER_FORM_COUNT && !names_integer(p, word); form++)
        if (word_is(word, number_form_name(form))) return parse_root(p, form);
    point_at(p, word.start);
    if (is_computed(p)) {
        int64_t numerator = parse_factor(p);
        if (*scan_space(c) == '/' && c->cursor[1] != '/' && scan_symbol(c, "/"))
            return number_symbolic(NUMBER_RATIO, parse_nonzero(p, parse_factor), numerator);
        point_at(p, word.start);
        return number_decimal((long double)parse_integer(p), 0);
    }
    Complex value = scan_decimal(c);
    if (*scan_space(c) == '+' || *c->cursor == '-') value = complex_sum(value, scan_decimal(c));
    return number_decimal(value.re, value.im);
}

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
