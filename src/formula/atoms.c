/* Terms without children: their names, and the arguments that each allows. */
#include "formula/atoms.h"

#include "base/integers.h"

enum {
    PLAIN = IS_BROKEN_DOWN | IS_PLACED | IS_PASS_FREE,
    GATHER = PLAIN | IS_SELECTION | IS_MOVE,
    PERMUTES = GATHER | IS_SCATTERABLE,
    SCALES = PLAIN | IS_DIAGONAL | IS_MOVE | IS_SCATTERABLE,
    MAX_LANES_IN_A_TAG = 64,
};

static const Spelling spellings[TERM_KIND_COUNT] = {
    [TERM_DFT] = {"DFT", "DFT(n)", 1, 1, IS_PASS_FREE},
    [TERM_IDFT] = {"IDFT", "IDFT(n)", 1, 1, IS_PASS_FREE},
    [TERM_IDENTITY] = {"I", "I(n)", 1, 1, PERMUTES | SCALES},
    [TERM_LANES] = {"lanes", "lanes(n, width)", 2, 2, PERMUTES | SCALES},
    [TERM_BUFFER] = {"buffer", "buffer(n, row, pitch)", 1, 3, (PERMUTES | SCALES) & ~IS_PASS_FREE},
    [TERM_IN_PLACE] = {"inplace", "inplace(n, row, pitch)", 1, 3, (PERMUTES | SCALES) & ~IS_PASS_FREE},
    [TERM_STRIDE] = {"L", "L(mn, m)", 2, 2, PERMUTES},
    [TERM_REVERSAL] = {"J", "J(n)", 1, 1, PERMUTES},
    [TERM_DIGIT_REVERSAL] = {"R", "R(n, radix)", 2, 2, PERMUTES},
    [TERM_WINDOW] = {"window", "window(rows, columns, start)", 2, 3, GATHER},
    [TERM_WRAP] = {"wrap", "wrap(rows, columns)", 2, 2, GATHER},
    [TERM_POWERS] = {"powers", "powers(prime, generator)", 2, 2, PERMUTES},
    [TERM_MODULAR] = {"modular", "modular(m, n, a, b)", 4, 4, PERMUTES},
    [TERM_TWIDDLE] = {"T", "T(mn, n)", 2, 3, SCALES},
    [TERM_RAMP] = {"ramp", "ramp(n, order)", 2, 2, SCALES},
    [TERM_CHIRP] = {"chirp", "chirp(n, order)", 2, 2, SCALES},
    [TERM_PERMUTATION] = {"perm", "perm(i, j, ...)", .traits = PERMUTES},
    [TERM_DIAGONAL] = {"diag", "diag(a, b, ...)", .traits = SCALES},
    [TERM_MATRIX] = {"matrix", "matrix([a, b], [c, d])", .traits = PLAIN & ~IS_PLACED},
    [TERM_INVERSE] = {"inverse", "inverse(P)"},
    [TERM_TABLE] = {"table", "table(A)"},
    [TERM_COMPACT] = {"compact", "compact(D)"},
    [TERM_KERNEL] = {"kernel", "kernel(A)"},
    [TERM_VEC] = {"vec", "vec(width, A)"},
    [TERM_DIRECT_SUM] = {"dsum", "dsum(A, B, ...)"},
};

const Spelling *spelling_of(TermKind kind) { return &spellings[kind]; }

int64_t default_parameter(TermKind kind, const int64_t *param, int index) {
    return kind == TERM_WINDOW ? 0 : param[kind == TERM_TWIDDLE ? 0 : index - 1];
}

static bool is_power_of(int64_t n, int64_t radix) {
    while (radix > 1 && n % radix == 0) n /= radix;
    return n == 1;
}

/* Whether (i, j) -> i·a + j·b modulo mn is one to one, in the way that the prime-factor algorithm needs. */
static bool is_modular_bijection(int64_t m, int64_t n, int64_t a, int64_t b) {
    return gcd(m, n) == 1 && a % n == 0 && b % m == 0 && gcd(a, m) == 1 && gcd(b, n) == 1;
}

