/* Plain C, and the vector extensions of GCC and Clang. */
#include "gen/c/dialect.h"

static const char *with_operators(Speech s, Opcode opcode, const char *const *x) {
    if (opcode == OP_FNMA) return formatted(s.context, "%s - %s * %s", x[2], x[0], x[1]);
    if (opcode < OP_FMA) return formatted(s.context, "%s %c %s", x[0], "+-*"[opcode - OP_ADD], x[1]);
    return formatted(s.context, "%s * %s %c %s", x[0], x[1], opcode == OP_FMA ? '+' : '-', x[2]);
}

static const char *plain_type(Speech s) { return real_type(s.real_bytes); }
static const char *itself(Speech s, const char *real) { return real; }
static const char *only_one(Speech s, const char *const *reals) { return reals[0]; }

/* A product and a sum in one expression are the compiler's to fuse, so that no libm is needed. */
const Dialect plain_dialect = {"c", ISA_INTERPRETER, 0,      16,       true,          false, "",
                               "",  plain_type,      itself, only_one, with_operators};

/* Temporaries are wide, so that only a store narrows. */
static const char *wide_type(Speech s) { return "int32_t"; }

static const char *fixed_arithmetic(Speech s, Opcode opcode, const char *const *x) {
    const char *exact = with_operators(s, opcode, x);
    return opcode == OP_MUL ? formatted(s.context, "(%s + %d) >> 15", exact, Q15_ONE / 2) : exact;
}

static const char *narrowed(Speech s, const char *value, int index) {
    return formatted(s.context, "(int16_t)%s", value);
}

const Dialect plain_fixed_dialect = {
    "c", ISA_INTERPRETER, 0, 16, false, false, "", "", wide_type, itself, only_one, fixed_arithmetic, .lane = narrowed};

static const char *vector_type(Speech s) { return formatted(s.context, "f%dx%d_t", 8 * s.real_bytes, s.lanes); }

static const char *repeated(Speech s, const char *real) {
    const char *reals[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) reals[i] = real;
    return compound_literal(s, reals);
}

static const char *shuffle(Speech s, const char *first, const char *second, const int *pattern) {
    const char *picks[MAX_LANES];
    for (int i = 0; i < s.lanes; i++) picks[i] = formatted(s.context, "%d", pattern[i]);
    return formatted(s.context, "__builtin_shufflevector(%s, %s, %s)", first, second ? second : first,
                     comma_separated(s.context, picks, s.lanes));
}

static const char *load(Speech s, Transfer from) {
    return is_whole(s, from) ? formatted(s.context, "*(const %s *)&%s", vector_type(s), element_at(s, from.place, 0))
                             : NULL;
}

static const char *store(Speech s, Transfer to, const char *value) {
    return is_whole(s, to) ? formatted(s.context, "*(%s *)&%s = %s", vector_type(s), element_at(s, to.place, 0), value)
                           : NULL;
}

#define TYPEDEF(real, name, bytes, alignment)                                                                          \
    "typedef " #real " " #name " __attribute__((vector_size(" #bytes "), aligned(" #alignment "), may_alias));\n"

static const char typedefs[] =
    "\n#ifndef WHORL_VECTOR_TYPES\n#define WHORL_VECTOR_TYPES\n" TYPEDEF(float, f32x4_t, 16, 4)
        TYPEDEF(float, f32x8_t, 32, 4) TYPEDEF(float, f32x16_t, 64, 4) TYPEDEF(double, f64x2_t, 16, 8)
            TYPEDEF(double, f64x4_t, 32, 8) TYPEDEF(double, f64x8_t, 64, 8) "#endif\n";

const Dialect vector_dialect = {
    "vector",         ISA_INTERPRETER, 16,      16,   false, false, typedefs, "", vector_type, repeated,
    compound_literal, with_operators,  shuffle, load, store};
