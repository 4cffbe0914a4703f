/*   text    = { name [ "(" parameters ")" ] "=" ( product | integer ) ";" } product
 *   product = kron { "*" kron }
 *   kron    = primary { ("x" | "⊗") primary }
 *   primary = "(" product ")" | name | name "(" arguments ")"      */
#include "base/integers.h"
#include "formula/atoms.h"
#include "formula/operands.h"
#include "formula/parser.h"
#include "formula/syntax.h"

#include <math.h>
#include <string.h>

/* TERM_KIND_COUNT if no term has that name. */
static TermKind kind_named(Word name) {
    if (word_is(name, "pad") || word_is(name, "trunc")) return TERM_WINDOW;
    if (word_is(name, "product")) return TERM_PRODUCT;
    if (word_is(name, "kron")) return TERM_KRONECKER;
    TermKind kind = 0;
    while (kind < TERM_KIND_COUNT && !word_is(name, spelling_of(kind)->name)) kind++;
    return kind;
}

bool is_reserved(Word name) {
    return kind_named(name) != TERM_KIND_COUNT || word_is(name, "if") || word_is(name, "transpose") ||
           shorthand_named(name);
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
    if (kind <= TERM_SWHT) return transform_on_axes(p->terms, kind, given.items, given.count);
    if (given.count < spelling->required || given.count > spelling->total)
        context_fail(p->context, WHORL_INVALID, "wrong number of arguments: write %s", spelling->synopsis);
    int64_t param[MAX_PARAMETERS] = {0};
    for (int i = 0; i < spelling->total; i++)
        param[i] = i < given.count ? given.items[i] : default_parameter(kind, param, i);
    return atom(p->terms, kind, param);
}

static const Term *parse_atom(Parser *p, TermKind kind, Word name) {
    enum { DIVISIONS_IN_A_STEP = 16 };
    Integers given = parse_integers(p);
    if (*scan_space(p->context) != ')') fail_expecting(p->context, "',' or ')'");
    const char *end = point_at(p, name.start);
    const Term *term = build_atom(p, kind, given);
    if (kind == TERM_POWERS) parser_charge(p, (int64_t)sqrt((double)term->rows) / DIVISIONS_IN_A_STEP);
    if ((word_is(name, "pad") && term->rows < term->columns) || (word_is(name, "trunc") && term->rows > term->columns))
        context_fail(p->context, WHORL_INVALID,
                     "write the length of the result first: pad(longer, n) or trunc(shorter, n)");
    point_at(p, end);
    return term;
}

/* A list, or one formula for each value of an index. */
static TermList parse_operands(Parser *p, bool may_be_several) {
    TermList operands = {0};
    IndexRange *range = may_be_several && is_range_next(p) ? parse_range(p) : NULL;
    if (range) next_in_range(p, range);
    do {
        const Term *operand = parse_product(p);
        PUSH(p->context, operands, operand);
    } while (range ? next_in_range(p, range) : may_be_several && scan_symbol(p->context, ","));
    return operands;
}

/* What rewriting it costs, for the limit on work. */
static int64_t rewriting_work(const Term *term, bool inverts) {
    enum { WORK_OF_A_TERM = 8, PRODUCTS_IN_A_STEP = 16 };
    if (!has_children(term))
        return WORK_OF_A_TERM +
               term->count * (inverts && term->kind == TERM_MATRIX ? 1 + term->rows / PRODUCTS_IN_A_STEP : 1);
    int64_t work = term->kind == TERM_TABLE || term->kind == TERM_INVERSE ? min64(term->widest, MAX_TERM_LEAVES) : 0;
    for (int64_t i = 0; i < term->count; i++) work += rewriting_work(term->child[i], inverts);
    return work;
}

static const Term *build_operator(Parser *p, const Term *shape, TermList operands) {
    const Term *result = operands.items[0];
    if (shape->kind == TERM_KRONECKER) {
        for (int i = 1; i < operands.count; i++) result = kron(p->terms, result, operands.items[i]);
        return result;
    }
    bool inverts = shape->kind == TERM_INVERSE;
    if (!inverts && shape->kind != TERM_KIND_COUNT) return with_children(p->terms, shape, operands.items);
    bool is_deferred = inverts && term_is(result, IS_SELECTION) && !term_is(result, IS_DIGITWISE);
    if (!is_deferred) parser_charge(p, rewriting_work(result, inverts));
    return (inverts ? inverse_of_any : transposed)(p->terms, result);
}

