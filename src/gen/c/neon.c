/* AArch64's intrinsics. */
#include "gen/c/dialect.h"

enum { VECTOR_BYTES = 16, MOST_LANES = 8 };

static int bits(Speech s) { return 8 * s.real_bytes; }

static const char *suffix(Speech s) { return is_fixed_point(s.real_bytes) ? "s16" : type_name(s.real_bytes); }

static const char *type(Speech s) {
    return formatted(s.context, "%s%dx%d_t", is_fixed_point(s.real_bytes) ? "int" : "float", bits(s), s.lanes);
}
static const char *splat(Speech s, const char *real) { return formatted(s.context, "vdupq_n_%s(%s)", suffix(s), real); }

static const char *binary(Speech s, const char *name, const char *x, const char *y) {
    return formatted(s.context, "v%sq_%s(%s, %s)", name, suffix(s), x, y);
}

static const char *arithmetic(Speech s, Opcode opcode, const char *const *x) {
    if (opcode < OP_FMA) return binary(s, (const char *[]){"add", "sub", "mul"}[opcode - OP_ADD], x[0], x[1]);
    const char *addend = opcode == OP_FMS ? formatted(s.context, "vnegq_f%d(%s)", bits(s), x[2])
                         : opcode > OP_FMS
                             ? binary(s, "mul", x[2], alternating_signs(s, opcode == OP_FMADDSUB ? -1 : 1))
                             : x[2];
    return formatted(s.context, "v%sq_f%d(%s, %s, %s)", opcode == OP_FNMA ? "fms" : "fma", bits(s), addend, x[0], x[1]);
}

static const char *by_table(Speech s, const char *first, const char *second, const int *pattern) {
    const char *bytes[VECTOR_BYTES];
    for (int i = 0; i < VECTOR_BYTES; i++) {
        int pick = pattern[i / s.real_bytes];
        bytes[i] = formatted(s.context, "%d", pick == NONE ? 0 : pick * s.real_bytes + i % s.real_bytes);
    }
    const char *picks = comma_separated(s.context, bytes, VECTOR_BYTES);
    if (first == second)
        return formatted(s.context, "(%s)vqtbl1q_u8((uint8x16_t)%s, ((uint8x16_t){%s}))", type(s), first, picks);
    return formatted(s.context,
                     "(%s)vqtbl2q_u8(((uint8x16x2_t){{(uint8x16_t)%s, (uint8x16_t)%s}}), ((uint8x16_t){%s}))", type(s),
                     first, second, picks);
}

/* Any two halves, of one source or of both. */
static const char *of_halves(Speech s, const char *const *sources, const int *pattern) {
    int half = s.lanes / 2;
    for (int low = 0; low < 4; low++) {
        for (int high = 0; high < 4; high++) {
            int form[MOST_LANES];
            for (int i = 0; i < s.lanes; i++) form[i] = (i < half ? low : high) * half + i % half;
            if (!pattern_fits(pattern, form, s.lanes)) continue;
            return formatted(s.context, "vcombine_f%d(vget_%s_f%d(%s), vget_%s_f%d(%s))", bits(s),
                             low % 2 ? "high" : "low", bits(s), sources[low / 2], high % 2 ? "high" : "low", bits(s),
                             sources[high / 2]);
        }
    }
    return NULL;
}

