/* What the tags around a term ask of it, and allow. A setting passes down from a term to its children. */
#pragma once

#include "base/integers.h"
#include "formula/term.h"
#include "machine/machine.h"

/* A fast memory in front of a slow one. */
typedef struct {
    int64_t bytes, packet_bytes;
    bool is_beyond_caches; /* the data is so large that none would keep it until the next trip */
} FastMemory;

typedef struct Recollection Recollection;
typedef struct Rule Rule;

typedef struct {
    const Target *target;
    const Recollection *wisdom;
    const Rule *const *only_rules; /* in place of the usual ones; or NULL */
    const Rule *const *more_rules; /* to try beside the usual ones; or NULL */
    int64_t
        memory_limit; /* in bytes, for the whole plan's tables and buffers, if the usual plan exceeds it; otherwise 0 */
    FastMemory stream; /* what the term must still be cut into panels for; all zeros if nothing */
    int vec;           /* the lanes that the term must still fill; 1 if none */
    int lanes;         /* those that are filled already, by copies of it; 1 if none */
    bool in_kernel;
    bool in_panels;       /* it works on columns of an array that is far away */
    bool in_place;        /* a term still to be streamed: its input and its output are one array */
    bool places_threads;  /* the formula is finished, but for where its par tags go */
    bool is_real;         /* in a kernel: its input or its output is, so a symmetric algorithm does half the work */
    bool output_is_spare; /* its output may hold intermediate results */
    bool exhaustive;      /* offer also the choices that only timing could show to be better */
    int in_crowding, out_crowding; /* 0 for a padded buffer, and at least 1 for a caller's array */
} Setting;

/* The crowding of such columns: their rows are far apart, and may also fall into few sets. */
enum { FAR_ROWS = 126, CROWDED_FAR_ROWS = 127 };

/* For elements spread evenly over this many bytes: the most that one kernel's can fall into one set of the first cache,
 * or 0 if that is harmless. Lines that crowd a set evict each other, and stores then take several times as long. */
int crowding_of(const Machine *machine, int64_t span_bytes);

/* A term that is not complex-linear works on planar numbers, of which a vector holds twice as many. */
static inline int copies_in_a_vector(const Term *term, const Setting *setting) {
    return setting->vec * (term_is(term, IS_LINEAR) ? 1 : 2);
}

/* A pass of machine code whose vectors hold one complex number: no lanes remain to fill, and yet copies have filled
 * none. */
static inline bool has_single_elements(const Setting *setting) {
    return setting->target->machine.isa == ISA_NEON && vector_elements(setting->target) == 1 && setting->lanes == 1 &&
           !setting->in_kernel;
}

/* A vector of one complex number still has room for two copies of a real transform. */
static inline bool has_lanes_for(const Term *term, const Setting *setting) {
    return setting->vec > 1 || (has_single_elements(setting) && !term_is(term, IS_LINEAR));
}

static inline int64_t reals_in(const Term *term) { return term->columns * (term_is(term, TAKES_REAL) ? 1 : 2); }
static inline int64_t reals_out(const Term *term) { return term->rows * (term_is(term, GIVES_REAL) ? 1 : 2); }
static inline int reals_in_an_element(const Term *term) { return term_is(term, TAKES_REAL | GIVES_REAL) ? 1 : 2; }

/* For A ⊗ I: the lines of a strip that fall into one set, if its rows fall into only a few; otherwise 0. */
int strip_crowding(const Term *columns, const Setting *setting);

/* Clears what cannot matter to the term, so that more subproblems are the same. */
Setting setting_for(const Term *term, Setting setting);

Setting setting_inside(const Term *parent, int64_t child, Setting outside);

/* For two settings of one search. */
bool setting_equal(const Setting *a, const Setting *b);
uint64_t setting_hash(const Setting *setting);

static inline int64_t bytes_in(const Term *term, const Target *target) { return reals_in(term) * target->real_bytes; }

static inline int64_t bytes_out(const Term *term, const Target *target) { return reals_out(term) * target->real_bytes; }

/* Whether par(term) is one phase, as the model takes it to be. */
static inline bool is_dealt_whole(const Term *term) {
    return term_is(term, IS_MOVE) ||
           (term->kind != TERM_PRODUCT && term->kind != TERM_DIRECT_SUM && term->kind != TERM_WITH);
}

static inline int64_t data_bytes(const Term *term, const Target *target) {
    return max64(bytes_in(term, target), bytes_out(term, target));
}

/* A fast memory for so many bytes of arrays. */
FastMemory fast_memory_for(const Machine *machine, int64_t bytes, int64_t packet_bytes, int64_t array_bytes);

bool exceeds_fast_memory(const Term *term, const Setting *setting);

/* Whether the stream tag still asks anything of the term. */
static inline bool must_stream(const Term *term, const Setting *setting) {
    return !term_is(term, IS_MOVE) && exceeds_fast_memory(term, setting);
}