/* What is wrong with the arguments, or NULL. The first is known to be positive. */
static const char *complaint(TermKind kind, const int64_t *p) {
    switch (kind) {
    case TERM_LANES:
        return is_power_of_two(p[1]) && p[1] <= MAX_LANES_IN_A_TAG ? NULL
                                                                   : "the width must be a power of two, up to 64";
    case TERM_BUFFER:
    case TERM_IN_PLACE:
        if (p[1] < 1 || p[0] % p[1] != 0) return "the row length must divide the size";
        return p[2] >= p[1] ? NULL : "the pitch must be at least the row length";
    case TERM_TWIDDLE:
        if (p[2] == 0) return "the order must not be zero";
        __attribute__((fallthrough));
    case TERM_STRIDE: return p[1] > 0 && p[0] % p[1] == 0 ? NULL : "the second argument must divide the first";
    case TERM_DIGIT_REVERSAL:
        return p[1] > 1 && is_power_of(p[0], p[1]) ? NULL : "the size must be a power of the radix";
    case TERM_WINDOW: return p[1] > 0 ? NULL : "sizes must be positive";
    case TERM_WRAP: return p[1] > 0 && p[1] <= p[0] ? NULL : "columns must be from 1 to rows";
    case TERM_POWERS:
        return is_prime(p[0]) && p[1] > 0 && is_primitive_root(p[1], p[0]) ? NULL
                                                                           : "it needs a prime and a primitive root";
    case TERM_MODULAR:
        return p[1] > 0 && is_modular_bijection(p[0], p[1], p[2], p[3])
                   ? NULL
                   : "m and n must be coprime, a a multiple of n coprime to m, and b a multiple of m coprime to n";
    case TERM_RAMP:
    case TERM_CHIRP: return p[1] != 0 ? NULL : "the order must not be zero";
    default: return NULL;
    }
}

static void check_arguments(Context *context, TermKind kind, const int64_t *p) {
    const char *synopsis = spellings[kind].synopsis;
    if (p[0] < 1)
        context_fail(context, WHORL_INVALID, "%s: the size must be positive, not %lld", synopsis, (long long)p[0]);
    if ((kind == TERM_DFT || kind == TERM_IDFT || kind == TERM_POWERS) && p[0] > MAX_TRANSFORM_LENGTH)
        context_fail(context, WHORL_TOO_LARGE, "%s: the length %lld is past the limit of 2^40", synopsis,
                     (long long)p[0]);
    for (int i = 0; i < MAX_PARAMETERS; i++)
        if (p[i] > MAX_SIZE || p[i] < -MAX_SIZE)
            context_fail(context, WHORL_TOO_LARGE, "%s: %lld is past the limit of 2^48", synopsis, (long long)p[i]);
    const char *reason = complaint(kind, p);
    if (reason)
        context_fail(context, WHORL_INVALID, "%s with %lld and %lld: %s", synopsis, (long long)p[0], (long long)p[1],
                     reason);
}

static bool is_identity_in_disguise(TermKind kind, const int64_t *p) {
    if (kind == TERM_STRIDE || kind == TERM_TWIDDLE) return p[1] == 1 || p[1] == p[0];
    if (kind == TERM_WINDOW) return p[0] == p[1] && p[2] == 0;
    return kind != TERM_IDENTITY && p[0] == 1 && kind != TERM_BUFFER && kind != TERM_IN_PLACE;
}

const Term *atom(Terms *t, TermKind kind, const int64_t param[MAX_PARAMETERS]) {
    check_arguments(t->context, kind, param);
    int64_t n = kind == TERM_MODULAR ? checked_product(t->context, param[0], param[1]) : param[0];
    if (kind != TERM_MODULAR && is_identity_in_disguise(kind, param)) return identity(t, n);
    Term draft = {.kind = kind, .traits = spellings[kind].traits, .rows = n, .columns = n};
    for (int i = 0; i < MAX_PARAMETERS; i++) draft.param[i] = param[i];
    if (kind == TERM_WINDOW || kind == TERM_WRAP) draft.columns = param[1];
    if (kind == TERM_WINDOW && param[2] >= 0 && param[2] + n <= draft.columns) draft.traits |= IS_SCATTERABLE;
    if (kind == TERM_LANES) draft.lanes = (int)param[1];
    if (is_boundary(&draft)) checked_product(t->context, n / param[1], param[2]);
    return term_intern(t, draft);
}

static Term literal(TermKind kind, int64_t rows, int64_t columns, int64_t count) {
    return (Term){.kind = kind, .traits = spellings[kind].traits, .rows = rows, .columns = columns, .count = count};
}

const Term *permutation(Terms *t, const int64_t *indices, int64_t n) {
    bool *seen = NEW(t->context, bool, n);
    for (int64_t i = 0; i < n; i++) {
        if (indices[i] < 0 || indices[i] >= n || seen[indices[i]])
            context_fail(t->context, WHORL_INVALID,
                         "perm needs each of 0 to %lld once, but %lld is repeated or out of range", (long long)n - 1,
                         (long long)indices[i]);
        seen[indices[i]] = true;
    }
    Term draft = literal(TERM_PERMUTATION, n, n, n);
    draft.indices = indices;
    return term_intern(t, draft);
}

const Term *diagonal(Terms *t, const Number *entries, int64_t n) {
    Term draft = literal(TERM_DIAGONAL, n, n, n);
    draft.numbers = entries;
    return term_intern(t, draft);
}

const Term *matrix(Terms *t, const Number *entries, int64_t rows, int64_t columns) {
    Term draft = literal(TERM_MATRIX, rows, columns, rows * columns);
    draft.numbers = entries;
    return term_intern(t, draft);
}

const Term *scaling(Terms *t, Number factor, int64_t n) { return kron(t, diagonal(t, &factor, 1), identity(t, n)); }
