#include "base/integers.h"
#include "rules/dft.h"

typedef struct {
    int64_t length;
    bool is_real;
} Query;

/* The sieve that convolutions use. A length that it gives must be its own answer, so it is asked until it settles. */
static void sieve(Context *context, void *argument) {
    enum { VECTOR = 4 }; /* whatever the machine, so that a program's array sizes do not depend on it */
    Query *q = argument;
    for (int64_t least = 0; least != q->length;) {
        Choices lengths = {context};
        offer_smooth_lengths(least = q->length, &(Setting){.vec = VECTOR * (q->is_real ? 2 : 1)}, &lengths);
        q->length = lengths.list.items->value;
    }
}

int64_t whorl_fast_length(int64_t least, bool is_real) {
    if (least < 1 || least > MAX_TRANSFORM_LENGTH) return 0;
    Query query = {least, is_real};
    return context_run(sieve, &query, NULL) ? next_power_of_two(least) : query.length;
}
