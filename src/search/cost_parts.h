/* What the parts of the cost model share: cost.c has the core's work, traffic.c the memory's, and phase_cost.c the
 * threads'. */
#pragma once

#include "search/cost.h"

static inline double vectors(int64_t elements, int width) { return (double)ceiling_division(elements, width); }

static inline int64_t most_reals(const Term *term) {
    return term_is(term, IS_LINEAR) ? 2 * term->widest : max64(reals_in(term), reals_out(term));
}

/* Of L ⊗ I(packet); 0 for any other term. */
static inline int64_t packet_of(const Term *term) {
    return term->kind == TERM_KRONECKER && term->child[0]->kind == TERM_STRIDE && term->child[1]->kind == TERM_IDENTITY
               ? term->child[1]->rows
               : 0;
}

/* For each line of a loop whose data takes so many bytes. */
double line_cycles(const Machine *machine, double footprint);

/* For each vector of a panel whose buffers take so many. */
double panel_cycles(double buffer_bytes, const Setting *setting);

/* More for each access, where a kernel reaches so many far rows. */
double far_load_cycles(int64_t rows, const Setting *setting);
double far_store_cycles(int64_t rows, const Setting *setting);

/* From the sum of its factors' costs. */
Cost with_traffic(const Term *product, const Setting *setting, Cost cost);

/* Of a par tag, from its body's cost. */
Cost phase_cost(const Term *tag, const Setting *setting, Cost cost);
