/* The stream tag on I ⊗ A and A ⊗ I, for any A. */
#include "rules/stream/stream.h"

#include "rules/stream/trips.h"

int64_t divisor_within(int64_t n, int64_t most, int vec) {
    enum { WHOLE_VECTOR_GAIN = 3 }; /* a ragged width must be this many times as wide */
    int64_t best = 1;
    for (int64_t w = 2; w <= max64(most, 2 * (int64_t)vec); w++)
        if (n % w == 0 && w * (w % vec ? 1 : WHOLE_VECTOR_GAIN) >= best * (best % vec ? 1 : WHOLE_VECTOR_GAIN))
            best = w;
    return best;
}

int64_t panel_width(const Term *body, const Setting *setting) {
    int64_t column = data_bytes(body, setting->target), element = column / max64(body->rows, body->columns);
    int64_t nu = copies_in_a_vector(body, setting);
    return max64(min64(setting->stream.packet_bytes / element, panel_room(setting) / column) / nu, 1) * nu;
}

const Term *in_column_panels(Terms *t, const Term *body, int64_t count, int64_t width, const Setting *setting) {
    int nu = copies_in_a_vector(body, setting);
    enum { FEW_PANELS = 8 }; /* are made even, and a narrow rest joins them */
    if (count % width && count < FEW_PANELS * width)
        width = round_up(ceiling_division(count, max64((count + width / 2) / width, 1)), nu);
    return kron(t, body, ATOM(t, TERM_LANES, count, nu, max64(min64(width, count), nu)));
}

TwiddledColumns twiddled_columns(Terms *t, const Term *dft, int64_t a, const Setting *setting) {
    const Term *column = resized(t, dft, a);
    int64_t n = dft->param[0], b = n / a, order = dft->kind == TERM_IDFT || dft->kind == TERM_IRDFT ? -n : n;
    int64_t width = divisor_within(b, panel_width(column, setting), setting->vec), low = width;
    /* The two tables are about as long as each other. */
    for (int64_t wider = 2 * width; wider * wider <= b; wider += width)
        if (b % wider == 0) low = wider;
    /* In several passes, a real column would end with a copy. */
    const Term *columns = is_dft(dft) ? in_column_panels(t, column, b, width, setting)
                                      : kron(t, kernel(t, column), lanes(t, b, copies_in_a_vector(column, setting)));
    return (TwiddledColumns){columns,
                             split_twiddles(t, min64(column->rows, column->columns), (Columns){0, b, b}, low, order)};
}

static const Term *repeated_body(const Term *term, bool in_front) {
    Repeated repeated = as_repeated(term);
    return repeated.body && repeated.in_front == in_front && repeated.copies->kind == TERM_IDENTITY &&
                   (in_front || repeated.body->kind != TERM_BANK) && !term->calls_blas
               ? repeated.body
               : NULL;
}

/* Stores past the caches must be whole and aligned, and malloc aligns to 16 bytes. So where the result is to bypass
 * them, this is body into a buffer, and then a copy in order, 16 bytes at a time. */
static const Term *through_buffer(Terms *t, const Term *body, const Setting *setting) {
    enum { MOST_STORES = 8 };
    int64_t each = MIN_VECTOR_BYTES / (bytes_out(body, setting->target) / body->rows), stores = body->rows / each;
    if (!setting->stream.is_beyond_caches || setting->in_place || !setting->output_is_spare || body->rows % each)
        return body;
    const Term *copy = term_is(body, GIVES_REAL) ? ATOM(t, TERM_REAL, 1) : identity(t, 1);
    int64_t together = divisor_within(stores, MOST_STORES, 1);
    copy = kron(t, identity(t, stores / together),
                kernel(t, kron(t, identity(t, together), kron(t, copy, lanes(t, each, each)))));
    return PRODUCT(t, copy, boundary(t, TERM_BUFFER, body->rows), body);
}

/* The choice is the rows in a panel: enough to fill the lanes, and to end on a whole store. */
static void rows_together(const Term *term, const Setting *setting, Choices *choices) {
    enum { LEAST_PANEL_BYTES = 2048, LATITUDE = 4 }; /* for finding a divisor */
    const Term *row = repeated_body(term, true);
    if (!row || must_stream(row, setting)) return;
    int64_t count = term->child[0]->rows, bytes = bytes_out(row, setting->target);
    int64_t least = bytes < LEAST_PANEL_BYTES ? max64(LEAST_PANEL_BYTES / bytes, copies_in_a_vector(row, setting)) : 1;
    for (int64_t rows = least; rows <= LATITUDE * least && rows < count && rows * bytes <= panel_room(setting);
         rows++) {
        if (count % rows || rows * bytes % MIN_VECTOR_BYTES || (least > 1 && rows % copies_in_a_vector(row, setting)))
            continue;
        offer(choices, rows, 0);
        return;
    }
    offer(choices, 0, 0);
}

