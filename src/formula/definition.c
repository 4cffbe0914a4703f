#include "formula/definition.h"

#include "base/integers.h"

#include <stdlib.h>

/* Entry (k, j) is weight · w(order, (j·j_step + j_start)·(k·k_step + k_start)). */
typedef struct {
    int64_t order, j_step, j_start, k_step, k_start;
    Complex weight;
    bool halves_first, halves_last; /* the weight of that input */
} Sum;

struct Definition {
    const Term *transform;
    Sum sum;
    const Complex *roots;
};

int64_t logical_length(TermKind kind, int64_t n) {
    if (kind == TERM_DCT1 || kind == TERM_DST1) return 2 * (kind == TERM_DCT1 ? n - 1 : n + 1);
    if (kind == TERM_MDCT || kind == TERM_IMDCT) return n / 2;
    return kind >= TERM_DCT1 && kind <= TERM_DST4 ? 2 * n : n;
}

/* The real part of 2w is twice a cosine, and that of 2i·w twice a sine. */
static Sum sum_of(TermKind kind, int64_t n) {
    const Complex one = {1, 0}, cosine = {2, 0}, sine = {0, 2};
    switch (kind) {
    case TERM_IDFT: return (Sum){-n, 1, 0, 1, 0, one};
    case TERM_IRDFT: return (Sum){-n, 1, 0, 1, 0, cosine, true, n % 2 == 0};
    case TERM_DHT: return (Sum){n, 1, 0, 1, 0, {1, 1}};
    case TERM_DCT1: return (Sum){2 * (n - 1), 1, 0, 1, 0, cosine, true, true};
    case TERM_DCT2: return (Sum){4 * n, 2, 1, 1, 0, cosine};
    case TERM_DCT3: return (Sum){4 * n, 1, 0, 2, 1, cosine, true};
    case TERM_DCT4: return (Sum){8 * n, 2, 1, 2, 1, cosine};
    case TERM_DST1: return (Sum){2 * (n + 1), 1, 1, 1, 1, sine};
    case TERM_DST2: return (Sum){4 * n, 2, 1, 1, 1, sine};
    case TERM_DST3: return (Sum){4 * n, 1, 1, 2, 1, sine, false, true};
    case TERM_DST4: return (Sum){8 * n, 2, 1, 2, 1, sine};
    case TERM_MDCT: return (Sum){8 * n, 2, 1 + n, 2, 1, one};
    case TERM_IMDCT: return (Sum){8 * n, 2, 1, 2, 1 + n, one};
    default: return (Sum){n, 1, 0, 1, 0, one};
    }
}

const Definition *definition_of(Context *context, const Term *transform) {
    Sum sum = sum_of(transform->kind, transform->param[0]);
    Complex *roots = NEW(context, Complex, llabs(sum.order));
    Roots source = roots_create(context, sum.order, llabs(sum.order));
    for (int64_t i = 0; i < llabs(sum.order); i++) roots[i] = roots_at(&source, i);
    return COPY(context, Definition, (&(Definition){transform, sum, roots}), 1);
}

/* Half-complex data has the real part of frequency i at i, and its imaginary part at n - i. */
static Complex weight_of(const Definition *d, int64_t k, int64_t j) {
    int64_t n = d->transform->columns;
    if (d->transform->kind == TERM_R2HC) return 2 * k <= n ? (Complex){1, 0} : (Complex){0, 1};
    if (d->transform->kind == TERM_HC2R)
        return 2 * j > n ? (Complex){0, 2} : (Complex){j == 0 || 2 * j == n ? 1 : 2, 0};
    bool halved = (j == 0 && d->sum.halves_first) || (j == n - 1 && d->sum.halves_last);
    return halved ? (Complex){d->sum.weight.re / 2, d->sum.weight.im / 2} : d->sum.weight;
}

/* Row k in sequency order is the natural one whose index is k's Gray code, reversed. */
static void walsh_row(const Term *transform, int64_t k, Complex *entries) {
    int64_t n = transform->rows, natural = transform->kind == TERM_WHT ? k : 0;
    for (int64_t bit = 1; bit < n && transform->kind == TERM_SWHT; bit *= 2)
        natural = 2 * natural + ((k ^ k >> 1) & bit ? 1 : 0);
    for (int64_t j = 0; j < n; j++) entries[j] = (Complex){__builtin_parityll((uint64_t)(natural & j)) ? -1 : 1, 0};
}

void definition_row(const Definition *definition, int64_t k, Complex *entries) {
    if (is_walsh(definition->transform)) {
        walsh_row(definition->transform, k, entries);
        return;
    }
    const Sum *sum = &definition->sum;
    int64_t order = llabs(sum->order), frequency = k * sum->k_step + sum->k_start;
    int64_t phase = product_modulo(sum->j_start, frequency, order),
            step = product_modulo(sum->j_step, frequency, order);
    for (int64_t j = 0; j < definition->transform->columns; j++, phase += phase + step < order ? step : step - order)
        entries[j] = complex_product(weight_of(definition, k, j), definition->roots[phase]);
}
