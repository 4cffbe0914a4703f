/* What the tags around a term ask of it, and allow. A setting passes down from a term to its children. */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"

typedef struct {
    const Target *target;
    int vec;   /* the lanes that the term must still fill; 1 if none */
    int lanes; /* those that are filled already, by copies of it; 1 if none */
    bool in_kernel;
    bool is_real;         /* in a kernel: its input or its output is, so a symmetric algorithm does half the work */
    bool output_is_spare; /* its output may hold intermediate results */
    bool exhaustive;      /* offer also the choices that only timing could show to be better */
    int in_crowding, out_crowding; /* 0 for a padded buffer, and at least 1 for a caller's array */
} Setting;

/* For elements spread evenly over this many bytes: the most that one kernel's can fall into one set of the first cache,
 * or 0 if that is harmless. Lines that crowd a set evict each other, and stores then take several times as long. */
int crowding_of(const Machine *machine, int64_t span_bytes);

/* A term that is not complex-linear works on planar numbers, of which a vector holds twice as many. */
static inline int copies_in_a_vector(const Term *term, const Setting *setting) {
    return setting->vec * (term_is(term, IS_LINEAR) ? 1 : 2);
}

static inline int reals_in_an_element(const Term *term) { return term_is(term, TAKES_REAL | GIVES_REAL) ? 1 : 2; }

/* For A ⊗ I: the lines of a strip that fall into one set, if its rows fall into only a few; otherwise 0. */
int strip_crowding(const Term *columns, const Setting *setting);

Setting setting_inside(const Term *parent, int64_t child, Setting outside);

/* Equal for two settings of one search only if they are the same. It has 32 bits. */
uint64_t setting_key(const Setting *setting);
