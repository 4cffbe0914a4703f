#include "rules/stream/in_place.h"

#include "rules/stream/stream.h"
#include "rules/stream/sweep.h"

const Term *reversed_in_place(Terms *t, int64_t n, bool negates, const Setting *setting) {
    const Term *one = PRODUCT(t, times(t, negates ? -1 : 1, 0), real_one(t));
    return from_both_ends(
        t, SWEEPS(t, setting, {PRODUCT(t, reversal(t, 2), DIRECT_SUM(t, one, one)), n / 2}, {one, n % 2}));
}

/* L(2ab, 2) = (L(2a, 2) ⊗ I(b)) · (I(a) ⊗ L(2b, 2)), where each panel goes through a buffer and back. */
const Term *parted_in_place(Terms *t, int64_t n, bool backwards, const Setting *setting) {
    enum { RUNS_TO_A_ROW = 8 }; /* so that a panel of columns is about as large as a row */
    int64_t a = divisor_up_to_root(n / 2, n / 2 / RUNS_TO_A_ROW), b = n / 2 / a;
    const Term *one = kernel(t, real_one(t)), *two = kernel(t, ATOM(t, TERM_REAL, 2));
    const Term *plain = kron(t, one, lanes(t, 2 * b, copies_in_a_vector(one, setting))),
               *pairs = kron(t, two, lanes(t, b, copies_in_a_vector(two, setting)));
    const Term *between = boundary(t, TERM_BUFFER, 2 * b), *order = stride_permutation(t, 2 * b, backwards ? b : 2);
    const Term *row = backwards ? PRODUCT(t, plain, between, order, pairs) : PRODUCT(t, pairs, order, between, plain);
    const Term *each = kron(t, identity(t, 2 * a), one);
    const Term *column =
        PRODUCT(t, each, stride_permutation(t, 2 * a, backwards ? a : 2), boundary(t, TERM_BUFFER, 2 * a), each);
    const Term *rows = PRODUCT(t, kron(t, identity(t, a), row), fetched(t, n));
    const Term *columns =
        PRODUCT(t, in_column_panels(t, column, b, panel_width(column, setting), setting), fetched(t, n));
    return PRODUCT(t, backwards ? rows : columns, boundary(t, TERM_IN_PLACE, n), backwards ? columns : rows);
}

const Term *one_after_the_other(Terms *t, int64_t n, const Term *const *steps, int count, bool backwards) {
    const Term *done = identity(t, n);
    for (int i = 0; i < count; i++) {
        const Term *step = steps[backwards ? count - 1 - i : i];
        if (!step) continue;
        int64_t length = done->rows;
        const Term *regrouping =
            length == step->columns ? identity(t, length) : ATOM(t, length == n ? TERM_PACK : TERM_UNPACK, n / 2);
        const Term *between =
            done->kind == TERM_IDENTITY ? identity(t, step->columns) : boundary(t, TERM_IN_PLACE, step->columns);
        done = PRODUCT(t, step, between, regrouping, done);
    }
    return done->rows == n ? done : PRODUCT(t, ATOM(t, TERM_UNPACK, n / 2), done);
}