/* The kind is TERM_KIND_COUNT for a transposition. */
static const Term *parse_operator(Parser *p, TermKind kind, Word name) {
    Context *c = p->context;
    Term shape = {.kind = kind};
    for (int i = 0; i < leading_integers(&shape); i++) {
        shape.param[i] = parse_integer(p);
        expect_symbol(c, ",");
    }
    Word function = kind == TERM_IMPORT ? scan_word(c) : (Word){0};
    if (kind == TERM_IMPORT && !function.length) fail_expecting(c, "the name of a C function");
    if (kind == TERM_IMPORT) expect_symbol(c, ",");
    TermList operands = parse_operands(p, kind >= TERM_PRODUCT && kind < TERM_KIND_COUNT);
    for (int i = 0; i < trailing_integers(&shape); i++) shape.param[i] = scan_symbol(c, ",") ? parse_integer(p) : i > 0;
    if ((kind == TERM_WITH || kind == TERM_AROUND || kind == TERM_BANK) && operands.count != 2)
        FAIL_AT(p, name.start, "wrong number of arguments: write %s", spelling_of(kind)->synopsis);
    shape.count = operands.count;
    const char *end = point_at(p, name.start);
    const Term *term = kind == TERM_IMPORT ? imported(p->terms, function.start, function.length, operands.items[0])
                                           : build_operator(p, &shape, operands);
    point_at(p, end);
    return term;
}

static const Term *parse_arguments(Parser *p, Word name) {
    if (word_is(name, "if")) return parse_choice(p, WANTS_FORMULA).term;
    if (shorthand_named(name)) return shorthand_named(name)->parse(p, name);
    TermKind kind = kind_named(name);
    return (kind < TERM_PERMUTATION ? parse_atom : kind <= TERM_MATRIX ? parse_literal : parse_operator)(p, kind, name);
}

static const Term *parse_primary(Parser *p) {
    Context *c = p->context;
    Word name = scan_word(c);
    if (name.length && is_defined(p, name)) return parse_use(p, name, WANTS_FORMULA).term;
    if (name.length && !is_reserved(name)) {
        if (names_integer(p, name)) return parse_use(p, name, WANTS_FORMULA).term;
        const Data *data = data_named(p->terms, name.start, name.length);
        if (data) return supplied(p->terms, name.start, name.length, data->count, data->is_complex);
        FAIL_AT(p, name.start,
                "unknown name '%.*s': it is no definition, no supplied data, and none of DFT, IDFT, RDFT, IRDFT, R2HC, "
                "HC2R, DHT, DCT1-4, "
                "DST1-4, MDCT, IMDCT, WHT, SWHT, CONV, CORR, FIR, DWT, IDWT and MatMul",
                SHOWN(name));
    }
    if (!scan_symbol(c, "(")) {
        TermKind kind = kind_named(name);
        if (shorthand_named(name))
            context_fail(c, WHORL_INVALID, "expected '(': write %s", shorthand_named(name)->synopsis);
        if (!name.length || kind == TERM_KIND_COUNT) fail_expecting(c, name.length ? "'('" : "a formula");
        context_fail(c, WHORL_INVALID, "expected '(': write %s", spelling_of(kind)->synopsis);
    }
    parser_descend(p);
    const Term *term = name.length ? parse_arguments(p, name) : parse_product(p);
    parser_ascend(p);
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

const Term *parse_product(Parser *p) {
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
    bool is_real = true;
    for (int i = factors.count - 1; i >= 0; is_real = result_is_real(factors.items[i--], is_real))
        if (!is_real && (factors.items[i]->kind == TERM_FIR || factors.items[i]->kind == TERM_CONVOLUTION) &&
            term_is(factors.items[i], TAKES_REAL))
            context_fail(
                p->context, WHORL_INVALID,
                "a filter with real taps gets complex values; write parts(...) around it, or real(n) before it");
    return product(p->terms, factors.items, factors.count);
}

static const Term *parse_to_the_end(Parser *p) {
    Context *c = p->context;
    const char *start = scan_space(c);
    const Term *term = parse_product(p);
    scan_symbol(c, ";");
    if (*scan_space(c)) fail_expecting(c, "'*', 'x' or the end of the formula");
    point_at(p, start);
    /* Rules need the other half. */
    if ((!is_finished(term) || term->has_imports) && term->depth > MAX_TERM_DEPTH / 2)
        context_fail(c, WHORL_TOO_LARGE, "the formula is nested more than %d deep", MAX_TERM_DEPTH / 2);
    return term;
}

const Term *formula_parse_with(Terms *t, const char *text, const char *const *others, int count, const Term **terms) {
    Context *c = t->context;
    if (strnlen(text, MAX_FORMULA_BYTES + 1) > MAX_FORMULA_BYTES)
        context_fail(c, WHORL_TOO_LARGE, "the formula's text is longer than %d MiB", MAX_FORMULA_BYTES >> 20);
    c->text = c->cursor = without_byte_order_mark(text);
    Parser parser = {.terms = t, .context = c, .text = c->text, .source = c->source};
    while (parse_definition(&parser)) continue;
    const Term *term = count && !*scan_space(c) ? NULL : parse_to_the_end(&parser);
    c->source = NULL;
    for (int i = 0; i < count; i++) {
        c->text = c->cursor = others[i];
        terms[i] = parse_to_the_end(&parser);
    }
    c->text = c->cursor = NULL;
    return term;
}

const Term *formula_parse(Terms *t, const char *text) { return formula_parse_with(t, text, NULL, 0, NULL); }
