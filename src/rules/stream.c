/* The stream tag on I ⊗ A and A ⊗ I, for any A. */
#include "rules/stream.h"

int64_t divisor_within(int64_t n, int64_t most, int vec) {
    int64_t best = 1;
    for (int64_t w = 2; w <= max64(most, 2 * (int64_t)vec); w++)
        if (n % w == 0 && w * (w % vec ? 1 : 3) >= best * (best % vec ? 1 : 3)) best = w;
    return best;
}

int64_t panel_width(const Term *body, const Setting *setting) {
    int64_t column = data_bytes(body, setting->target), element = column / max64(body->rows, body->columns);
    int64_t nu = copies_in_a_vector(body, setting);
    return max64(min64(setting->stream.packet_bytes / element, setting->stream.bytes / 2 / column) / nu, 1) * nu;
}

const Term *in_column_panels(Terms *t, const Term *body, int64_t count, int64_t width, const Setting *setting) {
    int nu = copies_in_a_vector(body, setting);
    return kron(t, body, ATOM(t, TERM_LANES, count, nu, max64(min64(width, count), nu)));
}

static const Term *repeated_body(const Term *term, bool in_front) {
    Repeated repeated = as_repeated(term);
    return repeated.body && repeated.in_front == in_front && repeated.copies->kind == TERM_IDENTITY ? repeated.body
                                                                                                    : NULL;
}

static void if_rows_fit(const Term *term, const Setting *setting, Choices *choices) {
    const Term *row = repeated_body(term, true);
    if (row && !must_stream(row, setting)) offer(choices, 0, 0);
}

/* Each row is a panel. */
static const Term *row_by_row(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    return PRODUCT(t, delivered(t, term->rows, setting), term, fetched(t, term->columns));
}

const Rule stream_rows = {"stream-rows", SUBJECT_ANY, if_rows_fit, row_by_row};

static void panel_widths(const Term *term, const Setting *setting, Choices *choices) {
    const Term *column = repeated_body(term, false);
    if (!column || term->child[1]->rows < copies_in_a_vector(column, setting)) return;
    offer(choices, panel_width(column, setting), 0);
}

static const Term *panel_by_panel(Terms *t, const Term *term, const Setting *setting, Choice width) {
    return PRODUCT(t, delivered(t, term->rows, setting),
                   in_column_panels(t, term->child[0], term->child[1]->rows, width.value, setting),
                   fetched(t, term->columns));
}

const Rule stream_columns = {"stream-columns", SUBJECT_ANY, panel_widths, panel_by_panel};