static const Term *row_by_row(Terms *t, const Term *term, const Setting *setting, Choice rows) {
    const Term *panels = term;
    if (rows.value) {
        const Term *panel = kron(t, identity(t, rows.value), term->child[1]),
                   *staged = through_buffer(t, panel, setting);
        if (staged != panel) panels = kron(t, identity(t, term->child[0]->rows / rows.value), staged);
    }
    return PRODUCT(t, delivered(t, term->rows, setting), panels, fetched(t, term->columns));
}

const Rule stream_rows = {"stream-rows", SUBJECT_ANY, rows_together, row_by_row};

/* 0 stands for one kernel, which needs no panels. */
static void panel_widths(const Term *term, const Setting *setting, Choices *choices) {
    const Term *column = repeated_body(term, false);
    if (!column || term->child[1]->rows < copies_in_a_vector(column, setting)) return;
    /* The passes of a long column have twiddles of its length. */
    if (must_stream(column, setting) && term->child[1]->rows < DATA_PER_TABLE && !setting->memory_limit) return;
    offer(choices, panel_width(column, setting), 0);
    /* A convolution has so much to do that the width of its packets hardly counts. */
    if (is_transform(column) && needs_padding(column->param[0])) offer(choices, copies_in_a_vector(column, setting), 0);
    /* From memory, so many rows at once are slower than packets. */
    if (column->widest <= MAX_RADIX && term_is(column, IS_PASS_FREE) && !is_obligation(column) &&
        !setting->stream.is_beyond_caches)
        offer(choices, 0, 0);
}

static const Term *panel_by_panel(Terms *t, const Term *term, const Setting *setting, Choice width) {
    const Term *column = term->child[0];
    int64_t count = term->child[1]->rows;
    const Term *pass = width.value ? in_column_panels(t, column, count, width.value, setting)
                                   : kron(t, kernel(t, column), lanes(t, count, copies_in_a_vector(column, setting)));
    return PRODUCT(t, delivered(t, term->rows, setting), pass, fetched(t, term->columns));
}

const Rule stream_columns = {"stream-columns", SUBJECT_ANY, panel_widths, panel_by_panel};

enum { TRANSPOSED, WHERE_THEY_LIE };

static void if_few_long_columns(const Term *term, const Setting *setting, Choices *choices) {
    const Term *column = repeated_body(term, false);
    if (!column || !must_stream(column, setting)) return;
    if (term->child[1]->rows <= MAX_RADIX) offer(choices, 0, TRANSPOSED);
    /* Slower, since a line is fetched for each column in it; so it is only for what has no room for that. */
    int64_t limit = setting->memory_limit;
    if (limit &&
        data_bytes(column, setting->target) * PANELS_IN_THE_LIMIT * copies_in_a_vector(column, setting) > limit)
        offer(choices, 0, WHERE_THEY_LIE);
}

/* A ⊗ I(c) = L · (I(c) ⊗ A) · L, with a trip for each transpose, or with strides. */
static const Term *as_rows(Terms *t, const Term *term, const Setting *setting, Choice choice) {
    const Term *column = term->child[0], *across = term->child[1];
    if (choice.variant == WHERE_THEY_LIE)
        return PRODUCT(t, stride_permutation(t, term->rows, column->rows), kron(t, across, column),
                       stride_permutation(t, term->columns, across->rows));
    const Term *gather = kernel(t, term_is(column, TAKES_REAL) ? ATOM(t, TERM_REAL, across->rows) : across);
    const Term *scatter = kernel(t, term_is(column, GIVES_REAL) ? ATOM(t, TERM_REAL, across->rows) : across);
    return PRODUCT(t, stride_permutation(t, term->rows, column->rows),
                   kron(t, scatter, lanes(t, column->rows, copies_in_a_vector(scatter, setting))),
                   fetched(t, term->rows), boundary(t, TERM_BUFFER, term->rows), kron(t, across, column),
                   boundary(t, TERM_BUFFER, term->columns),
                   kron(t, gather, lanes(t, column->columns, copies_in_a_vector(gather, setting))),
                   stride_permutation(t, term->columns, across->rows), fetched(t, term->columns));
}

const Rule stream_long_columns = {"stream-long-columns", SUBJECT_ANY, if_few_long_columns, as_rows};
