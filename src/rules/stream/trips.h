/* The pieces of a transform in several trips over a slow memory: main memory behind a cache, or a file behind that. */
#pragma once

#include "formula/term.h"

/* The first of the fewest factors of n that are all at most `longest`, as even as they can be. 0 if there are none. */
int64_t first_trip_length(int64_t n, int64_t longest);
/* 0 if a prime factor is longer. */
int trips_needed(int64_t n, int64_t longest);
/* All the trips' lengths, and their count. Primes that are too long come first, where there are no twiddles. */
enum { MOST_TRIPS = 64 };
int trip_lengths(int64_t n, int64_t longest, int64_t lengths[MOST_TRIPS]);

/* Some columns of a matrix that has `all` of them. */
typedef struct {
    int64_t first, count, all;
    int64_t step; /* from one to the next; 0 means 1 */
} Columns;

/* Those columns of T(rows·all, all, order). */
const Term *twiddles_of_columns(Terms *t, int64_t rows, Columns columns, int64_t order);

/* The same as two factors, whose tables have rows·low and
 * rows·count/low entries. low divides count. */
const Term *split_twiddles(Terms *t, int64_t rows, Columns columns, int64_t low, int64_t order);

/* A DFT or IDFT of length a·b·c… whose first trip has taken [a][b][c]… to …[c][b][a], transforming a. Each later trip
 * transforms the next digit where it lies. This is that trip on a panel, whose columns are the digits that are done. */
const Term *later_trip(Terms *t, TermKind kind, int64_t rows, Columns columns);
