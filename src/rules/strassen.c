/* Matrix products by the bilinear form that a convolution has too: W · (V·b ⊙ U·a). With quarters for numbers, the
 * seven products are matrix products again, down to the BLAS. */
#include "formula/matrices.h"
#include "formula/operands.h"
#include "rules/rule.h"
#include "rules/two_stages.h"

enum { WINOGRAD = 1, CONVERTS_FIRST = 2, SPARES_MEMORY = 4, PRODUCTS = 7 };

/* By rows, on the quarters in row-major order. Winograd's sums share their parts, which leaves 15 additions of 18. */
static const struct {
    const char *u, *v, *w;
} forms[] = {
    {"+..+ ..++ +... ...+ ++.. -.+. .+.-", "+..+ +... .+.- -.+. ...+ ++.. ..++", "+..+-.+ ..+.+.. .+.+... +-+..+."},
    {"+... .+.. ++-- ...+ ..++ -.++ +.-.", "+... ..+. ...+ +--+ -+.. +-.+ .-.+", "++..... +.+.++. +..-.++ +...+++"},
};

static const Term *signs(Terms *t, const char *text, int64_t rows, int64_t columns) {
    Number entries[PRODUCTS * 4];
    for (int64_t i = 0; i < rows * columns; i++) {
        char sign = text[i + i / columns];
        entries[i] = number_decimal((sign == '+') - (sign == '-'), 0);
    }
    return kernel(t, PRODUCT(t, matrix(t, entries, rows, columns), ATOM(t, TERM_REAL, columns)));
}

typedef struct {
    Terms *terms;
    const Setting *setting;
    unsigned variant;
    int sparing_steps; /* the outermost ones, which make one product's sums at a time */
} Builder;

/* Seven blocks that a kernel reaches at once must not fall into the same cache sets. */
static const Term *seven_blocks(Builder b, int64_t size) {
    const Machine *machine = &b.setting->target->machine;
    int64_t line = machine->line_bytes / b.setting->target->real_bytes;
    return ATOM(b.terms, TERM_BUFFER, PRODUCTS * size, size, round_up(size, line) + (PRODUCTS + 2) * line);
}

static const Term *quarters(Builder b, int64_t rows, int64_t columns) {
    return to_blocks(b.terms, rows, columns, !(b.variant & CONVERTS_FIRST));
}

static const Term *seven_sums(Builder b, const char *form, int64_t rows, int64_t columns) {
    int64_t size = rows * columns / 4;
    return PRODUCT(b.terms, seven_blocks(b, size), across(b.terms, signs(b.terms, form, PRODUCTS, 4), size, b.setting),
                   quarters(b, rows, columns));
}

static const Term *one_sum(Builder b, const char *form, int row, int64_t rows, int64_t columns) {
    int64_t size = rows * columns / 4;
    return PRODUCT(b.terms, boundary(b.terms, TERM_BUFFER, size),
                   across(b.terms, signs(b.terms, form + row * (4 + 1), 1, 4), size, b.setting),
                   quarters(b, rows, columns));
}

/* Each product's sums are made just before it, which takes a seventh of their memory and reads the quarters again. */
static const Term *one_at_a_time(Builder b, const Term *half, int64_t m, int64_t k, int64_t n) {
    Terms *t = b.terms;
    unsigned form = b.variant & WINOGRAD;
    const Term *products[PRODUCTS];
    for (int i = 0; i < PRODUCTS; i++)
        products[i] =
            PRODUCT(t, with_second(t, one_sum(b, forms[form].v, i, k, n), half), one_sum(b, forms[form].u, i, m, k));
    return PRODUCT(t, direct_sum(t, products, PRODUCTS), ATOM(t, TERM_CYCLE, PRODUCTS * m * k, m * k));
}

