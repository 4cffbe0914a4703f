/* The stream tag on the other real kinds: each is a simpler transform between sweeps. */
#include "rules/stream/stream.h"

#include "rules/real_kinds.h"
#include "rules/stream/in_place.h"
#include "rules/stream/sweep.h"

static void offer_if(bool applies, const Term *transform, const Setting *setting, Choices *choices) {
    if (applies && is_too_long_for_maps(transform, setting)) offer(choices, 0, 0);
}

static const Term *fold(Terms *t, int64_t n) { return ATOM(t, TERM_FOLD, n); }

static const Term *root(Terms *t, int64_t order, int64_t k) {
    return scaling(t, number_symbolic(NUMBER_ROOT, order, k), 1);
}

/* On two reals. */
static const Term *second_times(Terms *t, long double factor) {
    return PRODUCT(t, DIRECT_SUM(t, identity(t, 1), times(t, factor, 0)), ATOM(t, TERM_REAL, 2));
}

/* Between n values and frequencies 0 to n/2: the sweep has the places k and n - k, and `end` has 0 and n/2. */
static const Term *about_the_middle(Terms *t, int64_t n, Sweep pairs, const Term *end, bool reads_folded,
                                    const Setting *setting) {
    Sweep middle = pairs;
    pairs.count = (n - 1) / 2;
    pairs.start = 1;
    middle.body = end;
    middle.count = n % 2 == 0;
    middle.start = n / 2;
    const Term *rest = SWEEPS(t, setting, pairs, middle);
    return DIRECT_SUM(t, kernel(t, end),
                      reads_folded ? PRODUCT(t, rest, fold(t, n - 1)) : PRODUCT(t, inverse(t, fold(t, n - 1)), rest));
}

enum { THROUGH_BUFFERS, WITHOUT_BUFFERS };

static void if_half_complex(const Term *transform, const Setting *setting, Choices *choices) {
    TermKind kind = transform->kind;
    offer_if((kind >= TERM_R2HC && kind <= TERM_DHT) || kind == TERM_DCT2 || kind == TERM_DCT3 || kind == TERM_DST2 ||
                 kind == TERM_DST3,
             transform, setting, choices);
    if (choices->list.count && setting->memory_limit && transform->rows % 2 == 0 && transform->rows >= 8)
        offer(choices, 0, WITHOUT_BUFFERS);
}

/* In place and in more trips, with n/2 beside 0 in the first place. pairs and end are as for about_the_middle. */
static const Term *without_buffers(Terms *t, const Term *transform, Sweep pairs, const Term *end,
                                   const Setting *setting) {
    int64_t n = transform->rows, m = n / 2;
    bool is_makhoul = transform->kind > TERM_DHT, is_sine = transform->kind >= TERM_DST2,
         backwards = is_synthesis(transform);
    const Term *pack = ATOM(t, TERM_PACK, 1), *unpack = ATOM(t, TERM_UNPACK, 1);
    const Term *turn = is_makhoul ? root(t, backwards ? -8 : 8, 1) : identity(t, 1);
    Sweep ends = {PRODUCT(t, pack, ATOM(t, TERM_REAL, 2),
                          DIRECT_SUM(t, end, backwards ? PRODUCT(t, turn, end) : PRODUCT(t, end, turn)), unpack),
                  1};
    pairs.body = backwards ? PRODUCT(t, pairs.body, unpack) : PRODUCT(t, pack, pairs.body);
    pairs.count = m - 1;
    pairs.start = 1;
    const Term *steps[] = {
        is_makhoul ? parted_in_place(t, n, backwards, setting) : NULL,
        is_makhoul ? DIRECT_SUM(t, identity(t, m), reversed_in_place(t, m, is_sine, setting)) : NULL,
        ATOM(t, backwards ? TERM_IDFT : TERM_DFT, m),
        untangling_without_room(t, m, backwards, setting),
        SWEEPS(t, setting, ends, pairs),
        parted_in_place(t, n, backwards, setting),
        DIRECT_SUM(t, identity(t, m + 1), reversed_in_place(t, m - 1, false, setting)),
        is_sine ? reversed_in_place(t, n, false, setting) : NULL,
    };
    return one_after_the_other(t, n, steps, LENGTH(steps), backwards);
}

