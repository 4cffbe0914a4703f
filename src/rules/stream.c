/* A DFT larger than the cache, in two trips over memory: n = A·B, with A = a·r.
 * The first takes panels of w columns, and the second panels of r; a panel's passes all run within the cache. */
#include "rules/dft.h"

#include <math.h>

enum { BYPASS = 1 << 0, RADIX_SHIFT = 1, WIDTH_SHIFT = 8, FIELD_MASK = 127 };

/* The widest divisor of n that makes a packet of at most so many elements, or two vectors, preferring whole vectors. */
static int64_t packet_within(int64_t n, int64_t most, int vec) {
    int64_t best = 1;
    for (int64_t w = 2; w <= max64(most, 2 * (int64_t)vec); w++)
        if (n % w == 0 && w * (w % vec ? 1 : 3) >= best * (best % vec ? 1 : 3)) best = w;
    return best;
}

static void offer_split(int64_t n, int64_t rows, const Setting *setting, Choices *choices) {
    enum { MOST_PACKET_BYTES = 512 };
    const Cache *caches = setting->target->machine.cache;
    int64_t size = element_bytes(setting->target), packet = MOST_PACKET_BYTES / size,
            panel = caches[1].bytes / 2 / size;
    for (int shrink = 1; shrink <= (setting->exhaustive ? 4 : 1); shrink *= 2) {
        int64_t r = packet_within(rows, min64(min64(packet, MAX_RADIX / 2), panel / (n / rows)) / shrink, setting->vec);
        int64_t w = packet_within(n / rows, min64(packet, panel / rows) / shrink, setting->vec);
        if (r < setting->vec || w < setting->vec) continue;
        unsigned variant = (unsigned)(r << RADIX_SHIFT | w << WIDTH_SHIFT);
        offer(choices, rows, variant | BYPASS);
        if (setting->exhaustive) offer(choices, rows, variant);
    }
}

/* Input and output together fill the last cache, or the part of a very large one that a core can count on. */
static bool is_beyond_cache(const Term *dft, const Target *target) {
    enum { MOST_SECOND_CACHES = 32 };
    const Cache *caches = target->machine.cache;
    return 2 * dft->rows * element_bytes(target) >= min64(caches[2].bytes, MOST_SECOND_CACHES * caches[1].bytes);
}

static void splits(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t n = dft->rows, most = setting->exhaustive ? 8 : 4;
    if (setting->vec == 1 || setting->in_kernel || !is_beyond_cache(dft, setting->target)) return;
    int64_t root = (int64_t)sqrt((double)n);
    for (int64_t low = root; low * most >= root && choices->list.count < most * most / 2; low--) {
        if (n % low) continue;
        offer_split(n, low, setting, choices);
        if (low * low != n) offer_split(n, n / low, setting, choices);
    }
}

bool is_streamed(Context *context, const Term *dft, const Setting *setting) {
    Choices choices = {.context = context};
    splits(dft, setting, &choices);
    return choices.list.count > 0;
}

static const Term *swept(Terms *t, const Term *body, int64_t width, const Setting *setting) {
    return kron(t, body, ATOM(t, TERM_LANES, width, setting->vec, width));
}

/* Packets of r each start a vector. Those that do so by themselves lie in runs of `run` packets, with a gap between. */
static const Term *packet_buffer(Terms *t, int64_t n, int64_t r, int64_t run, int64_t gap, const Setting *setting) {
    if (r % setting->vec) return ATOM(t, TERM_BUFFER, n, r, round_up(r, setting->vec));
    return ATOM(t, TERM_BUFFER, n, run * r, run * r + gap);
}

/* From [A][w] to [w][a][r]: the radix works across the columns and transposes, and the rest along each. */
static const Term *first_panel(Terms *t, const Term *dft, int64_t a, int64_t r, int64_t w, const Setting *setting) {
    const Term *rows = resized(t, dft, a * r);
    int64_t line = setting->target->machine.line_bytes / element_bytes(setting->target);
    return PRODUCT(t, kron(t, identity(t, w), swept(t, resized(t, dft, a), r, setting)),
                   packet_buffer(t, a * r * w, r, a, line, setting), exchanged(t, a, w, r),
                   stride_permutation(t, r * a * w, a * w), kron(t, twiddles(t, rows, a), identity(t, w)),
                   kron(t, kernel(t, resized(t, dft, r)), lanes(t, a * w, setting->vec)));
}

/* Between the trips the data lies as [a][B][r], and the twiddle is two factors whose tables have about n^¾ entries. */
static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t n = dft->rows, r = choice.variant >> RADIX_SHIFT & FIELD_MASK, w = choice.variant >> WIDTH_SHIFT,
            a = choice.value / r, b = n / choice.value;
    const Term *near = ATOM(t, TERM_PREFETCH, n),
               *far = ATOM(t, choice.variant & BYPASS ? TERM_BYPASS : TERM_PREFETCH, n);
    return PRODUCT(t, far, exchanged(t, a, b, r), kron(t, identity(t, a), swept(t, resized(t, dft, b), r, setting)),
                   near, packet_buffer(t, n, r, b, 2 * r, setting), far,
                   kron(t, identity(t, a), compact(t, ATOM(t, TERM_TWIDDLE, b * r, r, root_order(dft)))),
                   exchanged(t, b, a, r), kron(t, ATOM(t, TERM_TWIDDLE, b * a, a, root_order(dft) / r), identity(t, r)),
                   kron(t, identity(t, b / w), first_panel(t, dft, a, r, w, setting)), exchanged(t, a * r, b / w, w),
                   near);
}

const Rule stream_dft = {"stream", SUBJECT_DFT, splits, expand};
