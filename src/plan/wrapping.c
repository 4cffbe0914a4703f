#include "plan/wrapping.h"

#include "rules/setting.h"

#include <math.h>

/* In fast memories. Up to here a map takes a few milliseconds. */
enum { LONGEST_MAPPED = 4 };

static bool is_long(const Term *transform, const Target *target) {
    return !term_is(transform, IS_MOVE) &&
           data_bytes(transform, target) > LONGEST_MAPPED * fast_memory_bytes(&target->machine);
}

/* A move of whole blocks is a digit of its own, which the trips of a complex power of two keep. */
static bool keeps_blocks(const Term *transform, int64_t block) {
    enum { MOST_BLOCKS = 1024 };
    return term_is(transform, IS_LINEAR) && is_power_of_two(transform->rows) && transform->rows == transform->columns &&
           transform->rows / block <= MOST_BLOCKS;
}

static const Term *copy(Terms *t, const Target *target, int64_t n, bool is_real) {
    return kron(t, kernel(t, is_real ? ATOM(t, TERM_REAL, 1) : identity(t, 1)),
                lanes(t, n, vector_elements(target) * (is_real ? 2 : 1)));
}

static const Term *window_of_blocks(Terms *t, int64_t rows, int64_t columns) {
    int64_t block = gcd(rows, columns);
    return kron(t, window(t, rows / block, columns / block, 0), identity(t, block));
}

const Term *padded(Terms *t, const Target *target, const Term *transform, int64_t given) {
    int64_t n = transform->columns;
    if (given == n || !is_long(transform, target)) return PRODUCT(t, transform, window(t, n, given, 0));
    if (keeps_blocks(transform, gcd(n, given))) return PRODUCT(t, transform, window_of_blocks(t, n, given));
    return PRODUCT(t, transform, boundary(t, TERM_BUFFER, n), window(t, n, given, 0),
                   copy(t, target, given, term_is(transform, TAKES_REAL)));
}

const Term *cut(Terms *t, const Target *target, const Term *transform, int64_t kept) {
    int64_t n = transform->rows;
    if (kept == n || !is_long(transform, target)) return PRODUCT(t, window(t, kept, n, 0), transform);
    return PRODUCT(t, copy(t, target, kept, term_is(transform, GIVES_REAL)), window(t, kept, n, 0),
                   boundary(t, TERM_BUFFER, n), transform);
}

/* y[i] = x[(i + start) mod n] */
static const Term *rotation(Terms *t, const Target *target, const Term *transform, int64_t n, int64_t start,
                            bool is_real) {
    bool is_long_one = is_long(transform, target);
    if (n > 1 && is_power_of_two(n) && (!is_long_one || keeps_blocks(transform, n / 2)))
        return kron(t, reversal(t, 2), identity(t, n / 2));
    if (!is_long_one || start % n == 0) return ATOM(t, TERM_ROTATION, n, start);
    const Term *upper = PRODUCT(t, copy(t, target, n - start, is_real), window(t, n - start, n, start));
    const Term *lower = PRODUCT(t, copy(t, target, start, is_real), window(t, start, n, 0));
    return PRODUCT(t, DIRECT_SUM(t, upper, lower), ATOM(t, TERM_CYCLE, 2 * n, n));
}

/* A step that is no move needs the data to itself. */
static const Term *apart_from(Terms *t, const Term *step, TermKind tag) {
    return term_is(step, IS_MOVE) ? identity(t, step->rows) : boundary(t, tag, step->rows);
}

const Term *shifted(Terms *t, const Target *target, const Term *transform, bool before, bool after) {
    int64_t rows = transform->rows, columns = transform->columns;
    const Term *first = before ? rotation(t, target, transform, columns, columns / 2, term_is(transform, TAKES_REAL))
                               : identity(t, columns);
    const Term *last = after ? rotation(t, target, transform, rows, rows - rows / 2, term_is(transform, GIVES_REAL))
                             : identity(t, rows);
    return PRODUCT(t, last, apart_from(t, last, TERM_BUFFER), transform, apart_from(t, first, TERM_BUFFER), first);
}

const Term *with_conjugate_spectrum(Terms *t, const Target *target, const Term *real_dft) {
    bool analyses = term_is(real_dft, TAKES_REAL);
    int64_t n = analyses ? real_dft->rows : real_dft->columns;
    const Term *conjugation = kron(t, kernel(t, conjugated(t, 1)), lanes(t, n, vector_elements(target)));
    return analyses ? PRODUCT(t, conjugation, boundary(t, TERM_IN_PLACE, n), real_dft)
                    : PRODUCT(t, real_dft, boundary(t, TERM_BUFFER, n), conjugation);
}

/* As kernels, the ends leave the rest as it lies. */
static const Term *ends_scaled(Terms *t, int64_t n, bool first, bool last, long double factor, bool as_kernels) {
    const Term *end = scaling(t, number_decimal(factor, 0), 1), *parts[3];
    if (as_kernels) end = kernel(t, end);
    int count = 0;
    if (first) parts[count++] = end;
    if (n > first + last) parts[count++] = identity(t, n - first - last);
    if (last) parts[count++] = end;
    return direct_sum(t, parts, count);
}

const Term *orthogonalised(Terms *t, const Target *target, const Term *transform) {
    TermKind kind = transform->kind;
    bool as_kernels = is_long(transform, target);
    const Term *before = ends_scaled(t, transform->columns, kind == TERM_DCT1 || kind == TERM_DCT3,
                                     kind == TERM_DCT1 || kind == TERM_DST3, sqrtl(2), as_kernels);
    const Term *after = ends_scaled(t, transform->rows, kind == TERM_DCT1 || kind == TERM_DCT2,
                                    kind == TERM_DCT1 || kind == TERM_DST2, sqrtl(0.5L), as_kernels);
    return PRODUCT(t, after, apart_from(t, after, TERM_IN_PLACE), transform, apart_from(t, before, TERM_IN_PLACE),
                   before);
}
