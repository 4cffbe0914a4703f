/* The stream tag on a DFT: Cooley-Tukey in two trips over memory, or in three. */
#include "rules/stream/stream.h"

#include "rules/stream/trips.h"

#include <math.h>

/* A variant has the transposing radix, a flag, and the first trip's width. */
enum { RADIX_MASK = 127, ON_THE_FLY = 128, WIDTH_SHIFT = 8 };

/* A shorter side of a tile makes poor packets. */
enum { LEAST_GOOD_SIDE = 16 };

/* Packets of r each start a vector. Those that do so by themselves lie in runs of `run` packets, with a gap between. */
static const Term *packet_buffer(Terms *t, int64_t n, int64_t r, int64_t run, int64_t gap, const Setting *setting) {
    if (r % setting->vec) return ATOM(t, TERM_BUFFER, n, r, round_up(r, setting->vec));
    return ATOM(t, TERM_BUFFER, n, run * r, run * r + gap);
}

/* From [a·r][w] to [w][a][r]: the radix works across the columns and transposes, and the rest along each. */
static const Term *transposing_panel(Terms *t, const Term *dft, int64_t a, int64_t r, int64_t w,
                                     const Setting *setting) {
    const Term *rows = resized(t, dft, a * r),
               *radix = kron(t, kernel(t, resized(t, dft, r)), lanes(t, a * w, setting->vec));
    if (a == 1) return PRODUCT(t, stride_permutation(t, r * w, w), radix);
    int64_t line = setting->target->machine.line_bytes / element_bytes(setting->target);
    return PRODUCT(t, kron(t, identity(t, w), in_column_panels(t, resized(t, dft, a), r, r, setting)),
                   packet_buffer(t, a * r * w, r, a, line, setting), exchanged(t, a, w, r),
                   stride_permutation(t, r * a * w, a * w), kron(t, twiddles(t, rows, a), identity(t, w)), radix);
}

/* The entries that the twiddles between trips may have. Beside a long real transform's other tables they stay under a
 * tenth of its data, and filling them does not make the caller wait. */
static int64_t table_room(int64_t n) {
    enum { LONG = 1 << 19, MOST = 1 << 19 };
    if (n < LONG) return n;
    /* A DCT1's DFT has twice its data. */
    return min64(n / DATA_PER_TABLE / (n < 2 * LONG ? 1 : 2), MOST);
}

static void offer_split(const Term *dft, int64_t rows, const Setting *setting, Choices *choices) {
    int64_t columns = dft->rows / rows, size = element_bytes(setting->target);
    int64_t packet = setting->stream.packet_bytes / size, panel = panel_room(setting) / size;
    enum { NARROWEST_TRIED = 4 }; /* of the widest that fits */
    for (int shrink = 1; shrink <= (setting->exhaustive ? NARROWEST_TRIED : 1); shrink *= 2) {
        int64_t r = divisor_within(rows, min64(min64(packet, MAX_RADIX / 2), panel / columns) / shrink, setting->vec);
        int64_t w = divisor_within(columns, min64(packet, panel / rows) / shrink, setting->vec);
        if (r >= setting->vec && w >= setting->vec && r < rows && columns * (r + rows / r) <= table_room(dft->rows))
            offer(choices, rows, (unsigned)(r | w << WIDTH_SHIFT));
    }
}

