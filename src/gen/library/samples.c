/* The problems that a library learns from: all the short lengths and powers of two, and others drawn by a seed. */
#include "gen/library/library.h"

#include "base/integers.h"
#include "base/reals.h"

#include <math.h>
#include <stdlib.h>

enum { ALL_UP_TO = 64, LONGEST = 1 << 17, LONGEST_ROUGH = 1 << 15, LONGEST_STREAMED = 1 << 21, LONGEST_AXIS = 512 };
enum { SMOOTH = 160, PRIME = 30, ANY = 20, STREAMED = 6, SHAPED = 30, FEWER_IF_REAL = 16 };

/* How often users bring each, against one smooth length. */
static const double SHORT_WEIGHT = 0.3, POWER_OF_TWO_WEIGHT = 3;

typedef struct {
    Library *library;
    TermKind kind;
    int real_bytes;
    unsigned short random[3];
} Drawer;

static int64_t between(Drawer *d, int64_t least, int64_t most) {
    return (int64_t)((double)least * pow((double)most / (double)least, erand48(d->random)));
}

static int64_t smooth_between(Drawer *d, int64_t least, int64_t most) {
    static const int primes[] = {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 5, 5, 5, 5, 7, 7, 11, 13};
    enum { TWOS = 12, ONE_ODD_IN = 5 };
    int64_t n = 1, first = nrand48(d->random) % ONE_ODD_IN ? 0 : TWOS;
    for (int64_t size = between(d, least, most); 2 * n < size;)
        n *= primes[first + nrand48(d->random) % (LENGTH(primes) - first)];
    return n;
}

static const Term *of_length(const Drawer *d, TermKind kind, int64_t n) {
    return ATOM(d->library->terms, kind, kind == TERM_MDCT || kind == TERM_IMDCT ? round_up(n, 2) : n);
}

static void add(Drawer *d, const Term *formula, double weight) {
    enum { ONE_IN_PLACE_IN = 4 };
    bool in_place = formula->rows == formula->columns && nrand48(d->random) % ONE_IN_PLACE_IN == 0;
    PUSH(d->library->terms->context, d->library->samples, (Sample){formula, NULL, d->real_bytes, in_place, weight});
}

static void add_shaped(Drawer *d, int i) {
    Terms *t = d->library->terms;
    const Term *row = of_length(d, d->kind, smooth_between(d, 8, LONGEST_AXIS));
    int64_t count = smooth_between(d, 8, LONGEST_AXIS);
    const Term *columns = of_length(d, kind_of_leading_axes(d->kind), count);
    add(d,
        i % 3 == 0              ? kron(t, identity(t, count), row)
        : i % 3 == 1            ? kron(t, row, identity(t, count))
        : d->kind == TERM_IRDFT ? kron_left_first(t, columns, TERM_OVERWRITE, row)
                                : kron(t, columns, row),
        1);
}

static void draw(Drawer *d) {
    /* A real kind's maps take long to plan, and its kernels are the same at any length. */
    int fewer = d->kind <= TERM_IDFT ? 1 : FEWER_IF_REAL;
    for (int64_t n = 2; n <= ALL_UP_TO; n++)
        add(d, of_length(d, d->kind, n), largest_prime_factor(n) <= 5 ? 1 : SHORT_WEIGHT);
    for (int64_t n = 4; n <= LONGEST / fewer; n *= 2)
        for (int twice = 0; twice < 2; twice++) add(d, of_length(d, d->kind, n), POWER_OF_TWO_WEIGHT / 2);
    for (int i = 0; i < SMOOTH; i++) add(d, of_length(d, d->kind, smooth_between(d, ALL_UP_TO, LONGEST / fewer)), 1);
    for (int i = 0; i < PRIME + ANY; i++) {
        int64_t n = between(d, ALL_UP_TO, LONGEST_ROUGH / fewer);
        while (i < PRIME && !is_prime(n)) n++;
        add(d, of_length(d, d->kind, n), 1);
    }
    for (int i = 0; i < STREAMED; i++)
        add(d,
            of_length(d, d->kind,
                      fewer * smooth_between(d, 2 * LONGEST / fewer, LONGEST_STREAMED / fewer) +
                          (d->kind == TERM_DCT1) - (d->kind == TERM_DST1)),
            1);
    for (int i = 0; i < SHAPED; i++) add_shaped(d, i);
}

void library_draw_samples(Library *library) {
    for (TermKind kind = 0; kind <= TERM_IMDCT; kind++)
        for (whorl_type type = WHORL_F64; type <= WHORL_F32; type++)
            if (library->kinds >> kind & 1 && library->has_type[type])
                draw(&(Drawer){library, kind, real_bytes_of(type), {1, (unsigned short)kind, (unsigned short)type}});
}
