/* What Rader's and Bluestein's rules share. */
#include "rules/dft.h"

enum { KEPT_LENGTHS = 2, KEPT_IF_EXHAUSTIVE = 5 };

typedef struct {
    int64_t length;
    double work;
} Candidate;

typedef struct {
    int64_t least;
    Candidate best[KEPT_IF_EXHAUSTIVE + 1];
    int count, most;
} Shortlist;

static void consider(Shortlist *list, Candidate candidate) {
    int at = list->count;
    for (; at > 0 && list->best[at - 1].work > candidate.work; at--) list->best[at] = list->best[at - 1];
    list->best[at] = candidate;
    if (list->count < list->most) list->count++;
}

/* Only a first sieve, to spare the search most lengths: vector operations per element that each factor costs. */
static const struct {
    int prime;
    double work;
} factors[] = {{7, 8.5}, {5, 6.8}, {3, 4.7}, {2, 2.4}};

static void enumerate(Shortlist *list, int factor, int64_t length, double work) {
    for (; length < 2 * list->least; length *= factors[factor].prime, work += factors[factor].work) {
        if (factor + 1 < LENGTH(factors))
            enumerate(list, factor + 1, length, work);
        else if (length >= list->least)
            consider(list, (Candidate){length, (double)length * work});
    }
}

void offer_smooth_lengths(int64_t least, const Setting *setting, Choices *choices) {
    Shortlist list = {.least = least, .most = setting->exhaustive ? KEPT_IF_EXHAUSTIVE : KEPT_LENGTHS};
    /* Both factors of a vector transform should be whole vectors. */
    int64_t multiple = min64((int64_t)setting->vec * setting->vec, next_power_of_two(least / 16));
    enumerate(&list, 0, multiple, factors[LENGTH(factors) - 1].work * __builtin_ctzll((uint64_t)multiple));
    for (int i = 0; i < list.count; i++)
        if (list.best[i].length <= MAX_TRANSFORM_LENGTH) offer(choices, list.best[i].length, 0);
}

/* The first form needs no second search, and the second no map. */
const Term *hankel_spectrum(Terms *t, const Term *h, const Setting *setting) {
    int64_t m = h->rows;
    const Term *scale = scaling(t, number_symbolic(NUMBER_RATIO, m, 1), m);
    return setting->stream.bytes ? PRODUCT(t, scale, ATOM(t, TERM_IDFT, m), h)
                                 : PRODUCT(t, scale, ATOM(t, TERM_DFT, m), negated_index(t, m), h);
}

const Term *stored(Terms *t, const Term *diagonal, const Setting *setting) {
    enum { ARRAYS_IN_A_CONVOLUTION = 8 };
    int64_t bytes = ARRAYS_IN_A_CONVOLUTION * diagonal->rows * element_bytes(setting->target);
    return setting->vec > 1 && !setting->in_kernel && bytes > setting->target->machine.cache[0].bytes
               ? compact(t, diagonal)
               : diagonal;
}
