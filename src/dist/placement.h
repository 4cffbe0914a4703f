/* Where the elements of a distributed vector are. Its index is a list of digits, each whole or dealt out to ranks.
 * A rank keeps its own elements in the vector's order. This is geometry: nothing here communicates. */
#pragma once

#include "formula/term.h"

typedef struct {
    int64_t n;
    int64_t ranks, block, rank_stride; /* value j is on the (j / block) % ranks-th of ranks so far apart */
    bool is_brick;                     /* then those are only estimates, */
    int64_t first, count;              /* and this rank has these values */
    /* For those who follow digits through a formula: the digit's stride at the start, and what was applied to it. */
    int64_t weight;
    const Term *applied;
} Spread;

typedef struct {
    const Spread *digits; /* most significant first */
    int count;
    bool is_bricks, is_empty; /* the latter is about this rank's brick */
} Placement;

static inline Spread whole_digit(int64_t n) { return (Spread){n, 1, n}; }
static inline bool is_dealt(Spread digit) { return digit.ranks > 1 || digit.is_brick; }
static inline bool goes_round(Spread digit) { return !digit.is_brick && (digit.n - 1) / digit.block >= digit.ranks; }

/* A block of 0 is the least with which no rank gets two. */
Spread dealt_digit(int64_t n, int64_t ranks, int64_t block, int64_t rank_stride);
bool same_digit(Spread a, Spread b);

/* Leaves out whole digits of size 1. */
Placement placement_of(Context *context, const Spread *digits, int count);
/* With another list of digits in place of those from first up to end. */
Placement spliced(Context *context, Placement p, int first, int end, const Spread *digits, int count);

enum { NO_CUT = -1 };

/* Splits a digit if need be, so that the leading ones multiply to prefix, and returns their number. */
int placement_cut(Context *context, Placement *p, int64_t prefix);

/* Cuts each where the other is cut, as far as it can be. */
void placements_align(Context *context, Placement *a, Placement *b);
bool placements_equal(Context *context, Placement a, Placement b);

/* The fewest digits of both that stand for the same part of the index. */
typedef struct {
    int first[2], end[2];
    int64_t n;
} Group;
typedef LIST(Group) Groups;

Groups groups_of(Context *context, Placement a, Placement b);

int64_t placement_size(Placement p);
/* The most values, and the most elements, that any rank has. */
int64_t most_values(Spread digit);
int64_t largest_share(Placement p);

/* A rank, or one chunk of its work: of one digit, then, only the chunk-th so many of its values. */
typedef struct {
    int64_t rank;
    Spread chunked;
    int64_t width, chunk; /* width is 0 for all */
} Seat;

/* A seat's values of a digit. */
typedef struct {
    int64_t first, count, block, period;
} Comb;

Comb comb_of(Spread digit, Seat seat);
static inline int64_t comb_value(Comb comb, int64_t i) {
    return comb.first + i / comb.block * comb.period + i % comb.block;
}

/* The product of its counts for the digits from first up to end. */
int64_t local_size(Placement p, int first, int end, Seat seat);
/* 0 for a rank that is not on the grid. */
int64_t share_size(Placement p, Seat seat);

const Term *placement_term(Terms *t, Placement p);
/* From distribution words and others, each of which stands for its columns. They may use so many ranks. */
Placement placement_from(Context *context, const Term *const *factors, int count, int64_t ranks);
/* Gives the dealt digits with no rank stride those of row-major order, and checks the grid. */
Placement placement_on_grid(Context *context, Spread *digits, int count, int64_t ranks);
