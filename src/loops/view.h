/* Where the elements of a vector are. Its index is a list of digits, each with a stride; the loops and the lanes around
 * it have strides too. What no strides can express goes through a map:
 *
 *     address = Σ digit·stride.address + map[Σ digit·stride.key]
 *
 * Views are values: every function leaves the arrays of its argument as they are. */
#pragma once

#include "formula/term.h"

/* In a map: there is no such element. It loads as zero, and its stores vanish. */
#define HOLE INT64_MIN

typedef struct {
    int64_t address, key;
} Stride;

typedef struct {
    int64_t size;
    Stride stride;
} Digit;

typedef struct {
    Stride step, back; /* as in Motion */
} LoopStride;

/* The loops and the lanes that enclose a term. */
typedef struct {
    int depth;
    const int64_t *trips;
    int lanes;   /* instances side by side; 1 until a digit is bound */
    int in_turn; /* how many of the outermost loops all threads go through together */
} Nest;

typedef struct {
    Stride origin, lane;
    Stride imaginary;    /* from a real part to its imaginary part */
    bool is_real;        /* there are none: they load as zero, and their stores vanish */
    const Digit *digits; /* most significant first */
    int digit_count;
    const LoopStride *loops;
    const int64_t *map;
    bool map_moves; /* it holds more than zeros and holes */
    bool is_folded; /* in place of a map: key 2k gives k, and 2k + 1 gives -k */
    bool is_short;  /* a fold of an odd length: the digits' last value is no element */
} View;

/* The index as three digits, of which the middle one is meant. */
typedef struct {
    int64_t outer, size;
} Range;

static inline bool stride_equal(Stride a, Stride b) { return a.address == b.address && a.key == b.key; }
static inline Stride stride_sum(Stride a, Stride b) { return (Stride){a.address + b.address, a.key + b.key}; }
static inline Stride stride_times(Stride a, int64_t n) { return (Stride){a.address * n, a.key * n}; }

View view_create(Context *context, const Nest *nest, const Digit *digits, int count);
int64_t view_length(const View *view);
bool view_equal(const View *a, const View *b, const Nest *nest);

/* The place of every element, in the first trip and lane. */
Stride *view_places(Context *context, const View *view);
/* HOLE if there is none. */
static inline int64_t view_address(const View *view, Stride place) {
    if (view->is_folded) return place.address + (place.key & 1 ? -(place.key >> 1) : place.key >> 1);
    int64_t mapped = view->map ? view->map[place.key] : 0;
    return mapped == HOLE ? HOLE : place.address + mapped;
}

/* From a view of x, that of (I ⊗ selection ⊗ I)·x; or backwards, from a view of the latter, that of x. */
View view_select(Context *context, const Nest *nest, View view, int64_t outer, const Term *selection, bool backwards);
View view_slice(Context *context, const Nest *nest, View view, int64_t start, int64_t length);

/* With the n complex elements of each of outer blocks as 2n real ones, and back. */
View view_unpacked(Context *context, const Nest *nest, View view, int64_t outer, int64_t n);
View view_packed(Context *context, const Nest *nest, View view, int64_t outer, int64_t n);

/* For a kernel's data: a fold stays only if no loop runs from one of its sides to the other. */
View view_for_kernel(Context *context, const Nest *nest, View view);

View view_without_fold(Context *context, const Nest *nest, View view);

/* For a view that was made in so many of the nest's loops: the others do not move it. */
View view_within(Context *context, const Nest *nest, View view, int depth);

/* Without the digits that only repeat its elements. */
View view_without_repeats(Context *context, View view);

/* Makes the range a whole number of digits, or with single one digit. Returns the index of the first. */
int view_isolate(Context *context, const Nest *nest, View *view, Range range, bool single);

/* Takes the leading factor count off a digit, and returns its stride. */
Stride view_peel(Context *context, View *view, int digit, int64_t count);
