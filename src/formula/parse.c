/*   text    = { name "=" product ";" } product
 *   product = kron { "*" kron }
 *   kron    = primary { ("x" | "⊗") primary }
 *   primary = "(" product ")" | name | name "(" arguments ")"      */
#include "formula/atoms.h"
#include "formula/scanner.h"
#include "formula/syntax.h"

#include <string.h>

typedef struct NamedTerm {
    Word name;
    const Term *term;
    const struct NamedTerm *same_hash;
} NamedTerm;

typedef struct {
    Terms *terms;
    Context *context;
    Map definitions;
    int depth;
} Parser;

typedef LIST(int64_t) Integers;
typedef LIST(Number) Numbers;

static const Term *parse_product(Parser *p);

/* Constructors report their errors at the cursor, so it is moved to what they build for as long as they run. */
static const char *point_at(Parser *p, const char *place) {
    const char *previous = p->context->cursor;
    p->context->cursor = place;
    return previous;
}

static uint64_t name_hash(Word name) { return hash_bytes(0, name.start, name.length); }

static const Term *defined_term(const Parser *p, Word name) {
    for (const NamedTerm *d = map_find(&p->definitions, name_hash(name)); d; d = d->same_hash)
        if (d->name.length == name.length && memcmp(d->name.start, name.start, name.length) == 0) return d->term;
    return NULL;
}

/* TERM_KIND_COUNT if no term has that name. */
static TermKind kind_named(Word name) {
    if (word_is(name, "pad") || word_is(name, "trunc")) return TERM_WINDOW;
    TermKind kind = 0;
    while (kind < TERM_KIND_COUNT && !word_is(name, spelling_of(kind)->name)) kind++;
    return kind;
}

static Integers parse_integers(Parser *p) {
    Integers list = {0};
    do PUSH(p->context, list, scan_integer(p->context));
    while (scan_symbol(p->context, ","));
    return list;
}

static void parse_numbers(Parser *p, Numbers *list) {
    do PUSH(p->context, *list, scan_number(p->context));
    while (scan_symbol(p->context, ","));
}

static const Term *transform_on_axes(Terms *t, TermKind kind, const int64_t *lengths, int count) {
    const Term *inner = ATOM(t, kind, lengths[count - 1]);
    for (int i = count - 2; i >= 0; i--) {
        const Term *leading = ATOM(t, kind_of_leading_axes(kind), lengths[i]);
        inner = kind == TERM_IRDFT ? kron_left_first(t, leading, TERM_OVERWRITE, inner) : kron(t, leading, inner);
    }
    return inner;
}

static const Term *build_atom(Parser *p, TermKind kind, Integers given) {
    const Spelling *spelling = spelling_of(kind);
    if (kind <= TERM_IMDCT) return transform_on_axes(p->terms, kind, given.items, given.count);
    if (given.count < spelling->required || given.count > spelling->total)
        context_fail(p->context, WHORL_INVALID, "wrong number of arguments: write %s", spelling->synopsis);
    int64_t param[MAX_PARAMETERS] = {0};
    for (int i = 0; i < spelling->total; i++)
        param[i] = i < given.count ? given.items[i] : default_parameter(kind, param, i);
    return atom(p->terms, kind, param);
}

/* Rows in brackets, with or without a pair around them all, or rows parted by semicolons. */
static const Term *parse_matrix(Parser *p) {
    Context *c = p->context;
    bool bracketed = scan_symbol(c, "["), enclosed = bracketed && scan_symbol(c, "[");
    Numbers entries = {0};
    int64_t rows = 0, columns = 0;
    do {
        if (bracketed && rows > 0) expect_symbol(c, "[");
        const char *start = scan_space(c);
        parse_numbers(p, &entries);
        if (bracketed) expect_symbol(c, "]");
        if (rows++ == 0) columns = entries.count;
        if (entries.count == rows * columns) continue;
        point_at(p, start);
        context_fail(c, WHORL_INVALID, "this row has %lld entries, but the first has %lld",
                     (long long)(entries.count - (rows - 1) * columns), (long long)columns);
    } while (scan_symbol(c, bracketed ? "," : ";"));
    if (enclosed) expect_symbol(c, "]");
    return matrix(p->terms, entries.items, rows, columns);
}

static const Term *parse_diagonal(Parser *p) {
    Numbers entries = {0};
    parse_numbers(p, &entries);
    return diagonal(p->terms, entries.items, entries.count);
}

static const Term *parse_integer_arguments(Parser *p, TermKind kind, Word name) {
    Integers given = parse_integers(p);
    if (*scan_space(p->context) != ')') fail_expecting(p->context, "',' or ')'");
    const char *end = point_at(p, name.start);
    const Term *term =
        kind == TERM_PERMUTATION ? permutation(p->terms, given.items, given.count) : build_atom(p, kind, given);
    if ((word_is(name, "pad") && term->rows < term->columns) || (word_is(name, "trunc") && term->rows > term->columns))
        context_fail(p->context, WHORL_INVALID,
                     "write the length of the result first: pad(longer, n) or trunc(shorter, n)");
    point_at(p, end);
    return term;
}

