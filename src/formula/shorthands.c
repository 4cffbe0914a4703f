/* The words that stand for other terms, or have names among their arguments. */
#include "formula/matrices.h"
#include "formula/operands.h"
#include "formula/parser.h"
#include "formula/shapes.h"
#include "formula/wavelet_filters.h"
#include "formula/wavelets.h"

#include <string.h>

static _Noreturn void fail_on_count(Parser *p, Word name) {
    FAIL_AT(p, name.start, "wrong number of arguments: write %s", shorthand_named(name)->synopsis);
}

/* count if it is none of them. */
static int index_of(Word word, const char *const *names, int count) {
    int i = 0;
    while (i < count && !word_is(word, names[i])) i++;
    return i;
}

static const Term *parse_data(Parser *p, Word name) {
    Word data = scan_word(p->context);
    if (!data.length) fail_expecting(p->context, "the data's name");
    expect_symbol(p->context, ",");
    return supplied(p->terms, data.start, data.length, parse_integer(p), *name.start == 'c');
}

static const Term *parse_axis(Parser *p, Word name) {
    Integers sizes = parse_integers(p);
    if (sizes.count != 2) fail_on_count(p, name);
    return sliding_term(p->terms, sliding_for(p->context, (Mode)index_of(name, mode_names, MODE_COUNT), sizes.items[0],
                                              sizes.items[1]));
}

static Sliding parse_sliding(Parser *p) {
    Word mode = scan_word(p->context);
    if (mode.length && !is_reserved(mode) && !is_defined(p, mode))
        FAIL_AT(p, mode.start, "unknown mode '%.*s'; the modes are full, same, valid and circular", SHOWN(mode));
    point_at(p, mode.start);
    return sliding_of(p->context, parse_product(p));
}

/* A correlation is the convolution with the kernel conjugated and reversed. A circular one starts at lag 0. */
static const Term *parse_convolution(Parser *p, Word name) {
    Terms *t = p->terms;
    const Term *kernel = parse_product(p);
    bool correlates = word_is(name, "CORR");
    LIST(Sliding) axes = {0};
    while (scan_symbol(p->context, ",")) {
        Sliding axis = parse_sliding(p);
        if (correlates && axis.border == BORDER_PERIODIC) axis.start += axis.taps - 1;
        PUSH(p->context, axes, axis);
    }
    const char *end = point_at(p, name.start);
    check_operand(t, "a convolution's kernel", kernel);
    int64_t k = kernel->rows;
    if (correlates)
        kernel = derived(t, PRODUCT(t, reversal(t, k), term_is(kernel, KEEPS_REAL) ? identity(t, k) : conjugated(t, k)),
                         kernel);
    const Term *term = convolution_on(t, kernel, axes.items, axes.count);
    WordShapes shapes = {term, {axes.count}, {axes.count}, {axes.count}};
    for (int i = 0; i < axes.count; i++) {
        shapes.in.sizes[i] = axes.items[i].length;
        shapes.out.sizes[i] = axes.items[i].count;
        shapes.operand.sizes[i] = axes.items[i].taps;
    }
    if (axes.count > 1) PUSH(p->context, t->shapes, shapes);
    point_at(p, end);
    return term;
}

static const Term *parse_filters(Parser *p, bool for_synthesis) {
    Context *c = p->context;
    Word name = scan_word(c);
    if (!name.length || is_reserved(name) || is_defined(p, name) || data_named(p->terms, name.start, name.length)) {
        point_at(p, name.start);
        return parse_product(p);
    }
    name.length += strspn(name.start + name.length, ".0123456789");
    point_at(p, name.start + name.length);
    const Term *filters = wavelet_filters(p->terms, name.start, name.length, for_synthesis);
    if (!filters) FAIL_AT(p, name.start, "unknown wavelet '%.*s'; the named ones are " KNOWN_WAVELETS, SHOWN(name));
    return filters;
}

