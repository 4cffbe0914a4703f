/* AVX2's intrinsics for 16-bit fixed point. */
#include "gen/c/x86.h"

#include "base/integers.h"

enum { HALF = 8 }; /* the lanes of 128 bits, which most shuffles stay within */

static int bits(Speech s) { return 16 * s.lanes; }
static const char *prefix(Speech s) { return x86_prefix(2 * s.lanes); }
static const char *type(Speech s) { return formatted(s.context, "__m%di", bits(s)); }

static const char *binary(Speech s, const char *name, const char *x, const char *y) {
    return formatted(s.context, "%s_%s(%s, %s)", prefix(s), name, x, y);
}

static const char *listed(Speech s, const char *name, const char *const *items, int count) {
    return formatted(s.context, "%s_%s(%s)", prefix(s), name, comma_separated(s.context, items, count));
}

static const char *splat(Speech s, const char *real) { return listed(s, "set1_epi16", &real, 1); }
static const char *assemble(Speech s, const char *const *reals) { return listed(s, "setr_epi16", reals, s.lanes); }
static const char *with_signs(Speech s, const char *x, const char *signs) { return binary(s, "sign_epi16", x, signs); }

static const char *arithmetic(Speech s, Opcode opcode, const char *const *x) {
    return binary(s, (const char *[]){"add_epi16", "sub_epi16", "mulhrs_epi16"}[opcode - OP_ADD], x[0], x[1]);
}

static const char *lane(Speech s, const char *vector, int i) {
    return formatted(s.context, "(int16_t)%s_extract_epi16(%s, %d)", prefix(s), vector, i);
}

/* The lanes that come from one source, each from its own half of that or each from the other; NULL if none does. */
static const char *share_of(Speech s, const char *source, int first, bool crosses, const int *pattern) {
    const char *bytes[2 * MAX_LANES];
    bool has_any = false;
    for (int i = 0; i < 2 * s.lanes; i++) {
        int pick = pattern[i / 2] - first;
        bool is_here = pick >= 0 && pick < s.lanes && (pick / HALF != i / 2 / HALF) == crosses;
        bytes[i] = formatted(s.context, "%d", is_here ? pick % HALF * 2 + i % 2 : -1);
        has_any |= is_here;
    }
    if (crosses) source = formatted(s.context, "_mm256_permute4x64_epi64(%s, 0x4E)", source);
    return has_any ? binary(s, "shuffle_epi8", source, listed(s, "setr_epi8", bytes, 2 * s.lanes)) : NULL;
}

static const char *by_unpacking(Speech s, const char *const *sources, const int *pattern) {
    for (int k = 0; k < 4; k++) {
        int form[MAX_LANES], high = k / 2, order = k % 2;
        for (int i = 0; i < s.lanes; i++)
            form[i] = (i + order) % 2 * s.lanes + i / HALF * HALF + (high * HALF + i % HALF) / 2;
        if (pattern_fits(pattern, form, s.lanes))
            return binary(s, high ? "unpackhi_epi16" : "unpacklo_epi16", sources[order], sources[!order]);
    }
    return NULL;
}

static const char *shuffle(Speech s, const char *first, const char *second, const int *pattern) {
    const char *sources[] = {first, second}, *whole = shuffle_of_pairs(s, &avx2_dialect, first, second, pattern);
    if (!whole && second) whole = by_unpacking(s, sources, pattern);
    if (whole) return whole;
    for (int k = 0; k < 4; k++) {
        const char *share = sources[k / 2] ? share_of(s, sources[k / 2], k / 2 * s.lanes, k % 2, pattern) : NULL;
        if (share) whole = whole ? binary(s, formatted(s.context, "or_si%d", bits(s)), whole, share) : share;
    }
    return whole;
}

/* The bits that an access moves, if they are the low end of a vector and one instruction can; otherwise 0. */
static int plain_bits(Transfer t) {
    return !t.mask.pointer && is_plain_width(t.lanes) && t.lanes > 1 ? 16 * __builtin_popcount(t.lanes) : 0;
}

static const char *pointer_type(Speech s, int width) {
    return width < 128 ? "void" : formatted(s.context, "__m%di", width);
}

static const char *load(Speech s, Transfer from) {
    int width = plain_bits(from);
    if (!width) return NULL;
    const char *value = formatted(s.context, "%s_loadu_si%d((const %s *)&%s)", x86_prefix(width / 8), width,
                                  pointer_type(s, width), element_at(s, from.place, 0));
    return max64(width, 128) < bits(s) ? formatted(s.context, "_mm256_zextsi128_si256(%s)", value) : value;
}

static const char *store(Speech s, Transfer to, const char *value) {
    int width = plain_bits(to);
    if (!width) return NULL;
    if (max64(width, 128) < bits(s)) value = formatted(s.context, "_mm256_castsi256_si128(%s)", value);
    return formatted(s.context, "%s_storeu_si%d((%s *)&%s, %s)", x86_prefix(width / 8), width, pointer_type(s, width),
                     element_at(s, to.place, 0), value);
}

const Dialect avx2_fixed_dialect = {"avx2",
                                    ISA_INTERPRETER,
                                    32,
                                    16,
                                    false,
                                    false,
                                    "#include <immintrin.h>\n",
                                    X86_ATTRIBUTES("avx2"),
                                    type,
                                    splat,
                                    assemble,
                                    arithmetic,
                                    shuffle,
                                    load,
                                    store,
                                    with_signs,
                                    lane};