/* X[k] ± i·X[n - k] = c·w^k·V[k], as in rules/real_kinds.c. Makhoul's order of the signal is the inverse of a fold. */
static const Term *around_real_dft(Terms *t, const Term *transform, const Setting *setting, Choice choice) {
    int64_t n = transform->rows;
    TermKind kind = transform->kind;
    bool is_makhoul = kind > TERM_DHT, is_sine = kind >= TERM_DST2;
    const Term *parts = second_times(t, is_makhoul ? -1 : 1), *order = is_sine ? reversal(t, n) : identity(t, n);
    const Term *samples = SWEEPS(t, setting, {second_times(t, is_sine ? -1 : 1), n / 2}, {real_one(t), n % 2});
    Sweep pairs = {.order = is_makhoul ? 4 * n : 0, .powers = {1}};
    if (is_synthesis(transform)) {
        pairs = (Sweep){PRODUCT(t, ATOM(t, TERM_PACK, 1), parts), .order = -pairs.order, .powers = {1},
                        .twiddles_result = true};
        /* The IRDFT drops the imaginary part that this gives V[0]; at n/2, the twiddle turns it into the real part. */
        const Term *end = PRODUCT(t, times(t, 1, is_makhoul ? -1 : 0), real_one(t));
        if (choice.variant == WITHOUT_BUFFERS) return without_buffers(t, transform, pairs, end, setting);
        return PRODUCT(t, is_makhoul ? PRODUCT(t, samples, fold(t, n)) : identity(t, n), ATOM(t, TERM_IRDFT, n),
                       about_the_middle(t, n, pairs, end, true, setting), order);
    }
    const Term *factor = times(t, is_makhoul ? 2 : 1, kind == TERM_DHT);
    pairs.body = PRODUCT(t, parts, ATOM(t, TERM_UNPACK, 1), factor);
    const Term *end = PRODUCT(t, real_one(t), factor);
    if (choice.variant == WITHOUT_BUFFERS) return without_buffers(t, transform, pairs, end, setting);
    return PRODUCT(t, order, about_the_middle(t, n, pairs, end, false, setting), ATOM(t, TERM_RDFT, n),
                   is_makhoul ? PRODUCT(t, boundary(t, TERM_BUFFER, n), inverse(t, fold(t, n)), samples)
                              : identity(t, n));
}

const Rule stream_half_complex = {"stream-half-complex", SUBJECT_ANY, if_half_complex, around_real_dft};

static void if_first_type(const Term *transform, const Setting *setting, Choices *choices) {
    offer_if(transform->kind == TERM_DCT1 || transform->kind == TERM_DST1, transform, setting, choices);
}

/* The DCT1 is the real DFT of the even extension. The DST1 is -2·Im(w^k·V[k]) for k from 1, of the padded signal. */
static const Term *extended(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = transform->rows, length = signal_length(transform);
    const Term *dft = PRODUCT(t, ATOM(t, TERM_RDFT, length), boundary(t, TERM_BUFFER, length));
    if (transform->kind == TERM_DCT1) {
        Sweep twice = {PRODUCT(t, ATOM(t, TERM_CYCLE, 2, 1), real_one(t))};
        return PRODUCT(t, SWEEPS(t, setting, {real_one(t), n}), dft,
                       about_the_middle(t, length, twice, real_one(t), false, setting));
    }
    Sweep sines = {PRODUCT(t, real_one(t), times(t, 0, 2)), n, length, 1, {1}};
    return PRODUCT(t, SWEEPS(t, setting, sines), window(t, n, n + 2, 1), dft, window(t, length, n, 0),
                   SWEEPS(t, setting, {real_one(t), n}));
}

const Rule stream_extended = {"stream-extended", SUBJECT_ANY, if_first_type, extended};

static void if_fourth_type(const Term *transform, const Setting *setting, Choices *choices) {
    offer_if(transform->kind == TERM_DCT4 || transform->kind == TERM_DST4, transform, setting, choices);
}

