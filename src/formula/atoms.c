/* Terms without children: their names, and the arguments that each allows. */
#include "formula/atoms.h"
#include "formula/selection.h"

#include "base/integers.h"

enum {
    PLAIN = IS_BROKEN_DOWN | IS_PLACED | IS_PASS_FREE,
    LOOKS_UP = PLAIN | IS_SELECTION | IS_MOVE | IS_LINEAR | KEEPS_REAL,
    GATHER = LOOKS_UP | IS_PIECEWISE,
    PERMUTES = LOOKS_UP | IS_SCATTERABLE,
    RELABELS = PERMUTES | IS_DIGITWISE | IS_PIECEWISE,
    SCALES = PLAIN | IS_DIAGONAL | IS_MOVE | IS_SCATTERABLE | IS_LINEAR | IS_PIECEWISE,
    REGROUPS = PLAIN | IS_MOVE | IS_SCATTERABLE | IS_PIECEWISE,
    BOUNDARY = (RELABELS | SCALES) & ~IS_PASS_FREE,
    DIRECTIVE = (RELABELS | SCALES) & ~IS_BROKEN_DOWN,
    REAL_TO_REAL = IS_PASS_FREE | TAKES_REAL | GIVES_REAL | KEEPS_REAL,
};

static const Spelling spellings[TERM_KIND_COUNT] = {
    [TERM_DFT] = {"DFT", "DFT(n)", 1, 1, IS_PASS_FREE | IS_LINEAR},
    [TERM_IDFT] = {"IDFT", "IDFT(n)", 1, 1, IS_PASS_FREE | IS_LINEAR},
    [TERM_RDFT] = {"RDFT", "RDFT(n)", 1, 1, IS_PASS_FREE | TAKES_REAL},
    [TERM_IRDFT] = {"IRDFT", "IRDFT(n)", 1, 1, IS_PASS_FREE | GIVES_REAL},
    [TERM_R2HC] = {"R2HC", "R2HC(n)", 1, 1, REAL_TO_REAL},
    [TERM_HC2R] = {"HC2R", "HC2R(n)", 1, 1, REAL_TO_REAL},
    [TERM_DHT] = {"DHT", "DHT(n)", 1, 1, REAL_TO_REAL},
    [TERM_DCT1] = {"DCT1", "DCT1(n)", 1, 1, REAL_TO_REAL},
    [TERM_DCT2] = {"DCT2", "DCT2(n)", 1, 1, REAL_TO_REAL},
    [TERM_DCT3] = {"DCT3", "DCT3(n)", 1, 1, REAL_TO_REAL},
    [TERM_DCT4] = {"DCT4", "DCT4(n)", 1, 1, REAL_TO_REAL},
    [TERM_DST1] = {"DST1", "DST1(n)", 1, 1, REAL_TO_REAL},
    [TERM_DST2] = {"DST2", "DST2(n)", 1, 1, REAL_TO_REAL},
    [TERM_DST3] = {"DST3", "DST3(n)", 1, 1, REAL_TO_REAL},
    [TERM_DST4] = {"DST4", "DST4(n)", 1, 1, REAL_TO_REAL},
    [TERM_MDCT] = {"MDCT", "MDCT(n)", 1, 1, REAL_TO_REAL},
    [TERM_IMDCT] = {"IMDCT", "IMDCT(n)", 1, 1, REAL_TO_REAL},
    [TERM_WHT] = {"WHT", "WHT(n)", 1, 1, REAL_TO_REAL},
    [TERM_SWHT] = {"SWHT", "SWHT(n)", 1, 1, REAL_TO_REAL},
    [TERM_MATMUL] = {"MatMul", "MatMul(m, k, n)", 1, 3, REAL_TO_REAL & ~IS_PASS_FREE},
    [TERM_GEMM] = {"gemm", "gemm(m, k, n)", 1, 3, (REAL_TO_REAL | PLAIN) & ~IS_PASS_FREE},
    [TERM_POWER] = {"power", "power(n)", 1, 1, (PLAIN & ~IS_PLACED) | GIVES_REAL},
    [TERM_PAST] = {"past", "past(m, n)", 2, 2, (PLAIN & ~IS_PASS_FREE) | IS_LINEAR | KEEPS_REAL},
    [TERM_REAL] = {"real", "real(n)", 1, 1, REGROUPS | TAKES_REAL | GIVES_REAL | KEEPS_REAL},
    [TERM_PACK] = {"pack", "pack(n)", 1, 1, REGROUPS | TAKES_REAL},
    [TERM_UNPACK] = {"unpack", "unpack(n)", 1, 1, REGROUPS | GIVES_REAL},
    [TERM_IDENTITY] = {"I", "I(n)", 1, 1, RELABELS | SCALES},
    [TERM_LANES] = {"lanes", "lanes(n, width, panel)", 2, 3, RELABELS | SCALES},
    [TERM_EACH] = {"each", "each(n)", 1, 1, RELABELS | SCALES},
    [TERM_BUFFER] = {"buffer", "buffer(n, row, pitch)", 1, 3, BOUNDARY},
    [TERM_IN_PLACE] = {"inplace", "inplace(n, row, pitch)", 1, 3, BOUNDARY},
    [TERM_FUSED] = {"fused", "fused(n, row, pitch)", 1, 3, BOUNDARY},
    [TERM_OVERWRITE] = {"overwrite", "overwrite(n, row, pitch)", 1, 3, BOUNDARY},
    [TERM_PREFETCH] = {"prefetch", "prefetch(n)", 1, 1, BOUNDARY},
    [TERM_BYPASS] = {"bypass", "bypass(n)", 1, 1, BOUNDARY},
    [TERM_VECTOR] = {"vector", "vector(n)", 1, 1, DIRECTIVE},
    [TERM_PARALLEL] = {"parallel", "parallel(n, threads)", 1, 2, DIRECTIVE},
    [TERM_BLOCK] = {"block", "block(n, ranks, block, rank stride)", 2, 4, DIRECTIVE},
    [TERM_CYCLIC] = {"cyclic", "cyclic(n, ranks, block, rank stride)", 2, 4, DIRECTIVE},
    [TERM_BRICKS] = {"bricks", "bricks(n, most)", 2, 2, DIRECTIVE},
    [TERM_ALL_TO_ALL] = {"alltoall", "alltoall(n, chunks)", 1, 2, DIRECTIVE},
    [TERM_PAIRWISE] = {"pairwise", "pairwise(n, chunks)", 1, 2, DIRECTIVE},
    [TERM_SHARED] = {"shared", "shared(n)", 1, 1, DIRECTIVE},
    [TERM_STRIDE] = {"L", "L(mn, m)", 2, 2, RELABELS},
    [TERM_REVERSAL] = {"J", "J(n)", 1, 1, RELABELS},
    [TERM_DIGIT_REVERSAL] = {"R", "R(n, radix)", 2, 2, RELABELS},
    [TERM_WINDOW] = {"window", "window(rows, columns, start)", 2, 3, GATHER},
    [TERM_CYCLE] = {"cycle", "cycle(rows, columns)", 2, 2, GATHER},
    [TERM_FRAMES] = {"frames", "frames(count, length, hop, step)", 3, 4, GATHER},
    [TERM_EXTENSION] = {"extend", "extend(rows, columns, start, border)", 4, 4, GATHER},
    [TERM_ROTATION] = {"rotate", "rotate(n, start)", 2, 2, GATHER | IS_SCATTERABLE},
    [TERM_FOLD] = {"fold", "fold(n)", 1, 1, GATHER | IS_SCATTERABLE},
    [TERM_POWERS] = {"powers", "powers(prime, generator)", 2, 2, PERMUTES},
    [TERM_MODULAR] = {"modular", "modular(m, n, a, b)", 4, 4, PERMUTES},
    [TERM_TWIDDLE] = {"T", "T(mn, n)", 2, 3, SCALES},
    [TERM_RAMP] = {"ramp", "ramp(n, order)", 2, 2, SCALES},
    [TERM_CHIRP] = {"chirp", "chirp(n, order)", 2, 2, SCALES},
    [TERM_PERMUTATION] = {"perm", "perm(i, j, ...)", .traits = PERMUTES},
    [TERM_DIAGONAL] = {"diag", "diag(a, b, ...)", .traits = SCALES},
    [TERM_MATRIX] = {"matrix", "matrix([a, b], [c, d])", .traits = (PLAIN & ~IS_PLACED) | IS_LINEAR},
    [TERM_DATA] = {"data", "data(name, n)", .traits = SCALES},
    [TERM_INVERSE] = {"inverse", "inverse(A)"},
    [TERM_TABLE] = {"table", "table(A)"},
    [TERM_SECOND] = {"second", "second(A)"},
    [TERM_FIR] = {"FIR", "FIR(taps, n, up, down)"},
    [TERM_COMPACT] = {"compact", "compact(D)"},
    [TERM_IMPORT] = {"import", "import(function, A)"},
    [TERM_KERNEL] = {"kernel", "kernel(A)"},
    [TERM_PAR] = {"par", "par(threads, A)"},
    [TERM_DIST] = {"dist", "dist(ranks, A)"},
    [TERM_VEC] = {"vec", "vec(width, A)"},
    [TERM_STREAM] = {"stream", "stream(bytes, packet, A)"},
    [TERM_PRODUCT] = {NULL, "product(i = 0..7, A)"},
    [TERM_KRONECKER] = {NULL, "kron(i = 0..7, A)"},
    [TERM_DIRECT_SUM] = {"dsum", "dsum(A, B, ...)"},
    [TERM_WITH] = {"with", "with(B, A)"},
    [TERM_AROUND] = {"around", "around(X, D)"},
    [TERM_CONVOLUTION] = {"CONV", "CONV(kernel, full(n, k), ...)"},
    [TERM_BANK] = {"bank", "bank(filters, rows, is real, taps, frames)"},
};

