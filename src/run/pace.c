#include "run/pace.h"

#include "base/clock.h"

#include <math.h>

/* A stint's first part goes into waking the workers and moving the data, and is not counted. */
static const double SETTLING_SECONDS = 100e-6, STINT_SECONDS = 200e-6;
enum { SETTLED_RUNS = 2 };

/* So that a plan that runs only a few times loses nothing to a trial. */
enum { RUNS_BEFORE_ANY_TRIAL = 32 };

/* A trial is followed by this many times its length and its loss without one, which bounds their share of the time. */
static const double CRUISE_PER_TRIAL = 10, CRUISE_PER_LOSS = 100, LONGEST_CRUISE_SECONDS = 1;

/* Beside a run this long, no hand-over counts. */
static const double ALWAYS_PARALLEL_SECONDS = 1e-3;

Lap pace_start(Pace *pace) {
    if (!pace) return (Lap){false, 0};
    bool is_timed = !atomic_exchange_explicit(&pace->is_busy, true, memory_order_acquire);
    bool is_serial = atomic_load_explicit(&pace->is_serial, memory_order_relaxed);
    return (Lap){is_serial, is_timed ? seconds_now() : 0};
}

static void end_stint(Pace *pace) {
    bool is_serial = atomic_load_explicit(&pace->is_serial, memory_order_relaxed);
    double run = pace->settled_seconds / pace->settled_runs;
    pace->runs_seen += pace->runs_seen < RUNS_BEFORE_ANY_TRIAL ? pace->runs : 0;
    if (pace->stint == STINT_MEASURING && pace->runs_seen >= RUNS_BEFORE_ANY_TRIAL &&
        (is_serial || run < ALWAYS_PARALLEL_SECONDS)) {
        pace->usual_run = run;
        pace->stint = STINT_TRYING;
        is_serial = !is_serial;
    } else if (pace->stint == STINT_TRYING && run >= pace->usual_run) {
        double loss = fmax(pace->seconds - pace->runs * pace->usual_run, 0);
        pace->cruise = fmin(CRUISE_PER_TRIAL * pace->seconds + CRUISE_PER_LOSS * loss, LONGEST_CRUISE_SECONDS);
        pace->stint = STINT_CRUISING;
        is_serial = !is_serial;
    } else {
        pace->stint = STINT_MEASURING; /* so a trial that won is confirmed at once */
    }
    atomic_store_explicit(&pace->is_serial, is_serial, memory_order_relaxed);
    pace->runs = pace->settled_runs = 0;
    pace->seconds = pace->settled_seconds = 0;
}

void pace_record(Pace *pace, double run) {
    if (pace->seconds >= SETTLING_SECONDS) {
        pace->settled_seconds += run;
        pace->settled_runs++;
    }
    pace->seconds += run;
    pace->runs++;
    if (pace->settled_runs >= SETTLED_RUNS &&
        pace->seconds >= (pace->stint == STINT_CRUISING ? pace->cruise : STINT_SECONDS))
        end_stint(pace);
}

void pace_finish(Pace *pace, Lap lap) {
    if (lap.start == 0) return;
    pace_record(pace, seconds_now() - lap.start);
    atomic_store_explicit(&pace->is_busy, false, memory_order_release);
}
