/* A convolution as a product of spectra. Padding and cutting are selections next to the transforms, so no pass works on
 * a row that is all zeros, or that nothing reads. */
#include "formula/duals.h"
#include "formula/operands.h"
#include "rules/chain.h"
#include "rules/convolution_blocks.h"
#include "rules/dft.h"

/* A variant is these flags, and above them the rows for chain_in_rows, or 0. */
enum { OWN_PERIOD = 1, RIGHT_ANGLE = 2, SECOND_LENGTHS = 4, ROWS_SHIFT = 3 };

static bool is_periodic(Sliding s) { return s.border == BORDER_PERIODIC && s.count == s.length && s.taps <= s.length; }

/* Whether the signal can go in as it is, with zeros behind it. Otherwise its extension does. */
static bool is_padded(Sliding s) {
    return s.border == BORDER_ZERO && s.start <= 0 && s.start + s.taps > 0 && s.start + s.count <= s.length;
}

/* What wraps around may land only on outputs that are dropped. */
static int64_t least_length(Sliding s) {
    return is_padded(s) ? max64(max64(s.start + s.taps - 1 + s.count, s.length - s.start), s.taps) : sliding_span(s);
}

/* The selections between an axis and a circular convolution of length n. */
typedef struct {
    const Term *signal, *kernel, *result;
} Embedding;

static Embedding embedded(Terms *t, Sliding s, int64_t n, unsigned variant) {
    const Term *kernel = window(t, n, s.taps, 0);
    int64_t first = s.start + s.taps - 1;
    if (variant & OWN_PERIOD && is_periodic(s))
        return (Embedding){identity(t, n), first % n ? PRODUCT(t, ATOM(t, TERM_ROTATION, n, first), kernel) : kernel,
                           identity(t, n)};
    if (is_padded(s)) return (Embedding){window(t, n, s.length, 0), kernel, window(t, s.count, n, first)};
    return (Embedding){PRODUCT(t, window(t, n, sliding_span(s), 0), sliding_extension(t, s)), kernel,
                       window(t, s.count, n, s.taps - 1)};
}

/* Along an outer axis, the lanes are already filled. */
static int64_t outer_length(Context *context, Sliding s, unsigned variant, const Setting *setting) {
    if (variant & OWN_PERIOD && is_periodic(s)) return s.length;
    Choices lengths = {context};
    offer_smooth_lengths(least_length(s), &(Setting){.target = setting->target, .vec = 1}, &lengths);
    return lengths.list.items[variant & SECOND_LENGTHS && lengths.list.count > 1].value;
}

/* One long axis is cut into rows here, where the kernel's spectrum can be made in their order. */
static void offer_length(const Term *term, int64_t n, unsigned variant, const Setting *setting, Choices *choices) {
    enum { SHORTEST_IN_REAL_ROWS = 1024 }; /* below it, the rows that are half empty cost more than fusing saves */
    Terms scratch = {choices->context};
    bool is_real = term_is(term, TAKES_REAL) && !(variant & RIGHT_ANGLE);
    const Term *transform = ATOM(&scratch, is_real ? TERM_RDFT : TERM_DFT, variant & RIGHT_ANGLE ? n / 2 : n);
    int first = choices->list.count;
    bool is_long = exceeds_fast_memory(transform, setting);
    if (term->count == 2 && (is_long || (is_real && n >= SHORTEST_IN_REAL_ROWS)))
        offer_rows(transform, setting, choices);
    for (Choice *c = choices->list.items + first; c < choices->list.items + choices->list.count; c++)
        *c = (Choice){n, c->variant << ROWS_SHIFT | variant};
    if (!is_long || choices->list.count == first) offer(choices, n, variant);
    if (term->count > 2 && setting->exhaustive) offer(choices, n, variant | SECOND_LENGTHS);
}

/* The choice is the last axis's length. */
static void offer_last_axis(const Term *term, Sliding last, unsigned variant, const Setting *setting,
                            Choices *choices) {
    if (variant & OWN_PERIOD && is_periodic(last)) {
        offer_length(term, last.length, variant, setting, choices);
        return;
    }
    for (int halves = 1; halves <= (term_is(term, TAKES_REAL) ? 2 : 1); halves++) {
        Choices lengths = {choices->context};
        offer_smooth_lengths(max64(ceiling_division(least_length(last), halves), 2), setting, &lengths);
        if (is_power_of_two(lengths.list.items->value) && !setting->exhaustive) lengths.list.count = 1;
        for (int i = 0; i < lengths.list.count; i++)
            offer_length(term, halves * lengths.list.items[i].value, variant | (halves > 1 ? RIGHT_ANGLE : 0), setting,
                         choices);
    }
}

static void lengths(const Term *term, const Setting *setting, Choices *choices) {
    Sliding axes[MAX_FILTER_AXES];
    int rank = axes_of_convolution(choices->context, term, axes);
    if (!rank || has_few_taps(term, setting) || (rank == 1 && has_many_blocks(*axes))) return;
    bool has_period = false, is_awkward = false;
    for (int i = 0; i < rank; i++) {
        has_period |= is_periodic(axes[i]);
        is_awkward |= is_periodic(axes[i]) && needs_padding(axes[i].length);
    }
    if (has_period) offer_last_axis(term, axes[rank - 1], OWN_PERIOD, setting, choices);
    if (!has_period || is_awkward || setting->exhaustive) offer_last_axis(term, axes[rank - 1], 0, setting, choices);
}

