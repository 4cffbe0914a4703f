#include "cli/search/strategy.h"

#include "base/integers.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DECISIONS = 64 }; /* later ones stay as they are */

typedef struct {
    Context *context;
    Space *space;
    Judge *judge;
    Map times, solved;
    int width, widest; /* how many options of each decision are tried in this round; the most that one has */
    bool is_cut_short;
} Explorer;

typedef struct {
    Explorer *explorer;
    bool is_timed;
    double seconds;
    Decision decisions[MOST_DECISIONS];
    int count;
} Visit;

static void visit_in(Context *context, void *argument) {
    Visit *v = argument;
    Explorer *e = v->explorer;
    Proposal proposal = e->space->propose(e->space, context);
    for (; v->count < min64(proposal.decisions.count, MOST_DECISIONS); v->count++)
        v->decisions[v->count] = proposal.decisions.items[v->count];
    if (!v->is_timed) return;
    const double *known = map_find(&e->times, proposal.key);
    v->seconds = known ? *known : e->judge->time(e->judge, &proposal);
    if (!known) *map_place(e->context, &e->times, proposal.key) = COPY(e->context, double, &v->seconds, 1);
}

static Visit visit(Explorer *e, bool is_timed) {
    Visit v = {e, is_timed};
    context_run_nested(e->context, visit_in, &v);
    return v;
}

static bool must_stop(Explorer *e) { return e->is_cut_short = e->is_cut_short || e->judge->is_out_of_time(e->judge); }

static void try_all(Explorer *e) {
    for (;;) {
        Visit v = visit(e, true);
        int last = v.count - 1;
        for (; last >= 0 && *v.decisions[last].chosen + 1 == v.decisions[last].count; last--)
            *v.decisions[last].chosen = 0;
        if (last < 0 || must_stop(e)) return;
        ++*v.decisions[last].chosen;
    }
}

static void try_at_random(Explorer *e, int seed) {
    enum { REPEATS_FOR_EACH = 8, LEAST_REPEATS = 100 }; /* with no new one after so many, few are left */
    unsigned short state[3] = {0, (unsigned short)seed, (unsigned short)(seed >> 16)};
    for (int64_t repeats = 0; repeats < LEAST_REPEATS + REPEATS_FOR_EACH * e->times.count && !must_stop(e);) {
        Visit v = visit(e, false);
        for (int i = 0; i < v.count; i++, v = visit(e, false))
            *v.decisions[i].chosen = (int)(nrand48(state) % v.decisions[i].count);
        int64_t before = e->times.count;
        visit(e, true);
        repeats = e->times.count == before ? repeats + 1 : 0;
    }
}

/* Each option is timed with the best of the decisions after it, and each of those is solved only once. */
static void solve_from(Explorer *e, int position) {
    Visit v = visit(e, false);
    while (position < v.count && map_find(&e->solved, (uintptr_t)v.decisions[position].chosen)) position++;
    if (position >= v.count) return;
    Decision d = v.decisions[position];
    *map_place(e->context, &e->solved, (uintptr_t)d.chosen) = e;
    e->widest = (int)max64(e->widest, d.count);
    int first = *d.chosen, best = first;
    double least = INFINITY;
    for (int i = -1; i < min64(e->width, d.count) && !must_stop(e); i++) {
        if (i == first) continue;
        *d.chosen = i < 0 ? first : i;
        solve_from(e, position + 1);
        double seconds = e->is_cut_short ? INFINITY : visit(e, true).seconds;
        best = seconds < least ? *d.chosen : best;
        least = fmin(least, seconds);
    }
    *d.chosen = best;
}

bool explore_space(Context *context, Space *space, Strategy strategy, int seed, Judge *judge) {
    Explorer e = {context, space, judge, .width = 1, .widest = 2};
    visit(&e, true);
    if (strategy == STRATEGY_EXHAUSTIVE) try_all(&e);
    if (strategy == STRATEGY_RANDOM) try_at_random(&e, seed);
    /* Options come in the model's order, so a short budget still reaches every level. */
    while (strategy == STRATEGY_DYNAMIC && e.width < e.widest && !e.is_cut_short) {
        e.width *= 2;
        e.solved = (Map){0};
        solve_from(&e, 0);
    }
    return !e.is_cut_short;
}
