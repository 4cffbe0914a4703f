/* The stream tag on DFT(n) ⊗ B, with the loops of two passes fused. */
#include "rules/stream/stream.h"

/* The choice is the rows in a slab. */
static void slab_heights(const Term *term, const Setting *setting, Choices *choices) {
    enum { OFFERED = 3, LEAST_ROWS = 4 };
    if (term->kind != TERM_KRONECKER || !is_dft(term->child[0]) || is_repetition(term->child[1]) || setting->in_place)
        return;
    if (term->child[1]->columns < DATA_PER_TABLE) return;
    /* Slabs in the fast memory. Within the last cache a trip is cheap, and large ones do not pay. */
    enum { BEYOND_THE_CACHES = 4, WITHIN_THEM = 16, MOST_ROWS = 16 };
    int64_t n = term->child[0]->rows, most = setting->stream.bytes /
                                             (setting->stream.is_beyond_caches ? BEYOND_THE_CACHES : WITHIN_THEM) /
                                             data_bytes(term->child[1], setting->target);
    for (int64_t a = min64(min64(most, MOST_ROWS), n / 2); a >= LEAST_ROWS && choices->list.count < OFFERED; a--)
        if (n % a == 0) offer(choices, a, 0);
}

/* DFT(ba) ⊗ B = (DFT(b) ⊗ I) · (T(ba, a) ⊗ I) · (I(b) ⊗ (DFT(a) ⊗ B)) · (L(ba, b) ⊗ I). The trip over the rows takes
 * a factor of the columns along, and leaves them short enough for wide panels. */
static const Term *in_slabs(Terms *t, const Term *term, const Setting *setting, Choice height) {
    const Term *dft = term->child[0], *row = term->child[1];
    int64_t a = height.value, b = dft->rows / a, n = term->rows;
    const Term *columns = resized(t, dft, b);
    return PRODUCT(t, in_column_panels(t, columns, a * row->rows, panel_width(columns, setting), setting),
                   fetched(t, n), boundary(t, TERM_IN_PLACE, n), sent(t, n, setting),
                   kron(t, twiddles(t, dft, a), identity(t, row->rows)),
                   kron(t, identity(t, b), kron(t, resized(t, dft, a), row)), fetched(t, term->columns),
                   exchanged(t, a, b, row->columns));
}

const Rule stream_slabs = {"stream-slabs", SUBJECT_ANY, slab_heights, in_slabs};