const Spelling *spelling_of(TermKind kind) { return &spellings[kind]; }

int64_t default_parameter(TermKind kind, const int64_t *param, int index) {
    if (kind == TERM_BLOCK && index == 2)
        return ceiling_division(min64(max64(param[0], 1), MAX_SIZE), min64(max64(param[1], 1), MAX_SIZE));
    if (kind >= TERM_BLOCK && kind <= TERM_PAIRWISE) return index < 3;
    if (kind == TERM_FRAMES) return 1;
    return kind == TERM_WINDOW || kind == TERM_PARALLEL ? 0 : param[kind == TERM_TWIDDLE ? 0 : index - 1];
}

int integers_written(const Term *atom) {
    int count = spellings[atom->kind].total;
    while (count > spellings[atom->kind].required &&
           atom->param[count - 1] == default_parameter(atom->kind, atom->param, count - 1))
        count--;
    return count;
}

static bool is_power_of(int64_t n, int64_t radix) {
    while (radix > 1 && n % radix == 0) n /= radix;
    return n == 1;
}

/* Whether (i, j) -> i·a + j·b modulo mn is one to one, in the way that the prime-factor algorithm needs. */
static bool is_modular_bijection(int64_t m, int64_t n, int64_t a, int64_t b) {
    return gcd(m, n) == 1 && a % n == 0 && b % m == 0 && gcd(a, m) == 1 && gcd(b, n) == 1;
}

