#include "search/tune.h"

#include "base/clock.h"

#include <math.h>

/* The model is seldom wrong by more than this, and timings are noisy by about that. */
static const double PLAUSIBLE_RATIO = 1.5, CLEAR_GAIN = 0.99;
/* In cycles. It can decide a tiny transform in place. */
static const double UNMODELLED_LATENCY = 40;

typedef struct {
    Search *search;
    Stopwatch *stopwatch;
    void *state;
    double deadline, longest_trial, best_seconds;
    Map tried;
} Tuner;

/* After a trial, the winner is lowered once more. */
static bool has_time_for(const Tuner *tuner, double trial_seconds) {
    return seconds_now() + 2 * fmax(trial_seconds, tuner->longest_trial) < tuner->deadline;
}

static bool has_time(const Tuner *tuner) { return has_time_for(tuner, 0); }

/* Whether the current solution is new, and the fastest so far. */
static bool try_solution(Tuner *tuner) {
    Solution solution = search_solution(tuner->search);
    const Term *formula = solution.term;
    void **tried = map_place(tuner->search->terms->context, &tuner->tried, (uint64_t)formula->id);
    if (*tried || !has_time_for(tuner, lowering_seconds(solution.cost))) return false;
    *tried = tuner;
    double start = seconds_now(), seconds = tuner->stopwatch(tuner->state, formula);
    tuner->longest_trial = fmax(tuner->longest_trial, seconds_now() - start);
    if (!(seconds < CLEAR_GAIN * tuner->best_seconds)) return false;
    tuner->best_seconds = seconds;
    return true;
}

/* Many options differ only in their variant, and take about the same time. So the others come first. */
typedef enum { NEW_CHOICES, VARIANTS_OF_THE_BEST, ALL_OPTIONS } Breadth;

static bool same_but_for_variant(const Option *a, const Option *b) {
    return a->rule == b->rule && a->choice.value == b->choice.value;
}

static bool is_within(const Goal *goal, int option, Breadth breadth) {
    if (breadth == VARIANTS_OF_THE_BEST)
        return same_but_for_variant(&goal->options[option], &goal->options[goal->chosen]);
    for (int earlier = 0; breadth == NEW_CHOICES && earlier < option; earlier++)
        if (same_but_for_variant(&goal->options[option], &goal->options[earlier])) return false;
    return true;
}

static void tune_goal(Tuner *tuner, Goal *goal, Breadth breadth, int most) {
    if (goal->setting.in_kernel && goal->setting.vec == 1) return; /* counting operations is enough there */
    for (int option = 0; option < goal->option_count && most > 0 && has_time(tuner); option++) {
        int previous = goal->chosen;
        if (goal->options[option].cycles > PLAUSIBLE_RATIO * goal->options[0].cycles + UNMODELLED_LATENCY) break;
        if (option == previous || !is_within(goal, option, breadth)) continue;
        most--;
        goal->chosen = option;
        if (!try_solution(tuner)) goal->chosen = previous;
    }
    search_solution(tuner->search);
}

double search_tune(Search *search, Stopwatch *stopwatch, void *state, double deadline) {
    enum { FIRST_ROUND_TRIALS = 6 }; /* for each goal, so that a short limit still reaches the lower ones */
    Tuner tuner = {search, stopwatch, state, deadline, 0, INFINITY, {0}};
    search_solution(search);
    if (search->derivation.count == 0 || !try_solution(&tuner)) return 0;
    for (int g = 0; g < search->derivation.count; g++)
        for (Breadth breadth = NEW_CHOICES; breadth < ALL_OPTIONS; breadth++)
            tune_goal(&tuner, search->derivation.items[g], breadth, FIRST_ROUND_TRIALS);
    for (Breadth breadth = NEW_CHOICES; breadth <= ALL_OPTIONS; breadth++)
        for (int g = 0; g < search->derivation.count; g++)
            tune_goal(&tuner, search->derivation.items[g], breadth, search->options_kept);
    return tuner.best_seconds;
}
