#include "search/tune.h"

#include "base/clock.h"

#include <math.h>

/* The model is seldom wrong by more than this, and timings are noisy by about that. */
static const double PLAUSIBLE_RATIO = 1.5, CLEAR_GAIN = 0.99;

typedef struct {
    Search *search;
    Stopwatch *stopwatch;
    void *state;
    double deadline, longest_trial, best_seconds;
    Map tried;
} Tuner;

static bool has_time(const Tuner *tuner) { return seconds_now() + tuner->longest_trial < tuner->deadline; }

/* Whether the current solution is new, and the fastest so far. */
static bool try_solution(Tuner *tuner) {
    const Term *formula = search_solution(tuner->search).term;
    void **tried = map_place(tuner->search->terms->context, &tuner->tried, (uint64_t)formula->id);
    if (*tried) return false;
    *tried = tuner;
    double start = seconds_now(), seconds = tuner->stopwatch(tuner->state, formula);
    tuner->longest_trial = fmax(tuner->longest_trial, seconds_now() - start);
    if (!(seconds < CLEAR_GAIN * tuner->best_seconds)) return false;
    tuner->best_seconds = seconds;
    return true;
}

/* The option of the given rank, on each goal of the best solution in turn. */
static void try_rank(Tuner *tuner, int rank, int ranks_per_part) {
    Search *search = tuner->search;
    search_solution(search);
    for (int g = 0; g < search->derivation.count && has_time(tuner); g++) {
        Goal *goal = search->derivation.items[g];
        int option = goal->depth == 0 ? rank : rank / ranks_per_part, previous = goal->chosen;
        bool is_unrolled = goal->setting.in_kernel && goal->setting.vec == 1; /* where counting operations is enough */
        if (is_unrolled || option == previous || option >= goal->option_count) continue;
        if (goal->options[option].cycles > PLAUSIBLE_RATIO * goal->options[0].cycles) continue;
        goal->chosen = option;
        if (try_solution(tuner)) continue;
        goal->chosen = previous;
        search_solution(search);
    }
}

void search_tune(Search *search, Stopwatch *stopwatch, void *state, double deadline) {
    Tuner tuner = {search, stopwatch, state, deadline, 0, INFINITY, {0}};
    search_solution(search);
    if (search->derivation.count == 0 || !has_time(&tuner) || !try_solution(&tuner)) return;
    for (int rank = 1; rank < search->options_kept; rank++) try_rank(&tuner, rank, 2);
}
