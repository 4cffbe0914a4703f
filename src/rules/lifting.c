/* A bank of two filters on two phases, as lifting steps: Euclid's algorithm on its polyphase matrix. Only taps that are
 * written in the formula are factored, so that no plan's shape depends on supplied data. */
#include "rules/bank.h"

#include "formula/diagonal.h"
#include "rules/stretches.h"

#include <math.h>

enum { MOST_TAPS = 12, ROOM = 4 * MOST_TAPS, MOST_STEPS = 4 * MOST_TAPS };

/* Steps whose sums could grow to more than this many times the input would cost accuracy. */
static const long double MOST_GROWTH = 10;
/* Taps near 1 that were rounded to doubles cancel to about this. */
static const long double NEGLIGIBLE = 1e-15L;

/* Entry q weighs the phase's sample q - MOST_TAPS places on. */
typedef struct {
    long double at[ROOM];
} Polynomial;

/* phase[!from] += factor · phase[from], taken so many places on. */
typedef struct {
    int from, shift;
    long double factor;
} Step;

typedef struct {
    Polynomial matrix[2][2]; /* [filter][phase]; what is left to do after the steps */
    Step steps[MOST_STEPS];
    int step_count;
    long double scales[2]; /* that the filters were divided by */
    long double growth[2]; /* of each phase, less 1 */
} Lifting;

/* ROOM, or -1, for zero. */
static int end_of(const Polynomial *p, bool is_last) {
    int q = is_last ? ROOM - 1 : 0;
    while (q >= 0 && q < ROOM && fabsl(p->at[q]) <= NEGLIGIBLE) q += is_last ? -1 : 1;
    return q;
}

static int length_of(const Polynomial *p) { return (int)max64(end_of(p, true) - end_of(p, false) + 1, 0); }

/* Cancels one end of that filter's polynomial for the phase, against the other phase's. */
static bool cancel(Lifting *l, int filter, int phase, bool at_last) {
    const Polynomial *row = l->matrix[filter];
    int q = end_of(&row[phase], at_last), other = end_of(&row[!phase], at_last);
    Step step = {phase, q - other, row[phase].at[q] / row[!phase].at[other]};
    l->growth[!phase] += fabsl(step.factor) * (1 + l->growth[phase]);
    if (l->step_count == MOST_STEPS || l->growth[!phase] > MOST_GROWTH) return false;
    l->steps[l->step_count++] = step;
    for (int f = 0; f < 2; f++) {
        const Polynomial *by = &l->matrix[f][!phase];
        for (int i = end_of(by, false); i <= end_of(by, true); i++) {
            if (i + step.shift < 0 || i + step.shift >= ROOM) return false;
            l->matrix[f][phase].at[i + step.shift] -= step.factor * by->at[i];
        }
    }
    return true;
}

/* Leaves one tap for each filter. The ends take turns, which keeps a symmetric filter's steps symmetric. */
static bool factor(Lifting *l) {
    const Polynomial *low = l->matrix[0], *high = l->matrix[1];
    long double taps_size = 0;
    for (int q = 0; q < ROOM; q++) taps_size = hypotl(taps_size, hypotl(low[0].at[q], low[1].at[q]));
    int phase = length_of(&low[1]) > length_of(&low[0]);
    for (bool at_last = false; length_of(&low[0]) && length_of(&low[1]); at_last = !at_last) {
        if (length_of(&low[phase]) < length_of(&low[!phase])) phase = !phase;
        if (!cancel(l, 0, phase, at_last)) return false;
    }
    phase = length_of(&low[1]) > 0;
    if (length_of(&low[phase]) != 1 || length_of(&high[!phase]) != 1) return false;
    while (length_of(&high[phase]))
        if (!cancel(l, 1, phase, false)) return false;
    long double scales[] = {low[phase].at[end_of(&low[phase], false)], high[!phase].at[end_of(&high[!phase], false)]};
    return fmaxl(fabsl(scales[0]) * (1 + l->growth[phase]), fabsl(scales[1]) * (1 + l->growth[!phase])) <=
           MOST_GROWTH * taps_size;
}

