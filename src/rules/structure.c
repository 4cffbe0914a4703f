/* Rules that fit any formula to the machine, whatever it computes. */
#include "rules/dft.h"

static void if_small(const Term *term, const Setting *setting, Choices *choices) {
    enum { MAX_LEAVES = 4096, MAX_VECTORS = 40 }; /* with more, a buffer is cheaper than the spills */
    if (setting->in_kernel || term_is(term, IS_MOVE) || !term_is(term, IS_PASS_FREE) || is_obligation(term)) return;
    int64_t longest =
        max64(largest_radix(setting), setting->vec > 1 ? (int64_t)MAX_VECTORS * copies_in_a_vector(term, setting) : 0);

    if ((term->widest <= longest && term->leaves <= MAX_LEAVES) || term->kind == TERM_MATRIX) offer(choices, 0, 0);
}

static const Term *in_kernel(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    return kernel(t, term);
}

const Rule make_kernel = {"kernel", SUBJECT_ANY, if_small, in_kernel};

enum { RIGHT_FIRST, LEFT_FIRST };

static void if_two_factors(const Term *term, const Setting *setting, Choices *choices) {
    if (term->kind != TERM_KRONECKER || term_is(term, IS_MOVE)) return;
    const Term *left = term->child[0], *right = term->child[1];
    if (is_repetition(left) || is_repetition(right)) return;
    offer(choices, RIGHT_FIRST, 0);
    /* With padding or cuts, one order has fewer rows or columns to transform. */
    bool commute =
        term_is(term, IS_LINEAR) || (term_is(left, TAKES_REAL | GIVES_REAL) && term_is(right, TAKES_REAL | GIVES_REAL));
    if (commute && !setting->in_kernel && (left->rows < left->columns || right->rows > right->columns))
        offer(choices, LEFT_FIRST, 0);
}

static const Term *one_factor_at_a_time(Terms *t, const Term *term, const Setting *setting, Choice order) {
    if (order.value == LEFT_FIRST) return kron_left_first(t, term->child[0], TERM_IN_PLACE, term->child[1]);
    const Term *apart = kron_as_product(t, term), *last = apart->child[0];
    /* A factor that only moves needs no pass, and so no place for one. */
    if (setting->in_kernel || term_is(last, IS_MOVE) || term_is(apart->child[1], IS_MOVE)) return apart;
    return PRODUCT(t, last, boundary(t, TERM_IN_PLACE, last->columns), apart->child[1]);
}

const Rule row_column = {"row-column", SUBJECT_ANY, if_two_factors, one_factor_at_a_time};

/* Only where strips would crowd the cache. Each row of a panel is about a kilobyte. */
static void offer_panels(const Term *columns, const Setting *setting, Choices *choices) {
    enum { BEST_LINES = 16 };
    const Machine *machine = &setting->target->machine;
    int64_t count = columns->child[1]->rows,
            line = machine->line_bytes / (reals_in_an_element(columns->child[0]) * setting->target->real_bytes);
    if (setting->in_kernel || !strip_crowding(columns, setting) || count % (BEST_LINES * line) != 0) return;
    for (int64_t lines = BEST_LINES; lines >= (setting->exhaustive ? BEST_LINES / 4 : BEST_LINES); lines /= 2)
        offer(choices, 1, (unsigned)(lines * line));
}

/* The variant is the width of a panel, or 0 for strips. */
static void identity_sides(const Term *term, const Setting *setting, Choices *choices) {
    if (!has_lanes_for(term, setting) || term->kind != TERM_KRONECKER || term->lanes || term->has_imports ||
        term->calls_blas || term_is(term, IS_MOVE))
        return;
    if (term->child[0]->kind == TERM_BANK) return; /* its own rules fill the lanes */
    for (int side = 0; side < 2; side++)
        if (term->child[side]->kind == TERM_IDENTITY && (side || !must_stream(term, setting))) offer(choices, side, 0);
    if (term->child[1]->kind == TERM_IDENTITY) offer_panels(term, setting, choices);
}

/* A ⊗ I(n) = A ⊗ lanes(n), and the same on the left */
static const Term *bind_lanes(Terms *t, const Term *term, const Setting *setting, Choice side) {
    const Term *children[] = {term->child[0], term->child[1]};
    int width = copies_in_a_vector(term, setting);
    children[side.value] =
        ATOM(t, TERM_LANES, children[side.value]->rows, width, side.variant ? side.variant : (unsigned)width);
    return kron(t, children[0], children[1]);
}

const Rule vec_lanes = {"vec-lanes", SUBJECT_ANY, identity_sides, bind_lanes};

static void half_width(const Term *dft, const Setting *setting, Choices *choices) {
    bool cannot_fill =
        dft->param[0] < (int64_t)setting->vec * copies_in_a_vector(dft, setting) || is_prime(dft->param[0]);
    if (setting->in_kernel && setting->vec > 1 && cannot_fill) offer(choices, setting->vec / 2, 0);
}

static const Term *with_fewer_lanes(Terms *t, const Term *dft, const Setting *setting, Choice width) {
    return vec(t, width.value, dft);
}

const Rule vec_narrower = {"vec-narrower", SUBJECT_TRANSFORM, half_width, with_fewer_lanes};

static void if_short_rows(const Term *term, const Setting *setting, Choices *choices) {
    Repeated rows = as_repeated(term);
    if (!rows.body || !rows.in_front || rows.copies->kind != TERM_IDENTITY || !is_transform(rows.body) ||
        setting->in_kernel)
        return;
    int64_t longest = (int64_t)copies_in_a_vector(rows.body, setting) * setting->target->machine.registers / 2;
    /* An odd row is a direct sum, whose slices of a real DFT's rows would be maps. */
    bool can_part = rows.copies->rows % 2 == 0 || rows.body->rows == rows.body->columns;
    if (setting->vec > 1 && rows.body->widest <= longest && can_part) offer(choices, 0, 0);
}

/* I(2p) ⊗ A = I(p) ⊗ (I(2) ⊗ A), with the two in step, so that each fills the other's waits */
static const Term *in_pairs(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    const Term *body = term->child[1];
    int64_t count = term->child[0]->rows;
    const Term *pairs = kron(t, identity(t, count / 2), kernel(t, kron(t, lanes(t, 2, 1), body)));
    return count % 2 ? DIRECT_SUM(t, pairs, body) : pairs;
}

const Rule pair_rows = {"pair-rows", SUBJECT_ANY, if_short_rows, in_pairs};
