/* Filter banks from their definition, and by Karatsuba's rule. */
#include "rules/bank.h"

#include "formula/operands.h"
#include "kernel/unroll.h"
#include "rules/stretches.h"
#include "rules/two_stages.h"

Bank bank_in(Context *context, const Term *term) {
    bool has_columns = term->kind == TERM_KRONECKER && term->child[1]->kind == TERM_IDENTITY;
    const Term *bank = has_columns ? term->child[0] : term;
    if (bank->kind != TERM_BANK) return (Bank){0};
    Sliding axis = sliding_of(context, bank->child[1]);
    return (Bank){bank->child[0],
                  {bank->param[0], bank->rows, bank->param[2] != 0},
                  axis,
                  bank->columns / axis.length,
                  has_columns ? term->child[1]->rows : 1};
}

/* On [body's columns][count]. */
static const Term *pass_of(Terms *t, const Term *body, const Term *before, int64_t count, const Setting *setting) {
    const Term *pass = across(t, body, count, setting);
    if (!before) return pass;
    int64_t frame = before->rows / body->rows;
    return PRODUCT(t, pass, kron(t, before, identity(t, count)),
                   kron(t, ATOM(t, TERM_CYCLE, before->rows, frame), identity(t, count)));
}

/* Each lane has a block of its own, so with one output to a block, a tap is one unaligned load. */
static const Term *along_the_lanes(Terms *t, Bank b, const Term *body, int64_t outputs, const Term *before,
                                   const Setting *setting) {
    int64_t dropped = b.axis.count * b.form.filters - b.form.rows;
    Stretches stretches =
        stretches_of(b.axis, outputs, setting->vec > 1 ? copies_in_a_vector(body, setting) : 1, dropped > 0);
    const Term *parts[LENGTH(stretches.items)];
    for (int i = 0; i < stretches.count; i++) {
        Sliding s = stretches.items[i].blocks;
        int64_t all = s.count * body->rows,
                kept = stretches.items[i].kept * b.form.filters - (i + 1 == stretches.count) * dropped;
        parts[i] = PRODUCT(t, window(t, kept, all, 0), stride_permutation(t, all, s.count),
                           pass_of(t, body, before, s.count, setting),
                           on_axis(t, b.channels, ATOM(t, TERM_FRAMES, s.taps, s.count, 1, s.hop), 1),
                           on_axis(t, b.channels, sliding_extension(t, s), 1));
    }
    return on_one_input(t, parts, stretches.count);
}

const Term *bank_loops(Terms *t, Bank b, const Term *body, int64_t outputs, const Term *before,
                       const Setting *setting) {
    body = kernel(t, b.form.is_real ? PRODUCT(t, body, ATOM(t, TERM_REAL, body->columns)) : body);
    if (b.columns == 1) return along_the_lanes(t, b, body, outputs, before, setting);
    /* Whole rows at a time, so that the few that a block reads stay near. */
    const Term *all =
        block_by_block(t, pass_of(t, body, before, b.columns, setting), b.axis, outputs, b.channels, b.columns);
    return PRODUCT(t, on_axis(t, 1, window(t, b.form.rows, all->rows / b.columns, 0), b.columns), all);
}

/* In several chains, so that an addition need not wait for the one before it. */
static const Term *chained_sum(Terms *t, int64_t n) {
    enum { CHAINS = 4, SHORTEST_CHAIN = 4 };
    int64_t chains = max64(min64(CHAINS, n / SHORTEST_CHAIN), 1), each = ceiling_division(n, chains);
    return PRODUCT(t, sum_of_all(t, chains), kron(t, sum_of_all(t, each), identity(t, chains)),
                   window(t, each * chains, n, 0));
}

static const Term *direct_form(Terms *t, Bank b, int64_t outputs, const Setting *setting) {
    int64_t all = b.taps->rows, frame = all / b.form.filters;
    const Term *sums = kron(t, identity(t, b.form.filters), chained_sum(t, frame));
    const Term *taps = derived(t, kron(t, identity(t, b.form.filters), reversal(t, frame)), b.taps);
    if (taps->second.length) return bank_loops(t, b, sums, 1, taps, setting);
    const Term *each = PRODUCT(t, sums, taps, ATOM(t, TERM_CYCLE, all, frame));
    const Term *body = PRODUCT(t, kron(t, identity(t, outputs), each), exchanged(t, b.channels, outputs, b.axis.taps),
                               kron(t, identity(t, b.channels), frames(t, outputs, b.axis.taps, b.axis.hop)));
    return bank_loops(t, b, body, outputs, NULL, setting);
}