static const Term *parse_wavelet_transform(Parser *p, Word name) {
    enum { WORK_OF_A_LEVEL = 4096 };
    Context *c = p->context;
    WaveletTransform w = {.is_inverse = *name.start == 'I'};
    w.filters = parse_filters(p, w.is_inverse);
    expect_symbol(c, ",");
    Word border = scan_word(c);
    w.border = (Border)index_of(border, border_names, BORDER_COUNT);
    if (w.border == BORDER_COUNT)
        FAIL_AT(p, border.start, "unknown mode '%.*s'; the modes are " KNOWN_BORDERS, SHOWN(border));
    expect_symbol(c, ",");
    Integers given = parse_integers(p);
    if (given.count < 2) fail_on_count(p, name);
    w.levels = given.items[0];
    w.lengths = given.items + 1;
    w.rank = given.count - 1;
    const char *end = point_at(p, name.start);
    const Term *term = wavelet_transform(p->terms, w);
    if (w.rank == 2) {
        struct WordShape image = {2, {w.lengths[0], w.lengths[1]}},
                         bands = {1, {w.is_inverse ? term->columns : term->rows}};
        PUSH(c, p->terms->shapes, (WordShapes){term, w.is_inverse ? bands : image, w.is_inverse ? image : bands});
    }
    parser_charge(p, WORK_OF_A_LEVEL * w.levels);
    point_at(p, end);
    return term;
}

static const Term *parse_matrix_product(Parser *p, Word name) {
    static const char *const storages[STORAGE_COUNT] = {"rows", "columns", "blocks"};
    Context *c = p->context;
    Integers sizes = {0};
    int storage = STORAGE_COUNT;
    do {
        Word word = scan_word(c);
        if (!names_integer(p, word) && (storage = index_of(word, storages, STORAGE_COUNT)) < STORAGE_COUNT) break;
        point_at(p, word.start);
        int64_t size = parse_integer(p);
        PUSH(c, sizes, size);
    } while (scan_symbol(c, ","));
    if (sizes.count < 1 || sizes.count > 3 || (storage == STORAGE_BLOCKS && !scan_symbol(c, ",")))
        fail_on_count(p, name);
    int64_t levels = storage == STORAGE_BLOCKS ? parse_integer(p) : 0;
    const Term *product =
        ATOM(p->terms, TERM_MATMUL, sizes.items[0], sizes.items[sizes.count > 1], sizes.items[sizes.count - 1]);
    int64_t m = product->param[0], k = product->param[1], n = product->param[2];
    if (storage != STORAGE_COUNT) product = stored_as(p->terms, product, (Storage)storage, levels);
    PUSH(c, p->terms->shapes,
         storage == STORAGE_COLUMNS ? (WordShapes){product, {2, {k, m}}, {2, {n, m}}, {2, {n, k}}}
                                    : (WordShapes){product, {2, {m, k}}, {2, {m, n}}, {2, {k, n}}});
    return product;
}

static const Term *parse_parts(Parser *p, Word name) {
    const Term *real = parse_product(p);
    if (!result_is_real(real, true)) FAIL_AT(p, name.start, "parts(A): A must take reals to reals");
    return on_both_parts_in_shape(p->terms, real);
}

const Shorthand *shorthand_named(Word name) {
    static const Shorthand shorthands[] = {
        {"data", "data(name, n)", parse_data},
        {"cdata", "cdata(name, n)", parse_data},
        {"full", "full(n, k)", parse_axis},
        {"same", "same(n, k)", parse_axis},
        {"valid", "valid(n, k)", parse_axis},
        {"circular", "circular(n, k)", parse_axis},
        {"CONV", "CONV(kernel, full(n, k), ...)", parse_convolution},
        {"CORR", "CORR(kernel, full(n, k), ...)", parse_convolution},
        {"DWT", "DWT(wavelet, mode, levels, n, ...)", parse_wavelet_transform},
        {"IDWT", "IDWT(wavelet, mode, levels, n, ...)", parse_wavelet_transform},
        {"MatMul", "MatMul(m, k, n), and then perhaps columns, or blocks and their levels", parse_matrix_product},
        {"parts", "parts(A)", parse_parts},
    };
    for (int i = 0; i < LENGTH(shorthands); i++)
        if (word_is(name, shorthands[i].name)) return &shorthands[i];
    return NULL;
}
