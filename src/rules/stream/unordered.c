/* The stream tag on a DFT whose spectrum stays transposed, which saves a trip. */
#include "rules/stream/stream.h"

/* Beyond the last cache, and at other lengths, its long rows cost more than the trip that it saves. */
int64_t rows_for_one_trip(int64_t n, const Target *target) {
    enum { MOST_ROWS = 512, ROWS_IN_FAST_MEMORY = 64, LONGEST_IN_FAST_MEMORIES = 16 };
    int64_t fast = fast_memory_bytes(&target->machine), bytes = n * element_bytes(target);
    if (bytes <= fast || bytes > LONGEST_IN_FAST_MEMORIES * fast || !is_power_of_two(n)) return 1;
    return min64(min64(next_power_of_two(ROWS_IN_FAST_MEMORY * bytes / fast), MOST_ROWS), n / MOST_ROWS);
}

/* The choice is the rows, and the variant says that they are the input's. */
static void if_transposed(const Term *term, const Setting *setting, Choices *choices) {
    if (term->kind != TERM_PRODUCT || term->count != 2) return;
    for (unsigned takes = 0; takes < 2; takes++) {
        const Term *order = term->child[takes], *dft = term->child[!takes];
        if (order->kind != TERM_STRIDE || !is_dft(dft)) continue;
        int64_t rows = takes ? dft->rows / order->param[1] : order->param[1];
        if (rows <= 2 * (dft->rows / rows)) offer(choices, rows, takes);
    }
}

/* L(ab, a) · DFT(ab) = (I(a) ⊗ DFT(b)) · T(ab, b) · (DFT(a) ⊗ I(b)), and its transpose */
static const Term *expand(Terms *t, const Term *term, const Setting *setting, Choice choice) {
    const Term *dft = term->child[!choice.variant];
    int64_t n = dft->rows, a = choice.value, b = n / a;
    TwiddledColumns c = twiddled_columns(t, dft, a, setting);
    const Term *rows = kron(t, identity(t, a), resized(t, dft, b)), *between = boundary(t, TERM_IN_PLACE, n);
    if (choice.variant) return PRODUCT(t, c.columns, fetched(t, n), c.twiddles, between, rows);
    return PRODUCT(t, rows, between, delivered(t, n, setting), c.twiddles, c.columns, fetched(t, n));
}

const Rule stream_unordered = {"stream-unordered", SUBJECT_ANY, if_transposed, expand};