/* As in quarter_wave.c, with j and m - 1 - j together. For an odd length, the odd outputs of a padded DCT2 or DST2. */
static const Term *quarter_wave(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = transform->rows, m = n / 2;
    bool is_sine = transform->kind == TERM_DST4;
    if (n % 2) {
        const Term *copy = SWEEPS(t, setting, {real_one(t), n});
        return PRODUCT(t, copy, kron(t, identity(t, n), window(t, 1, 2, !is_sine)),
                       ATOM(t, is_sine ? TERM_DST2 : TERM_DCT2, 2 * n), boundary(t, TERM_BUFFER, 2 * n),
                       window(t, 2 * n, n, 0), copy);
    }
    /* As complex numbers, places j and m - 1 - j of the signal trade their imaginary parts. So all of it is in place.
     */
    const Term *trade =
        PRODUCT(t, ATOM(t, TERM_PACK, 2), permutation(t, (int64_t[]){0, 3, 2, 1}, 4), ATOM(t, TERM_UNPACK, 2));
    const Term *parts = is_sine ? PRODUCT(t, times(t, 0, 1), conjugated_from(t, 1, 0)) : identity(t, 1),
               *first = PRODUCT(t, root(t, 8 * n, 1), parts);
    Sweep in = {PRODUCT(t, DIRECT_SUM(t, first, PRODUCT(t, root(t, 8 * n, 4 * m - 3), parts)), trade),
                m / 2,
                2 * n,
                0,
                {1, -1},
                true};
    Sweep in_middle = {first, m % 2, 2 * n, m / 2, {1}, true};
    /* 2·w(2n,k)·Z[k] = X[2k] - i·X[n - 1 - 2k], but for the sign of a DST4's odd outputs. */
    const Term *last = PRODUCT(t, conjugated_from(t, 1, is_sine), times(t, 2, 0));
    Sweep out = {
        PRODUCT(t, trade, DIRECT_SUM(t, last, PRODUCT(t, last, root(t, 2 * n, m - 1)))), m / 2, 2 * n, 0, {1, -1}};
    Sweep out_middle = {last, m % 2, 2 * n, m / 2, {1}};
    const Term *between = boundary(t, TERM_IN_PLACE, m);
    return PRODUCT(t, ATOM(t, TERM_UNPACK, m), from_both_ends(t, SWEEPS(t, setting, out, out_middle)), between,
                   ATOM(t, TERM_DFT, m), between, from_both_ends(t, SWEEPS(t, setting, in, in_middle)),
                   ATOM(t, TERM_PACK, m));
}

const Rule stream_quarter_wave = {"stream-quarter-wave", SUBJECT_ANY, if_fourth_type, quarter_wave};

static void if_lapped(const Term *transform, const Setting *setting, Choices *choices) {
    offer_if(transform->kind == TERM_MDCT || transform->kind == TERM_IMDCT, transform, setting, choices);
}

/* Of the quarters (a, b, c, d), the MDCT is half the DCT4 of (-d - reversed c, a - reversed b); the IMDCT is its
 * transpose. */
static const Term *around_quarter_wave(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = transform->param[0];
    bool is_inverse = transform->kind == TERM_IMDCT;
    const Term *halves[2], *dct = ATOM(t, TERM_DCT4, n), *between = boundary(t, TERM_BUFFER, n);
    for (int h = 0; h < 2; h++) {
        Number taps[] = {number_decimal(h ? -0.5L : 0.5L, 0), number_decimal(-0.5L, 0)};
        const Term *body =
            PRODUCT(t, matrix(t, taps, is_inverse ? 2 : 1, is_inverse ? 1 : 2), ATOM(t, TERM_REAL, is_inverse ? 1 : 2));
        const Term *sweep = SWEEPS(t, setting, {body, n / 2}), *order = h ? identity(t, n / 2) : reversal(t, n / 2);
        halves[h] =
            is_inverse ? PRODUCT(t, inverse(t, fold(t, n)), sweep, order) : PRODUCT(t, order, sweep, fold(t, n));
    }
    return is_inverse ? PRODUCT(t, direct_sum(t, halves, 2), reversal(t, n), between, dct)
                      : PRODUCT(t, dct, between, reversal(t, n), direct_sum(t, halves, 2));
}

const Rule stream_lapped = {"stream-lapped", SUBJECT_ANY, if_lapped, around_quarter_wave};
