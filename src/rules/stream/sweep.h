/* One trip along a long vector that applies a small real-linear map to each group of neighbours, with twiddles from
 * two tables of about √count entries. Behind a fold, a group has elements from both ends. */
#pragma once

#include "rules/setting.h"

enum { MAX_SWEEP_POWERS = 4 };

/* On one element. */
static inline const Term *times(Terms *t, long double re, long double im) {
    return scaling(t, number_decimal(re, im), 1);
}
static inline const Term *real_one(Terms *t) { return ATOM(t, TERM_REAL, 1); }

typedef struct {
    const Term *body;
    int64_t count;
    /* Element c of group k is multiplied by w(order, powers[c]·(start + k)). Each power is -1, 0 or 1. */
    int64_t order, start;
    int powers[MAX_SWEEP_POWERS];
    bool twiddles_result; /* not its input */
    bool reads_twice;     /* the body takes two copies of a group, which may have different twiddles */
} Sweep;

/* The direct sum of those whose count is not 0. */
const Term *sweeps(Terms *t, const Sweep *list, int count, const Setting *setting);
#define SWEEPS(t, setting, ...) sweeps(t, (Sweep[]){__VA_ARGS__}, LENGTH(((Sweep[]){__VA_ARGS__})), setting)

/* The same with each two neighbours taken from the two ends, and put back there. */
static inline const Term *from_both_ends(Terms *t, const Term *pairs) {
    const Term *fold = ATOM(t, TERM_FOLD, pairs->rows);
    return PRODUCT(t, inverse(t, fold), pairs, fold);
}
