/* Filters on a stream. Each is a filter of one block, behind the past that it needs. */
#include "formula/duals.h"
#include "formula/filters.h"
#include "formula/operands.h"
#include "rules/dft.h"
#include "rules/stretches.h"
#include "rules/two_stages.h"

/* After so many inputs the phases come round, with so many outputs. */
typedef struct {
    int64_t inputs, outputs, history;
} Period;

static Period period_of(const Term *filter) {
    int64_t up = filter->param[1], down = filter->param[2];
    return (Period){down / gcd(up, down), up / gcd(up, down), max64((filter->child[0]->rows - 1) / up, 1)};
}

/* The inputs that so many outputs in a row are made of, at most. */
static int64_t reach_of(const Term *filter, int64_t outputs) {
    Period p = period_of(filter);
    return p.history + min64(p.inputs, ceiling_division((outputs - 1) * p.inputs, p.outputs) + 1);
}

/* Into how many banks a period's outputs must be cut, equally if that can be; 0 if they would be too many. */
static int64_t banks_needed(const Term *filter) {
    enum { MOST_BANKS = 64, MOST_TAPS = 4 * MAX_BANK_TAPS }; /* past these, planning takes seconds */
    Period p = period_of(filter);
    if (p.outputs > MOST_TAPS / p.history || p.inputs > MOST_TAPS) return 0;
    int64_t uneven = 0;
    for (int64_t banks = 1; banks <= min64(MOST_BANKS, p.outputs); banks++) {
        int64_t each = ceiling_division(p.outputs, banks);
        if (reach_of(filter, each) > MAX_BANK_TAPS / each) continue;
        if (p.outputs % banks == 0) return banks;
        if (!uneven) uneven = banks;
    }
    return uneven;
}

static void if_few_zeros(const Term *term, const Setting *setting, Choices *choices) {
    enum { MOST_ZEROS = 16 }; /* between two samples */
    if (term->kind == TERM_FIR && (term->param[1] <= MOST_ZEROS || !banks_needed(term))) offer(choices, 0, 0);
}

static const Term *at_high_rate(Terms *t, const Term *filter, const Setting *setting, Choice unused) {
    return (filter->param[1] * filter->param[2] > 1 ? fir_between_rates : fir_at_high_rate)(t, filter);
}

const Rule fir_history = {"history", SUBJECT_ANY, if_few_zeros, at_high_rate};

static void if_resampling(const Term *term, const Setting *setting, Choices *choices) {
    if (term->kind == TERM_FIR && term->param[1] * term->param[2] > 1 && banks_needed(term)) offer(choices, 0, 0);
}

/* Output f of a period meets tap f·down - q·up on its input q. So no zero is multiplied, and no output is dropped. */
static const Term *some_phases(Terms *t, const Term *filter, int64_t first, int64_t outputs) {
    Period p = period_of(filter);
    int64_t up = filter->param[1], down = filter->param[2], count = filter->columns / p.inputs;
    Sliding axis = {
        count,      reach_of(filter, outputs), p.inputs, p.history + filter->columns, first * p.inputs / p.outputs,
        BORDER_ZERO};
    int64_t latest = axis.start + axis.taps - 1 - p.history;
    const Term *phases = ATOM(t, TERM_FRAMES, outputs, axis.taps, down, up);
    const Term *taps =
        derived(t, PRODUCT(t, phases, window(t, phases->columns, filter->child[0]->rows, first * down - latest * up)),
                filter->child[0]);
    return bank(t, (BankForm){outputs, count * outputs, term_is(filter, TAKES_REAL)}, taps, sliding_term(t, axis));
}

static const Term *by_phases(Terms *t, const Term *filter, const Setting *setting, Choice unused) {
    Period p = period_of(filter);
    int64_t banks = max64(banks_needed(filter), 1), each = ceiling_division(p.outputs, banks),
            count = filter->columns / p.inputs;
    const Term *past = ATOM(t, TERM_PAST, p.history, filter->columns), **parts = NEW(t->context, const Term *, banks);
    for (int64_t i = 0; i < banks; i++) parts[i] = some_phases(t, filter, i * each, each);
    if (banks == 1) return PRODUCT(t, *parts, past);
    return PRODUCT(t, kron(t, identity(t, count), window(t, p.outputs, banks * each, 0)),
                   exchanged(t, banks, count, each), on_one_input(t, parts, (int)banks),
                   boundary(t, TERM_BUFFER, past->rows), past);
}

const Rule fir_polyphase = {"polyphase", SUBJECT_ANY, if_resampling, by_phases};

static void if_short_blocks(const Term *term, const Setting *setting, Choices *choices) {
    enum { MOST_PARTS = 8192 }; /* their sum is one kernel */
    if (term->kind != TERM_FIR || term->param[1] * term->param[2] > 1) return;
    int64_t parts = ceiling_division(term->child[0]->rows, term->columns);
    if (parts > 1 && parts <= MOST_PARTS && term->columns > 1) offer(choices, parts, 0);
}

/* The response in parts as long as a block, each by overlap-save. They share the spectra of the past blocks, and their
 * sum needs one inverse. Each strip of frequencies goes from the state to the sum while it is near. */
static const Term *in_parts(Terms *t, const Term *filter, const Setting *setting, Choice choice) {
    const Term *taps = filter->child[0];
    int64_t n = filter->columns, parts = choice.value;
    const Term *transform = ATOM(t, term_is(filter, TAKES_REAL) ? TERM_RDFT : TERM_DFT, 2 * n);
    int64_t m = transform->rows;
    const Term *spectra = derived(t,
                                  PRODUCT(t, scaling(t, number_symbolic(NUMBER_RATIO, 2 * n, 1), parts * m),
                                          kron(t, identity(t, parts), PRODUCT(t, transform, window(t, 2 * n, n, 0))),
                                          on_axis(t, 1, reversal(t, parts), n), window(t, parts * n, taps->rows, 0)),
                                  taps);
    return PRODUCT(t, window(t, n, 2 * n, n), partner_of(t, transform),
                   across(t, kernel(t, sum_of_all(t, parts)), m, setting), stored(t, spectra, setting),
                   boundary(t, TERM_FUSED, parts * m), across(t, ATOM(t, TERM_PAST, parts - 1, 1), m, setting),
                   transform, ATOM(t, TERM_PAST, n, n));
}

const Rule fir_partitioned = {"partitioned", SUBJECT_ANY, if_short_blocks, in_parts};