static const char *complaint_about_lanes(int64_t n, int64_t width, int64_t panel) {
    if (panel != width && (panel < width || panel > n))
        return "a panel must be wider than the lanes, and within the size";
    return is_power_of_two(width) && width <= MAX_LANES_IN_A_TAG ? NULL : "the width must be a power of two, up to 64";
}

static const char *complaint_about_distribution(TermKind kind, const int64_t *p) {
    if (p[1] < 1 || p[1] > MAX_RANKS) return "there must be from 1 to 2^24 ranks";
    if (p[2] < 1 || p[3] < 0 || p[3] > MAX_RANKS)
        return "the block must be positive, and the rank stride from 0 to 2^24";
    return kind == TERM_BLOCK && p[2] < ceiling_division(p[0], p[1]) ? "those blocks do not cover it; use cyclic"
                                                                     : NULL;
}

static const char *complaint_about_signals(TermKind kind, const int64_t *p) {
    switch (kind) {
    case TERM_WHT:
    case TERM_SWHT: return is_power_of_two(p[0]) ? NULL : "the length must be a power of two";
    case TERM_MATMUL:
    case TERM_GEMM:
        return min64(p[1], p[2]) > 0 && max64(p[0], max64(p[1], p[2])) <= INT32_MAX
                   ? NULL
                   : "sizes must be from 1 to 2^31 - 1";
    case TERM_FRAMES:
        return p[1] > 0 && p[2] > 0 && p[3] > 0 ? NULL : "the length, the hop and the step must be positive";
    case TERM_EXTENSION:
        return p[1] > 0 && p[3] >= 0 && p[3] < BORDER_COUNT ? NULL
                                                            : "sizes must be positive, and the border from 0 to 5";
    default: return NULL;
    }
}