static const Term *steps(Builder b, int64_t m, int64_t k, int64_t n, int64_t depth) {
    Terms *t = b.terms;
    if (depth == 0) return ATOM(t, TERM_GEMM, m, k, n);
    unsigned form = b.variant & WINOGRAD;
    bool spares_memory = b.sparing_steps-- > 0;
    const Term *half = steps(b, m / 2, k / 2, n / 2, depth - 1);
    const Term *products =
        spares_memory
            ? one_at_a_time(b, half, m, k, n)
            : PRODUCT(t,
                      with_second(t, seven_sums(b, forms[form].v, k, n), kron(t, ATOM(t, TERM_EACH, PRODUCTS), half)),
                      seven_sums(b, forms[form].u, m, k));
    return PRODUCT(t, transposed(t, quarters(b, m, n)),
                   across(t, signs(t, forms[form].w, 4, PRODUCTS), m * n / 4, b.setting), seven_blocks(b, m * n / 4),
                   products);
}

/* Between a matrix and a buffer that has it with zeros up to whole blocks, or in block order, or both. */
static const Term *converted(Builder b, int64_t rows, int64_t columns, int64_t depth, bool is_result) {
    Terms *t = b.terms;
    int64_t tall = round_up(rows, 1 << depth), wide = round_up(columns, 1 << depth);
    const Term *one = kernel(t, ATOM(t, TERM_REAL, 1)), *all = identity(t, rows * columns);
    const Term *moves[] = {kron(t, window(t, tall, rows, 0), window(t, wide, columns, 0)),
                           to_blocks(t, tall, wide, b.variant & CONVERTS_FIRST ? (int)depth : 0)};
    for (int i = 0; i < LENGTH(moves); i++) {
        if (moves[i]->kind == TERM_IDENTITY) continue;
        const Term *copy = across(t, one, moves[i]->columns, b.setting),
                   *buffer = boundary(t, TERM_BUFFER, moves[i]->rows);
        all = is_result ? PRODUCT(t, all, copy, transposed(t, moves[i]), buffer)
                        : PRODUCT(t, buffer, moves[i], copy, all);
    }
    return all;
}

/* The choice is the depth, and so the size of a block. */
static void depths(const Term *term, const Setting *setting, Choices *choices) {
    enum { DEEPEST = 6, SMALLEST_BLOCK = 64 }; /* each step costs about a bit of accuracy, or two */
    if (term->kind != TERM_MATMUL) return;
    int64_t least = min64(term->param[0], min64(term->param[1], term->param[2]));
    for (int depth = 1; depth <= DEEPEST && least >> depth >= (setting->exhaustive && depth < 3 ? 1 : SMALLEST_BLOCK);
         depth++)
        for (unsigned variant = 0; variant <= (setting->exhaustive ? WINOGRAD | CONVERTS_FIRST | SPARES_MEMORY : 0);
             variant++)
            offer(choices, depth, variant);
}

/* Fresh pages for large sums cost more than reading the quarters again. Each such step has seven times the terms. */
static int sparing_steps(const Term *product, const Setting *setting, unsigned variant) {
    enum { MOST_BYTES_OF_SUMS = 256 << 20, MOST_STEPS = 2 };
    double bytes = (double)(product->columns + product->second.length) * setting->target->real_bytes * PRODUCTS / 4;
    int count = 0;
    while (count < MOST_STEPS && bytes > (double)MOST_BYTES_OF_SUMS * (1 << 2 * count)) count++;
    return count ? count : (variant & SPARES_MEMORY) != 0;
}

static const Term *in_steps(Terms *t, const Term *term, const Setting *setting, Choice choice) {
    Builder b = {t, setting, choice.variant, sparing_steps(term, setting, choice.variant)};
    int64_t m = term->param[0], k = term->param[1], n = term->param[2], depth = choice.value, block = 1 << depth;
    const Term *padded = steps(b, round_up(m, block), round_up(k, block), round_up(n, block), depth),
               *second = converted(b, k, n, depth, false);
    return PRODUCT(t, converted(b, m, n, depth, true),
                   second->kind == TERM_IDENTITY ? padded : with_second(t, second, padded),
                   converted(b, m, k, depth, false));
}

const Rule strassen = {"strassen", SUBJECT_ANY, depths, in_steps};

static void if_matrix_product(const Term *term, const Setting *setting, Choices *choices) {
    if (term->kind == TERM_MATMUL) offer(choices, 0, 0);
}

const Rule one_blas_call = {"blas", SUBJECT_ANY, if_matrix_product, in_steps};
