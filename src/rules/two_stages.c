#include "rules/two_stages.h"

/* The low factor of n for split twiddles: near √n, and nearly whole vectors. n if there is none. */
static int64_t split_point(int64_t n, int width) {
    enum { WASTE_ALLOWED = 12 }; /* one lane in this many */
    for (int64_t low = width; low <= n / 2 && low <= 1 << 20; low++) {
        bool is_large_enough = 2 * low * low * width >= n;
        if (is_large_enough && n % low == 0 && (round_up(low, width) - low) * WASTE_ALLOWED <= low) return low;
    }
    return n;
}

bool may_split_twiddles(int64_t r, int64_t n, const Setting *setting) {
    bool is_large = 4 * r * n * element_bytes(setting->target) > setting->target->machine.cache[0].bytes;
    return setting->vec > 1 && !setting->in_kernel && is_large && split_point(n, setting->vec) != n;
}

const Term *across(Terms *t, const Term *body, int64_t n, const Setting *setting) {
    return kron(t, body,
                has_lanes_for(body, setting) ? lanes(t, n, copies_in_a_vector(body, setting)) : identity(t, n));
}

const Term *as_kernel(Terms *t, const Term *term, const Setting *setting) {
    return setting->in_kernel ? term : kernel(t, term);
}

/* Rows of whole vectors, at a distance that spreads a column over the cache's sets. */
static const Term *buffer_of_rows(Terms *t, int64_t n, int64_t row, const Setting *setting, unsigned variant) {
    if (setting->in_kernel) return identity(t, n);
    const Machine *machine = &setting->target->machine;
    int64_t pitch = round_up(row, setting->vec), size = element_bytes(setting->target) * (int64_t)setting->lanes;
    if (is_gpu(machine))
        pitch |= 1; /* its threads write a row each, into as many banks */
    else if (crowding_of(machine, n / row * pitch * size) && pitch * size % (2 * machine->line_bytes) == 0)
        pitch += ceiling_division(machine->line_bytes, size);
    return ATOM(t, variant & THROUGH_OUTPUT ? TERM_IN_PLACE : TERM_BUFFER, n, row, pitch);
}

const Term *two_stages(Terms *t, const Term *radix, const Term *rest, int64_t order, const Setting *setting,
                       unsigned variant) {
    int64_t r = variant & TRANSPOSE_LAST ? radix->columns : radix->rows,
            n = variant & TRANSPOSE_LAST ? rest->rows : rest->columns, size = r * n;
    const Term *none = identity(t, size), *before = none, *after = none, *far = none;
    if (variant & TWIDDLES_SPLIT) {
        int64_t low = split_point(n, copies_in_a_vector(radix, setting)), high = n / low;
        before = kron(t, ATOM(t, TERM_TWIDDLE, r * high, high, order / low), identity(t, low));
        after = kron(t, identity(t, high), ATOM(t, TERM_TWIDDLE, low * r, r, order));
    } else {
        const Term *twiddles = ATOM(t, TERM_TWIDDLE, size, variant & TWIDDLES_FAR ? r : n, order);
        *(variant & TWIDDLES_FAR ? &far : &before) = variant & TWIDDLES_COMPACT ? compact(t, twiddles) : twiddles;
    }
    const Term *columns = across(t, rest, r, setting), *buffer = buffer_of_rows(t, size, r, setting, variant),
               *parted = none;
    const Term *joined = identity(t, variant & TRANSPOSE_LAST ? columns->columns : columns->rows);
    if (variant & SWEEP) columns = kron(t, rest, ATOM(t, TERM_LANES, r, setting->vec, r));
    if (variant & LAST_APART) {
        const Term *rows = identity(t, n);
        const Term *last_behind =
            stacked(t, kron(t, rows, window(t, r - 1, r, 0)), kron(t, rows, window(t, 1, r, r - 1)));
        *(variant & TRANSPOSE_LAST ? &joined : &parted) =
            inverse(t, inverse(t, last_behind)); /* a form that scatters */
        *(variant & TRANSPOSE_LAST ? &parted : &joined) = inverse(t, last_behind);
        columns = DIRECT_SUM(t, across(t, rest, r - 1, setting), rest);
        buffer = buffer_of_rows(t, size, size, setting, variant);
    }
    const Term *factors[] = {joined,
                             columns,
                             far,
                             buffer,
                             parted,
                             after,
                             stride_permutation(t, size, variant & TRANSPOSE_LAST ? r : n),
                             before,
                             across(t, r <= MAX_RADIX ? as_kernel(t, radix, setting) : radix, n, setting)};
    const Term *ordered[LENGTH(factors)];
    for (int i = 0; i < LENGTH(factors); i++)
        ordered[i] = factors[variant & TRANSPOSE_LAST ? LENGTH(factors) - 1 - i : i];
    return product(t, ordered, LENGTH(ordered));
}
