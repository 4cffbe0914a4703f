#include "rules/families.h"

/* The stage of radix r, with a the product of the radices before it in the list, and b that of those after it. */
typedef struct {
    const Term *radix, *twiddles; /* DFT(r) and T(rb, b) */
    int64_t n, a, r, b;
} Stage;

/* I(a) ⊗ ((DFT(r) ⊗ I(b)) · T(rb, b)), as one sweep of the array */
static const Term *cooley_tukey(Terms *t, Stage s) {
    return PRODUCT(t, kron(t, identity(t, s.a), kron(t, s.radix, identity(t, s.b))),
                   kron(t, identity(t, s.a), s.twiddles));
}

/* (DFT(r) ⊗ I(n/r)) · (T(rb, b) ⊗ I(a)) · (L(rb, r) ⊗ I(a)) */
static const Term *stockham(Terms *t, Stage s) {
    return PRODUCT(t, kron(t, s.radix, identity(t, s.n / s.r)), kron(t, s.twiddles, identity(t, s.a)),
                   exchanged(t, s.b, s.r, s.a));
}

/* L(n, r) · (I(n/r) ⊗ DFT(r)) · L(n, n/r) · (T(rb, b) ⊗ I(a)) · L(n, r), whose last three factors are a diagonal */
static const Term *pease(Terms *t, Stage s) {
    const Term *shuffle = stride_permutation(t, s.n, s.r);
    const Term *twiddles = s.b == 1
                               ? identity(t, s.n)
                               : PRODUCT(t, transposed(t, shuffle), kron(t, s.twiddles, identity(t, s.a)), shuffle);
    return PRODUCT(t, shuffle, kron(t, identity(t, s.n / s.r), s.radix), twiddles);
}

/* (DFT(r) ⊗ I(n/r)) · (T(rb, b) ⊗ I(a)) · L(n, r) */
static const Term *korn_lambiotte(Terms *t, Stage s) {
    return PRODUCT(t, kron(t, s.radix, identity(t, s.n / s.r)), kron(t, s.twiddles, identity(t, s.a)),
                   stride_permutation(t, s.n, s.r));
}

static const Term *(*const stages[ITERATIVE_FAMILIES / 2])(Terms *, Stage) = {cooley_tukey, stockham, pease,
                                                                              korn_lambiotte};

/* All but Stockham's start with a digit reversal. A DFT is symmetric, so the radices stay as they are in a transpose.
 */
static const Term *stage_by_stage(Terms *t, int family, const Term *dft, const Term *const *radices, int count) {
    bool in_frequency = family % 2;
    const Term **factors = NEW(t->context, const Term *, count + 1), **reversal = NEW(t->context, const Term *, count);
    Stage s = {.n = dft->rows, .a = 1};
    for (int i = 0; i < count; s.a *= s.r, i++) {
        s.radix = in_frequency ? transposed(t, radices[i]) : radices[i];
        s.r = s.radix->rows;
        s.b = s.n / s.a / s.r;
        s.twiddles = ATOM(t, TERM_TWIDDLE, s.r * s.b, s.b, root_order(dft) / s.a);
        factors[i] = stages[family / 2](t, s);
        reversal[count - 1 - i] = kron(t, identity(t, s.a), stride_permutation(t, s.r * s.b, s.r));
    }
    factors[count] = stages[family / 2] == stockham ? identity(t, s.n) : product(t, reversal, count);
    const Term *in_time = product(t, factors, count + 1);
    return in_frequency ? transposed(t, in_time) : in_time;
}

/* DFT(mn) = (DFT(m) ⊗ I(n)) · T(mn, n) · L(mn, m) · (DFT(n) ⊗ I(m)) */
static const Term *four_steps(Terms *t, const Term *dft, const Term *first, const Term *second) {
    int64_t m = first->rows, n = second->rows;
    return PRODUCT(t, kron(t, first, identity(t, n)), twiddles(t, dft, n), stride_permutation(t, m * n, m),
                   kron(t, second, identity(t, m)));
}

/* DFT(mn) = L(mn, m) · (I(n) ⊗ DFT(m)) · L(mn, n) · T(mn, n) · (I(m) ⊗ DFT(n)) · L(mn, m), each L a pass of its own */
static const Term *six_steps(Terms *t, const Term *dft, const Term *first, const Term *second) {
    int64_t m = first->rows, n = second->rows;
    const Term *stored = boundary(t, TERM_BUFFER, m * n);
    return PRODUCT(t, stride_permutation(t, m * n, m), stored, kron(t, identity(t, n), first), stored,
                   stride_permutation(t, m * n, n), twiddles(t, dft, n), stored, kron(t, identity(t, m), second),
                   stored, stride_permutation(t, m * n, m));
}

const Term *family_formula(Terms *t, int family, const Term *dft, const Term *const *radices, int count) {
    if (count == 1) return radices[0];
    if (family < ITERATIVE_FAMILIES) return stage_by_stage(t, family, dft, radices, count);
    int half = count / 2;
    int64_t m = 1;
    for (int i = 0; i < half; i++) m *= radices[i]->rows;
    const Term *first = family_formula(t, family, resized(t, dft, m), radices, half),
               *second = family_formula(t, family, resized(t, dft, dft->rows / m), radices + half, count - half);
    return family == ITERATIVE_FAMILIES ? four_steps(t, dft, first, second) : six_steps(t, dft, first, second);
}

/* The variant is the family. */
static void offer_family(const Term *dft, const Setting *setting, Choices *choices, unsigned family) {
    if (setting->in_kernel || setting->vec < vector_elements(setting->target) || setting->lanes > 1) return;
    int first = choices->list.count;
    offer_radices(dft->rows, setting, choices);
    for (int i = first; i < choices->list.count; i++) choices->list.items[i].variant = family;
}

static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    TermList radices = {0};
    int64_t rest = dft->rows;
    for (; rest % choice.value == 0; rest /= choice.value) PUSH(t->context, radices, resized(t, dft, choice.value));
    if (rest > 1) PUSH(t->context, radices, resized(t, dft, rest));
    return family_formula(t, (int)choice.variant, dft, radices.items, radices.count);
}

#define FAMILY(index, name)                                                                                            \
    static void radices_##index(const Term *dft, const Setting *setting, Choices *choices) {                           \
        offer_family(dft, setting, choices, index);                                                                    \
    }                                                                                                                  \
    static const Rule rule_##index = {name, SUBJECT_DFT, radices_##index, expand, .leaves_structure = true}

FAMILY(0, "cooley-tukey-dit");
FAMILY(1, "cooley-tukey-dif");
FAMILY(2, "stockham-dit");
FAMILY(3, "stockham-dif");
FAMILY(4, "pease-dit");
FAMILY(5, "pease-dif");
FAMILY(6, "korn-lambiotte-dit");
FAMILY(7, "korn-lambiotte-dif");
FAMILY(8, "four-step");
FAMILY(9, "six-step");

const Rule *const family_rules[] = {&rule_0, &rule_1, &rule_2, &rule_3, &rule_4, &rule_5,
                                    &rule_6, &rule_7, &rule_8, &rule_9, NULL};