/* What one axis does on the way to the spectrum and back. Around its transform are moves. */
typedef struct {
    const Term *transform, *signal, *kernel, *result;
} Axis;

/* ramp(n, order); for data in rows, from one table for the rows and one for the columns. */
static const Term *turning(Terms *t, int64_t n, int64_t order, int64_t rows, const Setting *setting) {
    int64_t row = n / max64(rows, 1);
    return kron(t, ATOM(t, TERM_RAMP, n / row, order / row), stored(t, ATOM(t, TERM_RAMP, row, order), setting));
}

/* Modulo x^n + 1, a real polynomial is the complex one of its two halves modulo x^(n/2) - i, and that is circular in
 * a variable that is turned by a little. So a real convolution costs half, with nothing to untangle. */
static Axis right_angled(Terms *t, Embedding e, int64_t n, int64_t rows, const Setting *setting) {
    const Term *pack = ATOM(t, TERM_PACK, n / 2), *halves = stride_permutation(t, n, n / 2),
               *turn = turning(t, n / 2, -2 * n, rows, setting);
    return (Axis){ATOM(t, TERM_DFT, n / 2), PRODUCT(t, turn, pack, halves, e.signal),
                  PRODUCT(t, turn, pack, halves, e.kernel),
                  PRODUCT(t, e.result, stride_permutation(t, n, 2), ATOM(t, TERM_UNPACK, n / 2),
                          turning(t, n / 2, 2 * n, rows, setting))};
}

static const Term *spectrum_of(Terms *t, const Term *kernel, const Term *transform, int64_t length,
                               const Setting *setting) {
    return stored(t,
                  derived(t,
                          PRODUCT(t, scaling(t, number_symbolic(NUMBER_RATIO, length, 1), transform->rows), transform),
                          kernel),
                  setting);
}

static const Term *along_one_axis(Terms *t, const Term *kernel, Axis a, int64_t rows, const Setting *setting) {
    const Term *forward = a.transform, *middle = NULL;
    int64_t n = forward->columns;
    if (rows) {
        const Term *first = down_to_rows(t, forward, rows, setting);
        forward = PRODUCT(t, kron(t, identity(t, first->rows / (n / rows)), ATOM(t, TERM_DFT, n / rows)),
                          boundary(t, TERM_IN_PLACE, first->rows), first);
    }
    const Term *spectrum = spectrum_of(t, kernel, PRODUCT(t, forward, a.kernel), n, setting);
    middle = rows              ? chain_in_rows(t, a.transform, rows, spectrum, setting)
             : is_dft(forward) ? around(t, forward, spectrum)
                               : PRODUCT(t, partner_of(t, forward), spectrum, forward);
    return PRODUCT(t, a.result, middle, a.signal);
}

static const Term *through_spectra(Terms *t, const Term *term, const Setting *setting, Choice choice) {
    Sliding slidings[MAX_FILTER_AXES];
    int rank = axes_of_convolution(t->context, term, slidings);
    Embedding e = embedded(t, slidings[rank - 1], choice.value, choice.variant);
    Axis a = choice.variant & RIGHT_ANGLE
                 ? right_angled(t, e, choice.value, choice.variant >> ROWS_SHIFT, setting)
                 : (Axis){ATOM(t, term_is(term, TAKES_REAL) ? TERM_RDFT : TERM_DFT, choice.value), e.signal, e.kernel,
                          e.result};
    if (rank == 1) return along_one_axis(t, term->child[0], a, choice.variant >> ROWS_SHIFT, setting);
    const Term *forward = PRODUCT(t, a.transform, a.signal), *of_kernel = PRODUCT(t, a.transform, a.kernel),
               *back = PRODUCT(t, a.result, partner_of(t, a.transform));
    for (int64_t i = rank - 2, length = a.transform->columns;; i--) {
        int64_t n = outer_length(t->context, slidings[i], choice.variant, setting);
        const Term *dft = ATOM(t, TERM_DFT, n), *idft = ATOM(t, TERM_IDFT, n);
        e = embedded(t, slidings[i], n, choice.variant);
        length = checked_product(t->context, length, n);
        of_kernel = kron(t, PRODUCT(t, dft, e.kernel), of_kernel);
        if (i == 0)
            return fused_chain(t, (Flank){idft, e.result, back},
                               spectrum_of(t, term->child[0], of_kernel, length, setting),
                               (Flank){dft, e.signal, forward}, setting);
        forward = kron(t, PRODUCT(t, dft, e.signal), forward);
        back = kron_left_first(t, PRODUCT(t, e.result, idft), TERM_OVERWRITE, back);
    }
}

const Rule convolution_spectra = {"spectra", SUBJECT_ANY, lengths, through_spectra};