static const char *shuffle(Speech s, const char *first, const char *second, const int *pattern) {
    static const struct {
        const char *format;
        int lanes, picks[MOST_LANES];
    } forms[] = {
        {"vrev32q_s16(%s)", 8, {1, 0, 3, 2, 5, 4, 7, 6}},
        {"vzip1q_s16(%s, %s)", 8, {0, 8, 1, 9, 2, 10, 3, 11}},
        {"vzip2q_s16(%s, %s)", 8, {4, 12, 5, 13, 6, 14, 7, 15}},
        {"vuzp1q_s16(%s, %s)", 8, {0, 2, 4, 6, 8, 10, 12, 14}},
        {"vuzp2q_s16(%s, %s)", 8, {1, 3, 5, 7, 9, 11, 13, 15}},
        {"vtrn1q_s16(%s, %s)", 8, {0, 8, 2, 10, 4, 12, 6, 14}},
        {"vtrn2q_s16(%s, %s)", 8, {1, 9, 3, 11, 5, 13, 7, 15}},
        {"vrev64q_f32(%s)", 4, {1, 0, 3, 2}},
        {"vzip1q_f32(%s, %s)", 4, {0, 4, 1, 5}},
        {"vzip2q_f32(%s, %s)", 4, {2, 6, 3, 7}},
        {"vuzp1q_f32(%s, %s)", 4, {0, 2, 4, 6}},
        {"vuzp2q_f32(%s, %s)", 4, {1, 3, 5, 7}},
        {"vtrn1q_f32(%s, %s)", 4, {0, 4, 2, 6}},
        {"vtrn2q_f32(%s, %s)", 4, {1, 5, 3, 7}},
        {"vextq_f32(%s, %s, 1)", 4, {1, 2, 3, 4}},
        {"vextq_f32(%s, %s, 2)", 4, {2, 3, 4, 5}},
        {"vextq_f32(%s, %s, 3)", 4, {3, 4, 5, 6}},
        {"(float32x4_t)vzip1q_f64((float64x2_t)%s, (float64x2_t)%s)", 4, {0, 1, 4, 5}},
        {"(float32x4_t)vzip2q_f64((float64x2_t)%s, (float64x2_t)%s)", 4, {2, 3, 6, 7}},
        {"vzip1q_f64(%s, %s)", 2, {0, 2}},
        {"vzip2q_f64(%s, %s)", 2, {1, 3}},
        {"vextq_f64(%s, %s, 1)", 2, {1, 2}},
    };
    const char *sources[] = {first, second ? second : first};
    for (int f = 0; f < LENGTH(forms); f++) {
        for (int order = 0; order < 2 && forms[f].lanes == s.lanes; order++) {
            int picks[MOST_LANES];
            for (int i = 0; i < s.lanes; i++)
                picks[i] = (forms[f].picks[i] + order * s.lanes) % (second ? 2 * s.lanes : s.lanes);
            if (pattern_fits(pattern, picks, s.lanes))
                return formatted(s.context, forms[f].format, sources[order], sources[!order]);
        }
    }
    const char *coarse = is_fixed_point(s.real_bytes) ? shuffle_of_pairs(s, &neon_dialect, first, second, pattern)
                                                      : of_halves(s, sources, pattern);
    return coarse ? coarse : by_table(s, sources[0], sources[1], pattern);
}

static bool is_low_half(Speech s, Transfer t) {
    return s.lanes >= 4 && t.lanes == (1U << s.lanes / 2) - 1 && !t.mask.pointer;
}

static const char *load(Speech s, Transfer from) {
    const char *first = element_at(s, from.place, 0);
    if (is_low_half(s, from))
        return formatted(s.context, "vcombine_%s(vld1_%s(&%s), vdup_n_%s(0))", suffix(s), suffix(s), first, suffix(s));
    return is_whole(s, from) ? formatted(s.context, "vld1q_%s(&%s)", suffix(s), first) : NULL;
}

static const char *store(Speech s, Transfer to, const char *value) {
    const char *first = element_at(s, to.place, 0);
    if (is_low_half(s, to))
        return formatted(s.context, "vst1_%s(&%s, vget_low_%s(%s))", suffix(s), first, suffix(s), value);
    return is_whole(s, to) ? formatted(s.context, "vst1q_%s(&%s, %s)", suffix(s), first, value) : NULL;
}

const Dialect neon_dialect = {
    "neon", ISA_NEON,         VECTOR_BYTES, 32,      true, false, "#include <arm_neon.h>\n", "", type,
    splat,  compound_literal, arithmetic,   shuffle, load, store};

static const char *fixed_arithmetic(Speech s, Opcode opcode, const char *const *x) {
    return opcode == OP_MUL ? binary(s, "qrdmulh", x[0], x[1]) : arithmetic(s, opcode, x);
}

static const char *with_signs(Speech s, const char *value, const char *signs) { return binary(s, "mul", value, signs); }

const Dialect neon_fixed_dialect = {"neon",
                                    ISA_INTERPRETER,
                                    VECTOR_BYTES,
                                    32,
                                    false,
                                    false,
                                    "#include <arm_neon.h>\n",
                                    "",
                                    type,
                                    splat,
                                    compound_literal,
                                    fixed_arithmetic,
                                    shuffle,
                                    load,
                                    store,
                                    with_signs};
