/* The stream tag on a DFT: Cooley-Tukey in two trips over memory, or in three. */
#include "rules/stream.h"

#include "rules/trips.h"

#include <math.h>

enum { WIDTH_SHIFT = 8, RADIX_MASK = 255 };

/* Packets of r each start a vector. Those that do so by themselves lie in runs of `run` packets, with a gap between. */
static const Term *packet_buffer(Terms *t, int64_t n, int64_t r, int64_t run, int64_t gap, const Setting *setting) {
    if (r % setting->vec) return ATOM(t, TERM_BUFFER, n, r, round_up(r, setting->vec));
    return ATOM(t, TERM_BUFFER, n, run * r, run * r + gap);
}

/* From [a·r][w] to [w][a][r]: the radix works across the columns and transposes, and the rest along each. */
static const Term *transposing_panel(Terms *t, const Term *dft, int64_t a, int64_t r, int64_t w,
                                     const Setting *setting) {
    const Term *rows = resized(t, dft, a * r);
    int64_t line = setting->target->machine.line_bytes / element_bytes(setting->target);
    return PRODUCT(t, kron(t, identity(t, w), in_column_panels(t, resized(t, dft, a), r, r, setting)),
                   packet_buffer(t, a * r * w, r, a, line, setting), exchanged(t, a, w, r),
                   stride_permutation(t, r * a * w, a * w), kron(t, twiddles(t, rows, a), identity(t, w)),
                   kron(t, kernel(t, resized(t, dft, r)), lanes(t, a * w, setting->vec)));
}

static void offer_split(const Term *dft, int64_t rows, const Setting *setting, Choices *choices) {
    int64_t columns = dft->rows / rows, size = element_bytes(setting->target);
    int64_t packet = setting->stream.packet_bytes / size, panel = setting->stream.bytes / 2 / size;
    for (int shrink = 1; shrink <= (setting->exhaustive ? 4 : 1); shrink *= 2) {
        int64_t r = divisor_within(rows, min64(min64(packet, MAX_RADIX / 2), panel / columns) / shrink, setting->vec);
        int64_t w = divisor_within(columns, min64(packet, panel / rows) / shrink, setting->vec);
        if (r >= setting->vec && w >= setting->vec && r < rows) offer(choices, rows, (unsigned)(r | w << WIDTH_SHIFT));
    }
}

static void two_factors(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t n = dft->rows, most = setting->exhaustive ? 8 : 4, root = (int64_t)sqrt((double)n);
    for (int64_t low = root; low * most >= root && low > 1 && choices->list.count < most * most / 2; low--) {
        if (n % low) continue;
        offer_split(dft, low, setting, choices);
        if (low * low != n) offer_split(dft, n / low, setting, choices);
    }
}

/* n = a·r·b. The first trip takes panels of w columns, and the second panels of r. Between them the data lies as
 * [a][b][r], and the twiddle is two factors whose tables have about n^¾ entries. */
static const Term *in_two_trips(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t n = dft->rows, r = choice.variant & RADIX_MASK, w = choice.variant >> WIDTH_SHIFT, a = choice.value / r,
            b = n / choice.value;
    return PRODUCT(t, sent(t, n, setting), exchanged(t, a, b, r),
                   kron(t, identity(t, a), in_column_panels(t, resized(t, dft, b), r, r, setting)), fetched(t, n),
                   packet_buffer(t, n, r, b, 2 * r, setting), sent(t, n, setting),
                   kron(t, identity(t, a), compact(t, ATOM(t, TERM_TWIDDLE, b * r, r, root_order(dft)))),
                   exchanged(t, b, a, r), kron(t, ATOM(t, TERM_TWIDDLE, b * a, a, root_order(dft) / r), identity(t, r)),
                   kron(t, identity(t, b / w), transposing_panel(t, dft, a, r, w, setting)),
                   exchanged(t, a * r, b / w, w), fetched(t, n));
}

const Rule stream_two_trips = {"stream-two-trips", SUBJECT_DFT, two_factors, in_two_trips};

static void tile_sides(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t n = dft->rows, largest = (int64_t)sqrt((double)setting->stream.bytes / 2 / element_bytes(setting->target));
    for (int64_t p = largest; p >= 2 && choices->list.count < (setting->exhaustive ? 6 : 3); p--) {
        if (n % (p * p) || n == p * p) continue;
        int64_t r = divisor_within(p, min64(p / 2, MAX_RADIX / 4), setting->vec);
        offer(choices, p, (unsigned)(r > 1 ? r : p));
    }
}

/* n = p·m·p, with the input's digits [j2][j1][j0]. The first trip transforms j2 and transposes each p×p tile where it
 * lies, and the others transform j1 and j0. So all are in place, and every packet is at least a tile's row. */
static const Term *in_three_trips(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t n = dft->rows, p = choice.value, r = choice.variant, m = n / p / p, order = root_order(dft);
    const Term *outer = resized(t, dft, p), *middle = resized(t, dft, m), *between = boundary(t, TERM_IN_PLACE, n);
    const Term *tiles = PRODUCT(
        t, delivered(t, n, setting), kron(t, identity(t, p), compact(t, ATOM(t, TERM_TWIDDLE, m * p, p, order / p))),
        exchanged(t, m, p, p),

        kron(t, identity(t, m), transposing_panel(t, dft, p / r, r, p, setting)), exchanged(t, p, m, p), fetched(t, n));
    const Term *blocks = in_column_panels(t, middle, p, panel_width(middle, setting), setting);
    const Term *corners = kron(t, identity(t, m), compact(t, ATOM(t, TERM_TWIDDLE, p * p, p, order)));
    return PRODUCT(t, in_column_panels(t, outer, m * p, panel_width(outer, setting), setting), fetched(t, n), between,
                   kron(t, ATOM(t, TERM_TWIDDLE, p * m, m, order / p), identity(t, p)), kron(t, identity(t, p), blocks),
                   exchanged(t, m, p, p), corners, exchanged(t, p, m, p), fetched(t, n), between, tiles);
}

const Rule stream_three_trips = {"stream-three-trips", SUBJECT_DFT, tile_sides, in_three_trips};