/* What is wrong with the arguments, or NULL. The first is known to be positive. */
static const char *complaint(TermKind kind, const int64_t *p) {
    switch (kind) {
    case TERM_DCT1: return p[0] > 1 ? NULL : "the length must be at least 2";
    case TERM_MDCT:
    case TERM_IMDCT: return p[0] % 2 == 0 ? NULL : "the length must be even";
    case TERM_LANES: return complaint_about_lanes(p[0], p[1], p[2]);
    case TERM_PARALLEL: return p[1] >= 0 && p[1] <= MAX_THREADS ? NULL : "there must be from 1 to 1024 threads";
    case TERM_BLOCK:
    case TERM_CYCLIC: return complaint_about_distribution(kind, p);
    case TERM_ALL_TO_ALL:
    case TERM_PAIRWISE: return p[1] >= 1 && p[1] <= MAX_CHUNKS ? NULL : "there must be from 1 to 64 chunks";
    case TERM_BUFFER:
    case TERM_IN_PLACE:
    case TERM_FUSED:
    case TERM_OVERWRITE:
        if (p[1] < 1 || p[0] % p[1] != 0) return "the row length must divide the size";
        return p[2] >= p[1] ? NULL : "the pitch must be at least the row length";
    case TERM_TWIDDLE:
        if (p[2] == 0) return "the order must not be zero";
        __attribute__((fallthrough));
    case TERM_STRIDE: return p[1] > 0 && p[0] % p[1] == 0 ? NULL : "the second argument must divide the first";
    case TERM_DIGIT_REVERSAL:
        return p[1] > 1 && is_power_of(p[0], p[1]) ? NULL : "the size must be a power of the radix";
    case TERM_WINDOW:
    case TERM_PAST:
    case TERM_CYCLE: return p[1] > 0 ? NULL : "sizes must be positive";
    case TERM_POWERS:
        return is_prime(p[0]) && p[1] > 0 && is_primitive_root(p[1], p[0]) ? NULL
                                                                           : "it needs a prime and a primitive root";
    case TERM_MODULAR:
        return p[1] > 0 && is_modular_bijection(p[0], p[1], p[2], p[3])
                   ? NULL
                   : "m and n must be coprime, a a multiple of n coprime to m, and b a multiple of m coprime to n";
    case TERM_RAMP:
    case TERM_CHIRP: return p[1] != 0 ? NULL : "the order must not be zero";
    default: return complaint_about_signals(kind, p);
    }
}

static void check_arguments(Context *context, TermKind kind, const int64_t *p) {
    const char *synopsis = spellings[kind].synopsis;
    if (p[0] < 1)
        context_fail(context, WHORL_INVALID, "%s: the size must be positive, not %lld", synopsis, (long long)p[0]);
    if ((kind <= TERM_SWHT || kind == TERM_POWERS) && p[0] > MAX_TRANSFORM_LENGTH)
        context_fail(context, WHORL_TOO_LARGE, "%s: the length %lld is past the limit of 2^40", synopsis,
                     (long long)p[0]);
    for (int i = 0; i < MAX_PARAMETERS; i++)
        if (p[i] > MAX_SIZE || p[i] < -MAX_SIZE)
            context_fail(context, WHORL_TOO_LARGE, "%s: %lld is past the limit of 2^48", synopsis, (long long)p[i]);
    const char *reason = complaint(kind, p);
    if (!reason) return;
    Text given = text_create(context);
    for (int i = 0; i < spellings[kind].total; i++) text_print(&given, "%s%lld", i ? ", " : "", (long long)p[i]);
    context_fail(context, WHORL_INVALID, "%s with %s: %s", synopsis, given.bytes, reason);
}