/* Where the lanes are across the frames, neighbouring outputs share their loads. */
static void outputs_together(const Term *term, const Setting *setting, Choices *choices) {
    enum { TOGETHER = 4, MOST_PRODUCTS = 1024 };
    Bank b = bank_in(choices->context, term);
    if (!b.taps) return;
    offer(choices, 1, 0);
    bool overlap = b.axis.taps > b.axis.hop && b.axis.count >= TOGETHER && !b.taps->second.length;
    if (overlap && (b.columns > 1 || setting->vec == 1 || setting->exhaustive) &&
        TOGETHER * b.taps->rows <= MOST_PRODUCTS)
        offer(choices, TOGETHER, 0);
}

static const Term *from_definition(Terms *t, const Term *term, const Setting *setting, Choice outputs) {
    Bank b = bank_in(t->context, term);
    return b.taps ? direct_form(t, b, outputs.value, setting) : term;
}

const Rule bank_direct = {"direct-filter", SUBJECT_ANY, outputs_together, from_definition, .supersedes_shape = true};

static void if_one_filter(const Term *term, const Setting *setting, Choices *choices) {
    enum { LEAST_TAPS = 8 };
    Bank b = bank_in(choices->context, term);
    if (b.taps && b.columns == 1 && b.taps->rows == b.axis.taps && b.axis.hop == 1 && b.axis.taps >= LEAST_TAPS)
        offer(choices, 0, 0);
}

static const Term *small_integers(Terms *t, const int *entries, int64_t rows, int64_t columns) {
    Number *numbers = NEW(t->context, Number, rows * columns);
    for (int64_t i = 0; i < rows * columns; i++) numbers[i] = number_decimal(entries[i], 0);
    return matrix(t, numbers, rows, columns);
}

/* With the reversed taps as pairs (g, h), and three neighbours (a, b, c) from each even place, the even outputs are
 * g∘(a - b) + (g + h)∘b, and the odd ones h∘(c - b) + (g + h)∘b: three filters of half the length at half the rate. */
static const Term *in_three_halves(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    Bank b = bank_in(t->context, term);
    int64_t k = b.axis.taps, half = (k + 1) / 2, pairs = (b.axis.count + 1) / 2, length = pairs + half - 1;
    Bank before = {NULL, {3, 3 * length, b.form.is_real}, b.axis, 1, 1},
         after = {NULL, {2, b.form.rows, b.form.is_real}, valid_sliding(pairs, 1, 1), 3, 1};
    before.axis.count = length;
    before.axis.taps = 3;
    before.axis.hop = 2;
    const Term *halves[3];
    for (int i = 0; i < 3; i++) {
        const Term *pick = kron(t, reversal(t, half), small_integers(t, (int[]){i<2, i> 0}, 1, 2));
        const Term *taps = derived(t, PRODUCT(t, pick, window(t, 2 * half, k, 0), reversal(t, k)), b.taps);
        halves[i] =
            direct_form(t, (Bank){taps, {1, pairs, b.form.is_real}, valid_sliding(pairs, half, 1), 1, 1}, 1, setting);
    }
    return PRODUCT(
        t, bank_loops(t, after, small_integers(t, (int[]){1, 1, 0, 0, 1, 1}, 2, 3), 1, NULL, setting),
        direct_sum(t, halves, 3), boundary(t, TERM_BUFFER, 3 * length), stride_permutation(t, 3 * length, 3),
        bank_loops(t, before, small_integers(t, (int[]){1, -1, 0, 0, 1, 0, 0, -1, 1}, 3, 3), 1, NULL, setting));
}

const Rule bank_karatsuba = {"karatsuba", SUBJECT_ANY, if_one_filter, in_three_halves};
