#include "formula/evaluate.h"

#include "base/integers.h"
#include "formula/definition.h"
#include "formula/diagonal.h"
#include "formula/filters.h"
#include "formula/operands.h"
#include "formula/selection.h"

#include <string.h>

/* Element i of vector (o, k) is at[o·pitch + i·inner + k]. Working on all vectors at once visits each term once. */
typedef struct {
    Complex *at;
    int64_t pitch;
} Vectors;

typedef struct {
    Context *context;
    int64_t outer, inner;
    const Complex *second; /* NULL for the sample */
} Sweep;

static void apply(Sweep s, const Term *term, Vectors x, Vectors y);

static Complex *row(Sweep s, Vectors v, int64_t o, int64_t i) { return v.at + o * v.pitch + i * s.inner; }

static Vectors new_vectors(Sweep s, int64_t length) {
    int64_t pitch = checked_product(s.context, length, s.inner);
    return (Vectors){NEW(s.context, Complex, checked_product(s.context, s.outer, pitch)), pitch};
}

static void apply_selection(Sweep s, const Term *term, Vectors x, Vectors y) {
    const int64_t *sources = selection_sources(s.context, term);
    for (int64_t o = 0; o < s.outer; o++)
        for (int64_t i = 0; i < term->rows; i++)
            for (int64_t k = 0; k < s.inner; k++)
                row(s, y, o, i)[k] = sources[i] == NO_SOURCE ? (Complex){0, 0} : row(s, x, o, sources[i])[k];
}

static const Complex *second_of(Sweep s, const Term *term) {
    if (s.second) return s.second;
    Complex *sample = NEW(s.context, Complex, term->second.length);
    for (int64_t i = 0; i < term->second.length; i++) sample[i] = sample_entry(0, i);
    return sample;
}

/* The result of the term's first child on the second array. */
static const Complex *prepared(Sweep s, const Term *term) {
    return evaluate(s.context, term->child[0], second_of(s, term), 1);
}

static void apply_diagonal(Sweep s, const Term *term, Vectors x, Vectors y) {
    Diagonal entries = term->kind == TERM_SECOND ? (Diagonal){term, .entries = prepared(s, term)}
                                                 : diagonal_open(s.context, term, NULL);
    for (int64_t i = 0; i < term->rows; i++) {
        Complex factor = diagonal_at(&entries, i);
        for (int64_t o = 0; o < s.outer; o++)
            for (int64_t k = 0; k < s.inner; k++) row(s, y, o, i)[k] = complex_product(factor, row(s, x, o, i)[k]);
    }
}

static long double squared_magnitude(Complex z) { return z.re * z.re + z.im * z.im; }

static void apply_regrouping(Sweep s, const Term *term, Vectors x, Vectors y) {
    for (int64_t o = 0; o < s.outer; o++) {
        for (int64_t i = 0; i < term->rows; i++) {
            for (int64_t k = 0; k < s.inner; k++) {
                Complex *to = row(s, y, o, i) + k;
                if (term->kind == TERM_PACK)
                    *to = (Complex){row(s, x, o, 2 * i)[k].re, row(s, x, o, 2 * i + 1)[k].re};
                else if (term->kind == TERM_POWER)
                    *to = (Complex){squared_magnitude(row(s, x, o, i)[k]), 0};
                else if (term->kind == TERM_REAL)
                    *to = (Complex){row(s, x, o, i)[k].re, 0};
                else
                    *to = (Complex){i % 2 ? row(s, x, o, i / 2)[k].im : row(s, x, o, i / 2)[k].re, 0};
            }
        }
    }
}

static void apply_dense(Sweep s, const Term *term, Vectors x, Vectors y) {
    Complex *entries = NEW(s.context, Complex, term->columns);
    const Definition *definition = is_transform(term) ? definition_of(s.context, term) : NULL;
    bool takes_real = term_is(term, TAKES_REAL), gives_real = term_is(term, GIVES_REAL);
    for (int64_t i = 0; i < term->rows; i++) {
        if (definition)
            definition_row(definition, i, entries);
        else
            for (int64_t j = 0; j < term->columns; j++) entries[j] = term->numbers[i * term->columns + j].value;
        for (int64_t o = 0; o < s.outer; o++) {
            for (int64_t k = 0; k < s.inner; k++) {
                Complex sum = {0, 0};
                for (int64_t j = 0; j < term->columns; j++) {
                    Complex value = row(s, x, o, j)[k];
                    sum = complex_sum(sum, complex_product(entries[j], (Complex){value.re, takes_real ? 0 : value.im}));
                }
                row(s, y, o, i)[k] = (Complex){sum.re, gives_real ? 0 : sum.im};
            }
        }
    }
}