static bool is_identity_in_disguise(const Term *atom) {
    const int64_t *p = atom->param;
    if (atom->kind == TERM_IDENTITY || is_boundary(atom) || !term_is(atom, IS_LINEAR) || atom->rows != atom->columns)
        return false;
    if (atom->kind == TERM_STRIDE || atom->kind == TERM_TWIDDLE) return p[1] == 1 || p[1] == p[0];
    if (atom->kind == TERM_WINDOW) return p[2] == 0;
    if (atom->kind == TERM_FRAMES) return false; /* it names a filter's axis */
    return atom->rows == 1 || atom->kind == TERM_CYCLE;
}

static void set_sizes(Context *context, Term *atom) {
    const int64_t *p = atom->param;
    int64_t n = atom->rows = atom->columns = p[0];
    switch (atom->kind) {
    case TERM_RDFT: atom->rows = n / 2 + 1; break;
    case TERM_IRDFT: atom->columns = n / 2 + 1; break;
    case TERM_MDCT:
    case TERM_PACK: atom->columns = checked_product(context, 2, n); break;
    case TERM_IMDCT:
    case TERM_UNPACK: atom->rows = checked_product(context, 2, n); break;
    case TERM_WINDOW:
    case TERM_EXTENSION:
    case TERM_CYCLE: atom->columns = p[1]; break;
    case TERM_PAST: atom->rows = checked_sum(context, n, atom->columns = p[1]); break;
    case TERM_FRAMES:
        atom->rows = checked_product(context, n, p[1]);
        atom->columns =
            checked_sum(context, checked_product(context, n - 1, p[2]) + 1, checked_product(context, p[1] - 1, p[3]));
        break;
    case TERM_MATMUL:
    case TERM_GEMM:
        atom->rows = checked_product(context, n, p[2]);
        atom->columns = checked_product(context, n, p[1]);
        atom->second = (SecondArray){checked_product(context, p[1], p[2]), true};
        break;
    case TERM_MODULAR: atom->rows = atom->columns = checked_product(context, n, atom->param[1]); break;
    default: break;
    }
}

const Term *atom(Terms *t, TermKind kind, const int64_t param[MAX_PARAMETERS]) {
    const Term *known = known_atom(t, kind, param);
    if (known) return known;
    check_arguments(t->context, kind, param);
    Term draft = {.kind = kind, .traits = spellings[kind].traits};
    for (int i = 0; i < MAX_PARAMETERS; i++) draft.param[i] = param[i];
    set_sizes(t->context, &draft);
    if (is_identity_in_disguise(&draft)) return identity(t, draft.rows);
    if (kind == TERM_WINDOW && param[2] >= 0 && param[2] + draft.rows <= draft.columns) draft.traits |= IS_SCATTERABLE;
    draft.has_directives = is_directive(&draft);
    draft.has_state = kind == TERM_PAST;
    draft.has_squares = kind == TERM_POWER;
    draft.calls_blas = kind == TERM_GEMM || kind == TERM_MATMUL;
    if (kind == TERM_LANES) draft.lanes = (int)param[1];
    if (is_boundary(&draft)) checked_product(t->context, draft.rows / param[1], param[2]);
    return term_intern(t, draft);
}

static Term literal(TermKind kind, int64_t rows, int64_t columns, int64_t count) {
    return (Term){.kind = kind, .traits = spellings[kind].traits, .rows = rows, .columns = columns, .count = count};
}

static const Term *with_numbers(Terms *t, Term draft, const Number *entries) {
    draft.numbers = entries;
    draft.traits |= KEEPS_REAL;
    for (int64_t i = 0; i < draft.count; i++)
        if (entries[i].value.im != 0) draft.traits &= ~(unsigned)KEEPS_REAL;
    return term_intern(t, draft);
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
    return with_numbers(t, literal(TERM_DIAGONAL, n, n, n), entries);
}

const Term *matrix(Terms *t, const Number *entries, int64_t rows, int64_t columns) {
    return with_numbers(t, literal(TERM_MATRIX, rows, columns, rows * columns), entries);
}

const Term *scaling(Terms *t, Number factor, int64_t n) { return kron(t, diagonal(t, &factor, 1), identity(t, n)); }

const Term *sum_of_all(Terms *t, int64_t n) {
    Number *ones = NEW(t->context, Number, n);
    for (int64_t i = 0; i < n; i++) ones[i] = number_decimal(1, 0);
    return matrix(t, ones, 1, n);
}