static void two_factors(const Term *dft, const Setting *setting, Choices *choices) {
    /* The factors are kept near the square root, where the panels are smallest. */
    enum { FARTHEST_RATIO = 4, MOST_CHOICES = 8, MORE_IF_EXHAUSTIVE = 2 };
    int64_t n = dft->rows, more = setting->exhaustive ? MORE_IF_EXHAUSTIVE : 1, root = (int64_t)sqrt((double)n);
    for (int64_t low = root;
         low * FARTHEST_RATIO * more >= root && low > 1 && choices->list.count < MOST_CHOICES * more * more; low--) {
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

static void offer_tile(const Term *dft, int64_t p, int64_t q, const Setting *setting, Choices *choices) {
    /* Neither of a tile's two passes should be slight, nor reach more far rows than the cache has ways. */
    enum { LEAST_REST = 4, LARGEST_RADIX = 16 };
    /* Tables this many times the fast memory cost about as much to read as a second multiplication. */
    enum { LONG_TABLES = 4 };
    static const double CORNERS_SHARE = 2. / 3; /* of the room; their table cannot be split */
    int64_t n = dft->rows, entries = n / p + n / q + p * q, room = table_room(n);
    if ((double)(p * q) > CORNERS_SHARE * (double)room || p * q == n) return;
    bool may_split =
        setting->memory_limit || entries * element_bytes(setting->target) > LONG_TABLES * setting->stream.bytes;
    int64_t r = divisor_within(p, min64(p / LEAST_REST, LARGEST_RADIX), setting->vec),
            other = divisor_within(p, r - 1, setting->vec);
    int64_t radices[] = {r, other < r ? other : 0, p <= MAX_RADIX && p > r && (r == 1 || !setting->in_place) ? p : 0};
    for (int i = 0; i < LENGTH(radices); i++) {
        unsigned variant = (unsigned)(radices[i] | q << WIDTH_SHIFT);
        if (radices[i] > 1 && entries <= room) offer(choices, p, variant);
        if (radices[i] > 1 && (entries > room || may_split)) offer(choices, p, variant | ON_THE_FLY);
    }
}

enum { MOST_SIDES = 10 };

typedef struct {
    int64_t length[MOST_SIDES];
    int count;
} Sides;

/* Adds the largest from high down to low, those of whole vectors first, until there are so many. */
static void add_sides(Sides *sides, int64_t n, int64_t high, int64_t low, int most, const Setting *setting) {
    for (int ragged = 0; ragged < 2 && sides->count < most - ragged; ragged++)
        for (int64_t p = high; p >= low && sides->count < most; p--)
            if (n % (setting->in_place ? p * p : p) == 0 && (p % setting->vec != 0) == ragged)
                sides->length[sides->count++] = p;
}

/* Some that fill the fast memory, and some that are one kernel. */
static Sides sides_of(int64_t n, int64_t largest, const Setting *setting) {
    enum { LARGE_SIDES = 3, SMALL_SIDES = 2 }; /* each costs a search; timing gets twice as many */
    int more = setting->exhaustive || setting->memory_limit ? 2 : 1;
    int64_t one_kernel = min64(largest, MAX_RADIX / 2);
    Sides sides = {0};
    add_sides(&sides, n, largest, one_kernel + 1, LARGE_SIDES * more, setting);
    add_sides(&sides, n, one_kernel, LEAST_GOOD_SIDE, sides.count + SMALL_SIDES * more, setting);
    if (sides.count < SMALL_SIDES) add_sides(&sides, n, min64(largest, LEAST_GOOD_SIDE - 1), 2, LARGE_SIDES, setting);
    return sides;
}

/* A tile that stays in place is square. Where there is no good one, the trips can go through a buffer. */
static void tiles(const Term *dft, const Setting *setting, Choices *choices) {
    enum { LEAST_TILES = 20 }; /* nothing fetches the first one ahead */
    int64_t n = dft->rows, area = min64(panel_room(setting) / element_bytes(setting->target),
                                        min64(n / LEAST_TILES, table_room(n) / 2));
    static const double LATITUDE = 1.25; /* so that a side just past the root is not missed */
    int64_t largest = (int64_t)(LATITUDE * sqrt((double)area));
    Sides heights = sides_of(n, largest, setting);
    for (int i = 0; i < heights.count; i++) {
        int64_t p = heights.length[i];
        Sides widths = setting->in_place ? (Sides){{p}, 1} : sides_of(n / p, largest, setting);
        for (int j = 0; j < widths.count; j++) offer_tile(dft, p, widths.length[j], setting, choices);
    }
    if (!setting->in_place || (heights.count && heights.length[0] >= 2 * LEAST_GOOD_SIDE)) return;
    Setting apart = *setting;
    apart.in_place = false;
    tiles(dft, &apart, choices);
}

/* T(rows·columns, columns), whole or as the product of two smaller tables. */
static const Term *twiddle_table(Terms *t, int64_t rows, int64_t columns, int64_t order, unsigned variant) {
    if (!(variant & ON_THE_FLY)) return ATOM(t, TERM_TWIDDLE, rows * columns, columns, order);
    return split_twiddles(t, rows, (Columns){0, columns, columns}, divisor_up_to_root(columns, columns), order);
}

/* With a small square factor the middle columns are long, and a vector of them may not fit a memory limit. */
static const Term *middle_panels(Terms *t, const Term *dft, int64_t count, const Setting *setting) {
    Setting narrow = *setting;
    while (narrow.vec > 1 && setting->memory_limit &&
           PANELS_IN_THE_LIMIT * narrow.vec * data_bytes(dft, setting->target) > setting->memory_limit)
        narrow.vec /= 2;
    return in_column_panels(t, dft, count, panel_width(dft, &narrow), &narrow);
}

/* n = p·m·q, with the input's digits [j2][j1][j0]. The first trip transforms j2 and transposes each tile of p × q, and
 * the others transform j1 and j0 in place. This is vector recursion: no packet is shorter than a tile's side. */
static const Term *in_three_trips(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t n = dft->rows, p = choice.value, q = choice.variant >> WIDTH_SHIFT, r = choice.variant & RADIX_MASK,
            m = n / p / q, order = root_order(dft);
    const Term *middle = resized(t, dft, m), *last = resized(t, dft, q), *between = boundary(t, TERM_IN_PLACE, n),
               *none = identity(t, n);
    const Term *first_twiddles =
        choice.variant & ON_THE_FLY
            ? PRODUCT(t, stride_permutation(t, m * p, m), twiddle_table(t, p, m, order / q, choice.variant),
                      stride_permutation(t, m * p, p))
            : compact(t, ATOM(t, TERM_TWIDDLE, m * p, p, order / q));
    const Term *corners = kron(t, identity(t, m), compact(t, ATOM(t, TERM_TWIDDLE, q * p, p, order)));
    /* In the second trip a block needs only a row of them. But a convolution's map would spread that over the block. */
    const Term *early = needs_padding(m) ? corners : none;
    const Term *late = needs_padding(m) ? none : PRODUCT(t, exchanged(t, m, q, p), corners, exchanged(t, q, m, p));
    bool has_buffer = setting->in_place && p != q;
    const Term *sent_last = has_buffer ? sent(t, n, setting) : none,
               *sent_first = has_buffer ? sent_last : delivered(t, n, setting);
    const Term *last_twiddles = kron(t, twiddle_table(t, q, m, order / p, choice.variant), identity(t, p));
    return PRODUCT(
        t, sent_last, in_column_panels(t, last, m * p, panel_width(last, setting), setting), fetched(t, n),
        choice.variant & ON_THE_FLY ? last_twiddles : none, has_buffer ? boundary(t, TERM_BUFFER, n) : between,
        choice.variant & ON_THE_FLY ? none : last_twiddles,
        kron(t, identity(t, q), middle_panels(t, middle, p, setting)), late, fetched(t, n), between,
        kron(t, identity(t, q), first_twiddles), sent_first, exchanged(t, m, q, p), early,
        kron(t, identity(t, m), transposing_panel(t, dft, p / r, r, q, setting)), exchanged(t, p, m, q), fetched(t, n));
}

const Rule stream_three_trips = {"stream-three-trips", SUBJECT_DFT, tiles, in_three_trips};