static void apply_matrix_product(Sweep s, const Term *term, Vectors x, Vectors y) {
    const Complex *b = second_of(s, term);
    int64_t depth = term->param[1], n = term->param[2];
    for (int64_t v = 0; v < s.outer * s.inner; v++) {
        for (int64_t i = 0; i < term->rows; i++) {
            long double sum = 0;
            for (int64_t j = 0; j < depth; j++)
                sum += row(s, x, v / s.inner, i / n * depth + j)[v % s.inner].re * b[j * n + i % n].re;
            row(s, y, v / s.inner, i)[v % s.inner] = (Complex){sum, 0};
        }
    }
}

static void apply_each(Sweep s, const Term *term, Vectors x, Vectors y) {
    const Term *body = term->child[1];
    s.second = second_of(s, term);
    for (int64_t c = 0; c < term->child[0]->rows; c++, s.second += body->second.length)
        apply(s, body, (Vectors){row(s, x, 0, c * body->columns), x.pitch},
              (Vectors){row(s, y, 0, c * body->rows), y.pitch});
}

static void apply_product(Sweep s, const Term *term, Vectors x, Vectors y) {
    int64_t longest = 0;
    for (int64_t f = 1; f < term->count; f++) longest = max64(longest, term->child[f]->rows);
    Vectors spare[2] = {new_vectors(s, longest), new_vectors(s, term->count > 2 ? longest : 0)};
    for (int64_t f = term->count - 1; f >= 0; f--) {
        Vectors result = f == 0 ? y : (Vectors){spare[(f - 1) % 2].at, term->child[f]->rows * s.inner};
        apply(s, term->child[f], x, result);
        x = result;
    }
}

/* I(count) ⊗ term */
static void apply_repeated(Sweep s, int64_t count, const Term *term, Vectors x, Vectors y) {
    int64_t x_pitch = term->columns * s.inner, y_pitch = term->rows * s.inner;
    if (x.pitch == count * x_pitch && y.pitch == count * y_pitch) {
        apply((Sweep){s.context, s.outer * count, s.inner, s.second}, term, (Vectors){x.at, x_pitch},
              (Vectors){y.at, y_pitch});
        return;
    }
    for (int64_t c = 0; c < count; c++)
        apply(s, term, (Vectors){x.at + c * x_pitch, x.pitch}, (Vectors){y.at + c * y_pitch, y.pitch});
}

static void apply_kronecker(Sweep s, const Term *left, const Term *right, Vectors x, Vectors y) {
    if (!is_repetition(right)) {
        Vectors middle =
            is_repetition(left) ? y : new_vectors(s, checked_product(s.context, left->columns, right->rows));
        apply_repeated(s, left->columns, right, x, middle);
        if (is_repetition(left)) return;
        x = middle;
    }
    apply((Sweep){s.context, s.outer, s.inner * right->rows, s.second}, left, x, y);
}

static void apply_direct_sum(Sweep s, const Term *term, Vectors x, Vectors y) {
    for (int64_t p = 0; p < term->count; p++) {
        apply(s, term->child[p], x, y);
        x.at += term->child[p]->columns * s.inner;
        y.at += term->child[p]->rows * s.inner;
    }
}

static void apply(Sweep s, const Term *term, Vectors x, Vectors y) {
    ArenaMark mark = s.context->arena;
    switch (term->kind) {
    case TERM_PRODUCT: apply_product(s, term, x, y); break;
    case TERM_KRONECKER:
        if (term->child[0]->kind == TERM_EACH)
            apply_each(s, term, x, y);
        else
            apply_kronecker(s, term->child[0], term->child[1], x, y);
        break;
    case TERM_WITH: apply((Sweep){s.context, s.outer, s.inner, prepared(s, term)}, term->child[1], x, y); break;
    case TERM_MATMUL:
    case TERM_GEMM: apply_matrix_product(s, term, x, y); break;
    case TERM_PAST:
    case TERM_AROUND:
    case TERM_FIR:
    case TERM_CONVOLUTION:
    case TERM_BANK: apply(s, in_plain_terms(&(Terms){s.context}, term), x, y); break;
    case TERM_DIRECT_SUM: apply_direct_sum(s, term, x, y); break;
    case TERM_COMPACT:
    case TERM_IMPORT:
    case TERM_KERNEL:
    case TERM_PAR:
    case TERM_DIST:
    case TERM_STREAM:
    case TERM_VEC: apply(s, term->child[0], x, y); break;
    default:
        if (term_is(term, IS_SELECTION))
            apply_selection(s, term, x, y);
        else if (term_is(term, IS_DIAGONAL))
            apply_diagonal(s, term, x, y);
        else if (regroups_parts(term) || term->kind == TERM_POWER)
            apply_regrouping(s, term, x, y);
        else
            apply_dense(s, term, x, y);
    }
    arena_release(s.context, mark);
}

Complex *evaluate(Context *context, const Term *term, const Complex *x, int64_t count) {
    Sweep sweep = {context, 1, count};
    Vectors y = new_vectors(sweep, term->rows);
    apply(sweep, term, (Vectors){(Complex *)x, term->columns * count}, y);
    return y.at;
}
