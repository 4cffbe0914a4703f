/* How C spells a block's operations for one target. */
#pragma once

#include "base/q15.h"
#include "kernel/block.h"
#include "machine/machine.h"

typedef struct Dialect Dialect;

/* What a spelling depends on. */
typedef struct {
    Context *context;
    const Dialect *dialect;
    int real_bytes, lanes;
} Speech;

/* pointer[terms offset], in reals. The terms are empty or end with a plus. */
typedef struct {
    const char *pointer, *terms;
    int64_t offset;
} Place;

/* An Access, located. */
typedef struct {
    Place place, mask; /* the latter has no pointer if there is none */
    unsigned lanes;
    bool bypasses;
} Transfer;

/* Each function returns an expression. */
struct Dialect {
    const char *name;
    Isa isa;                     /* of the library's emitter for the same instructions, if it has one */
    int vector_bytes, registers; /* the former is 0 for scalars */
    bool has_fma, has_bypass;
    const char *include, *attributes;
    const char *(*type)(Speech s);
    const char *(*splat)(Speech s, const char *real);
    const char *(*assemble)(Speech s, const char *const *reals);
    const char *(*arithmetic)(Speech s, Opcode opcode, const char *const *operands); /* fused only with has_fma */
    const char *(*shuffle)(Speech s, const char *first, const char *second, const int *pattern);
    /* NULL where it takes a move for each lane. */
    const char *(*load)(Speech s, Transfer from);
    const char *(*store)(Speech s, Transfer to, const char *value);
    /* Only for fixed point: the product by a vector of 1, 0 and -1. */
    const char *(*with_signs)(Speech s, const char *value, const char *signs);
    /* NULL where a subscript does it. */
    const char *(*lane)(Speech s, const char *vector, int index);
};

extern const Dialect plain_dialect, vector_dialect, sse2_dialect, avx2_dialect, avx512_dialect, neon_dialect;
extern const Dialect plain_fixed_dialect, avx2_fixed_dialect, neon_fixed_dialect;

static inline const char *real_type(int real_bytes) {
    return is_fixed_point(real_bytes) ? "int16_t" : real_bytes == sizeof(float) ? "float" : "double";
}
/* Of the tables of indices and masks. */
static inline const char *word_type(int real_bytes) {
    return is_fixed_point(real_bytes) ? "int16_t" : real_bytes == sizeof(float) ? "int32_t" : "int64_t";
}
static inline bool is_whole(Speech s, Transfer t) { return t.lanes == (1U << s.lanes) - 1 && !t.mask.pointer; }

const char *real_literal(Context *context, int real_bytes, double value);
const char *element_at(Speech s, Place place, int lane);
/* In a table of words. Those of fixed point are too short, so it takes two. */
const char *index_at(Context *context, int real_bytes, Place place);
const char *comma_separated(Context *context, const char *const *items, int count);
/* (type){reals} */
const char *compound_literal(Speech s, const char *const *reals);
/* A vector that is the first value in the even lanes and its negative in the odd ones. */
const char *alternating_signs(Speech s, double even);

/* A shuffle of 16-bit lanes as that dialect's shuffle of floats; NULL unless the lanes move in pairs. */
const char *shuffle_of_pairs(Speech s, const Dialect *floats, const char *first, const char *second,
                             const int *pattern);

/* Whether each lane that matters is the same in both. */
bool pattern_fits(const int *pattern, const int *form, int lanes);
