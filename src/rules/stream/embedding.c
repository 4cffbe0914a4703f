#include "rules/stream/embedding.h"

#include "base/integers.h"

#include <math.h>

enum { FIRST = 1, LAST = 2 };

/* Entry (k, j) is the real part of factor · w(4·length, (2j + j_shift)·(2k + k_shift)). */
typedef struct {
    int64_t length, j_shift, k_shift;
    Complex factor;
    unsigned halved_inputs, halved_outputs; /* the latter in its transpose */
} Wave;

static Wave wave_of(TermKind kind, int64_t n) {
    const Complex one = {1, 0}, cosine = {2, 0}, sine = {0, 2};
    switch (kind) {
    case TERM_IRDFT:
    case TERM_HC2R: return (Wave){n, 0, 0, cosine, n % 2 ? FIRST : FIRST | LAST};
    case TERM_DHT: return (Wave){n, 0, 0, {1, 1}};
    case TERM_DCT1: return (Wave){2 * (n - 1), 0, 0, cosine, FIRST | LAST, FIRST | LAST};
    case TERM_DCT2: return (Wave){2 * n, 1, 0, cosine, 0, FIRST};
    case TERM_DCT3: return (Wave){2 * n, 0, 1, cosine, FIRST};
    case TERM_DCT4: return (Wave){2 * n, 1, 1, cosine};
    case TERM_DST1: return (Wave){2 * (n + 1), 2, 2, sine};
    case TERM_DST2: return (Wave){2 * n, 1, 2, sine, 0, LAST};
    case TERM_DST3: return (Wave){2 * n, 2, 1, sine, LAST};
    case TERM_DST4: return (Wave){2 * n, 1, 1, sine};
    case TERM_MDCT: return (Wave){2 * n, 1 + n, 1, one};
    case TERM_IMDCT: return (Wave){2 * n, 1, 1 + n, one};
    default: return (Wave){n, 0, 0, one};
    }
}

static Weights weights_of(const Wave *wave, int64_t step, int64_t start, unsigned ends, long double at_ends,
                          int64_t end) {
    return (Weights){{1, 0}, 4 * wave->length, step, start, ends & FIRST ? at_ends : 1, ends & LAST ? at_ends : 1, end};
}

/* (2j + a)·(2k + b) = 4jk + 2b·j + a·(2k + b). Half-complex order has the imaginary parts past n/2. */
Embedding embedding_of(const Term *transform, bool is_orthogonal) {
    TermKind kind = transform->kind;
    int64_t n = transform->param[0];
    Wave wave = wave_of(kind, n);
    bool has_roots_of_two = is_orthogonal && kind >= TERM_DCT1;
    Embedding e = {
        .kind = kind == TERM_IDFT || kind == TERM_IRDFT ? TERM_IDFT : TERM_DFT,
        .length = wave.length,
        .before = weights_of(&wave, 2 * wave.k_shift, 0, wave.halved_inputs, has_roots_of_two ? sqrtl(0.5L) : 0.5L,
                             kind == TERM_HC2R ? n / 2 : transform->columns - 1),
        .after = weights_of(&wave, 2 * wave.j_shift, product_modulo(wave.j_shift, wave.k_shift, 4 * wave.length),
                            wave.halved_outputs, has_roots_of_two ? sqrtl(0.5L) : 1,
                            kind == TERM_R2HC ? n / 2 : transform->rows - 1),
        .gives_real = kind >= TERM_IRDFT};
    (weights_are_ones(&e.before, transform->columns) ? &e.after : &e.before)->factor = wave.factor;
    return e;
}

bool weights_are_ones(const Weights *w, int64_t length) {
    return complex_equal(w->factor, (Complex){1, 0}) && !w->step && !w->start && w->at_first == 1 && w->at_end == 1 &&
           w->end == length - 1;
}

/* Entry i is factor · w(order, step·i + start). */
static const Term *turning(Terms *t, Complex factor, int64_t order, int64_t step, int64_t start, int64_t count) {
    Number *entries = NEW(t->context, Number, count);
    for (int64_t i = 0; i < count; i++) {
        Complex entry = complex_product(factor, root_of_unity(order, (product_modulo(step, i, order) + start) % order));
        entries[i] = number_decimal(entry.re, entry.im);
    }
    return diagonal(t, entries, count);
}

/* Entries that no exception parts, in rows of `low`. */
static const Term *even_part(Terms *t, const Weights *w, int64_t first, int64_t high, int64_t low) {
    Complex factor = complex_product(w->factor, first > w->end ? (Complex){0, 1} : (Complex){1, 0});
    factor = complex_product(factor, (Complex){(first == 0 ? w->at_first : 1) * (first == w->end ? w->at_end : 1), 0});
    int64_t start = product_modulo(w->step, first, w->order) + w->start;
    if (!w->step) return kron(t, turning(t, factor, w->order, 0, start, 1), identity(t, high * low));
    const Term *coarse = turning(t, factor, w->order, product_modulo(w->step, low, w->order), start, high);
    return PRODUCT(t, kron(t, coarse, identity(t, low)),
                   kron(t, identity(t, high), turning(t, (Complex){1, 0}, w->order, w->step, 0, low)));
}

const Term *weights_part(Terms *t, const Weights *w, int64_t first, int64_t count) {
    TermList parts = {0};
    for (int64_t at = first, stop = first + count; at < stop; at += parts.items[parts.count - 1]->rows) {
        int64_t run = min64(stop, at == 0 || at == w->end ? at + 1 : at < w->end ? w->end : stop) - at;
        int64_t low = min64(run, next_power_of_two((int64_t)sqrt((double)count)));
        const Term *part = even_part(t, w, at, run / low, low);
        PUSH(t->context, parts, part);
    }
    return direct_sum(t, parts.items, parts.count);
}
