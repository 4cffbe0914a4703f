#include "rules/stream/sweep.h"

/* Entry (c, k) is w(order, powers[c]·(start + step·k)). */
static const Term *factors(Terms *t, const Sweep *sweep, int64_t group, int64_t count, int64_t start, int64_t step) {
    const Term *rows[MAX_SWEEP_POWERS], *spaced = kron(t, identity(t, count), window(t, 1, step, 0));
    for (int64_t c = 0; c < group; c++) {
        int64_t order = sweep->powers[c] * sweep->order, length = count * step;
        rows[c] = order ? table(t, PRODUCT(t, spaced, window(t, length, start + length, start),
                                           ATOM(t, TERM_RAMP, start + length, order)))
                        : identity(t, count);
    }
    return direct_sum(t, rows, group);
}

/* The groups from first on, as high·low. */
static const Term *run_of(Terms *t, const Sweep *sweep, int64_t first, int64_t high, int64_t low,
                          const Setting *setting) {
    const Term *body = sweep->body, *twiddles = NULL;
    int64_t count = high * low, group = sweep->twiddles_result ? body->rows : body->columns;
    if (!sweep->order)
        twiddles = identity(t, group * count);
    else if (high == 1)
        twiddles = factors(t, sweep, group, low, sweep->start + first, 1);
    else
        twiddles =
            PRODUCT(t, exchanged(t, high, group, low), kron(t, identity(t, high), factors(t, sweep, group, low, 0, 1)),
                    exchanged(t, group, high, low),
                    kron(t, factors(t, sweep, group, high, sweep->start + first, low), identity(t, low)));
    const Term *pass = kron(t, kernel(t, body), lanes(t, count, copies_in_a_vector(body, setting)));
    pass = sweep->twiddles_result ? PRODUCT(t, twiddles, pass) : PRODUCT(t, pass, twiddles);
    int64_t read = body->columns / (sweep->reads_twice ? 2 : 1);
    return PRODUCT(t, stride_permutation(t, pass->rows, count), pass, ATOM(t, TERM_CYCLE, pass->columns, read * count),
                   stride_permutation(t, read * count, read));
}

const Term *sweeps(Terms *t, const Sweep *list, int count, const Setting *setting) {
    enum { LONGEST_FINE_TABLE = 2048 }; /* it stays in the near caches */
    TermList parts = {0};
    for (const Sweep *sweep = list; sweep < list + count; sweep++) {
        int64_t low = sweep->order ? 2 * (int64_t)setting->vec : max64(sweep->count, 1);
        while (low < LONGEST_FINE_TABLE && low * low < sweep->count) low *= 2;
        int64_t high = sweep->count / low, rest = sweep->count % low;
        if (high) PUSH(t->context, parts, run_of(t, sweep, 0, high, low, setting));
        if (rest) PUSH(t->context, parts, run_of(t, sweep, high * low, 1, rest, setting));
    }
    return direct_sum(t, parts.items, parts.count);
}