/* NULL if it has none. The phases are two channels, or the even and odd samples of one. */
static const Lifting *lifting_of(Context *context, Bank b) {
    if (!b.taps || !b.form.is_real || b.taps->has_data || b.taps->second.length || b.form.filters != 2 ||
        b.channels * b.axis.hop != 2)
        return NULL;
    int64_t frame = b.taps->rows / 2, taps = frame / 2;
    if (frame % 2 || taps > MOST_TAPS) return NULL;
    Lifting *l = NEW(context, Lifting, 1);
    Diagonal entries = diagonal_open(context, b.taps, NULL);
    for (int64_t i = 0; i < 2 * frame; i++)
        l->scales[i / frame] = fmaxl(l->scales[i / frame], fabsl(diagonal_at(&entries, i).re));
    if (l->scales[0] == 0 || l->scales[1] == 0) return NULL;
    for (int64_t i = 0; i < 2 * frame; i++) {
        int64_t place = frame - 1 - i % frame;
        l->matrix[i / frame][b.channels == 2 ? place / taps : place % 2]
            .at[MOST_TAPS + (b.channels == 2 ? place % taps : place / 2)] =
            diagonal_at(&entries, i).re / l->scales[i / frame];
    }
    return factor(l) ? l : NULL;
}

/* A block repeats some steps of its neighbours', so only longer ones save anything. */
static void outputs_together(const Term *term, const Setting *setting, Choices *choices) {
    enum { TOGETHER = 4 };
    if (!lifting_of(choices->context, bank_in(choices->context, term))) return;
    offer(choices, TOGETHER, 0);
    if (setting->exhaustive) offer(choices, 2 * TOGETHER, 0);
}

/* The steps go round the frame. What wraps cancels in the outputs that are kept, or is never computed. */
static const Term *step_by_step(Terms *t, const Term *term, const Setting *setting, Choice outputs) {
    Bank b = bank_in(t->context, term);
    const Lifting *l = lifting_of(t->context, b);
    int64_t width = outputs.value + b.taps->rows / 4 - 1;
    Number one = number_decimal(1, 0), zero = number_decimal(0, 0);
    TermList steps = {0};
    const Term *results[2];
    for (int f = 0; f < 2; f++) {
        int phase = length_of(&l->matrix[f][1]), q = end_of(&l->matrix[f][phase], false);
        results[f] = PRODUCT(t, scaling(t, number_decimal(l->scales[f] * l->matrix[f][phase].at[q], 0), outputs.value),
                             window(t, outputs.value, width, 0), ATOM(t, TERM_ROTATION, width, q - MOST_TAPS),
                             window(t, width, 2 * width, phase * width));
    }
    PUSH(t->context, steps,
         PRODUCT(t, stride_permutation(t, 2 * outputs.value, outputs.value), on_one_input(t, results, 2)));
    for (const Step *s = l->steps + l->step_count; s-- > l->steps;) {
        Number c = number_decimal(s->factor, 0), mix[] = {one, s->from ? c : zero, s->from ? zero : c, one};
        const Term *turn =
            DIRECT_SUM(t, identity(t, width), ATOM(t, TERM_ROTATION, width, s->from ? s->shift : -s->shift));
        PUSH(t->context, steps, PRODUCT(t, inverse(t, turn), kron(t, matrix(t, mix, 2, 2), identity(t, width)), turn));
    }
    PUSH(t->context, steps, stride_permutation(t, 2 * width, b.axis.hop));
    return bank_loops(t, b, product(t, steps.items, steps.count), outputs.value, NULL, setting);
}

const Rule bank_lifting = {"lifting", SUBJECT_ANY, outputs_together, step_by_step};