static const Term *parse_term_arguments(Parser *p, TermKind kind, Word name) {
    Term shape = {.kind = kind};
    for (int i = 0; i < leading_integers(&shape); i++) {
        shape.param[i] = scan_integer(p->context);
        expect_symbol(p->context, ",");
    }
    TermList children = {0};
    do {
        const Term *child = parse_product(p);
        PUSH(p->context, children, child);
    } while (kind == TERM_DIRECT_SUM && scan_symbol(p->context, ","));
    shape.count = children.count;
    const char *end = point_at(p, name.start);
    const Term *term = with_children(p->terms, &shape, children.items);
    point_at(p, end);
    return term;
}

static const Term *parse_arguments(Parser *p, TermKind kind, Word name) {
    if (kind == TERM_MATRIX) return parse_matrix(p);
    if (kind == TERM_DIAGONAL) return parse_diagonal(p);
    return kind <= TERM_PERMUTATION ? parse_integer_arguments(p, kind, name) : parse_term_arguments(p, kind, name);
}

static const Term *parse_primary(Parser *p) {
    Context *c = p->context;
    Word name = scan_word(c);
    const Term *term = name.length ? defined_term(p, name) : NULL;
    if (term) return term;
    TermKind kind = kind_named(name);
    if (name.length && kind == TERM_KIND_COUNT) {
        point_at(p, name.start);
        context_fail(c, WHORL_INVALID,
                     "unknown name '%.*s'; the transforms are DFT, IDFT, RDFT, IRDFT, R2HC, HC2R, DHT, DCT1 to DCT4, "
                     "DST1 to DST4, MDCT and IMDCT",
                     name.length > 40 ? 40 : (int)name.length, name.start);
    }
    if (!scan_symbol(c, "(")) {
        if (!name.length) fail_expecting(c, "a formula");
        context_fail(c, WHORL_INVALID, "expected '(': write %s", spelling_of(kind)->synopsis);
    }
    if (++p->depth > MAX_TERM_DEPTH)
        context_fail(c, WHORL_TOO_LARGE, "the formula is nested more than %d deep", MAX_TERM_DEPTH);
    term = name.length ? parse_arguments(p, kind, name) : parse_product(p);
    p->depth--;
    expect_symbol(c, ")");
    return term;
}

/* No operand can follow an operand, so an x here is the operator even with no space behind it. */
static const Term *parse_kron(Parser *p) {
    const Term *left = parse_primary(p);
    while (scan_symbol(p->context, "x") || scan_symbol(p->context, "\xE2\x8A\x97")) {
        const char *start = scan_space(p->context);
        const Term *right = parse_primary(p);
        const char *end = point_at(p, start);
        left = kron(p->terms, left, right);
        point_at(p, end);
    }
    return left;
}

static const Term *parse_product(Parser *p) {
    TermList factors = {0};
    const char *star = NULL;
    do {
        const Term *factor = parse_kron(p);
        const char *end = point_at(p, star);
        if (star) check_factors_match(p->terms, factors.items[factors.count - 1], factor);
        point_at(p, end);
        PUSH(p->context, factors, factor);
        star = scan_space(p->context);
    } while (scan_symbol(p->context, "*"));
    return product(p->terms, factors.items, factors.count);
}

static bool parse_definition(Parser *p) {
    Word name = scan_word(p->context);
    bool is_definition = name.length && scan_symbol(p->context, "=");
    const char *end = point_at(p, name.start);
    if (!is_definition) return false;
    if (defined_term(p, name) || kind_named(name) != TERM_KIND_COUNT)
        context_fail(p->context, WHORL_INVALID, "this name is already taken");
    point_at(p, end);
    NamedTerm definition = {.name = name, .term = parse_product(p)};
    expect_symbol(p->context, ";");
    void **place = map_place(p->context, &p->definitions, name_hash(name));
    definition.same_hash = *place;
    *place = COPY(p->context, NamedTerm, &definition, 1);
    return true;
}

const Term *formula_parse(Terms *t, const char *text) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    Context *c = t->context;
    if (strnlen(text, MAX_FORMULA_BYTES + 1) > MAX_FORMULA_BYTES)
        context_fail(c, WHORL_TOO_LARGE, "the formula's text is longer than %d MiB", MAX_FORMULA_BYTES >> 20);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) text += strlen(byte_order_mark);
    c->text = c->cursor = text;
    Parser parser = {.terms = t, .context = c};
    while (parse_definition(&parser)) continue;
    const Term *term = parse_product(&parser);
    scan_symbol(c, ";");
    if (*scan_space(c)) fail_expecting(c, "'*', 'x' or the end of the formula");
    c->text = c->cursor = NULL;
    if (!is_finished(term) && term->depth > MAX_TERM_DEPTH / 2) /* rules need the other half */
        context_fail(c, WHORL_TOO_LARGE, "the formula is nested more than %d deep", MAX_TERM_DEPTH / 2);
    return term;
}
