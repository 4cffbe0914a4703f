#include "run/pace.h"

#include <limits.h>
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

#define READ(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define WRITE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

Lap pace_start(Pace *pace) {
    if (!pace) return (Lap){false, false};
    int untimed = READ(pace->untimed_runs);
    if (untimed > 0) WRITE(pace->untimed_runs, untimed - 1);
    bool is_timed = untimed <= 0 && !atomic_exchange_explicit(&pace->is_busy, true, memory_order_acquire);
    return (Lap){READ(pace->is_serial), is_timed};
}

/* A trial that wins becomes the usual way, and the old one is tried at once, to confirm it. */
static void end_stint(Pace *pace) {
    double run = pace->settled_seconds / pace->settled_runs;
    bool is_serial = READ(pace->is_serial), has_lost = pace->is_trying && run >= pace->usual_run;
    pace->runs_seen += pace->runs_seen < RUNS_BEFORE_ANY_TRIAL ? pace->runs : 0;
    if (has_lost) {
        double loss = fmax(pace->seconds - pace->runs * pace->usual_run, 0);
        double cruise = fmin(CRUISE_PER_TRIAL * pace->seconds + CRUISE_PER_LOSS * loss, LONGEST_CRUISE_SECONDS);
        WRITE(pace->untimed_runs, (int)fmin(cruise / pace->usual_run, INT_MAX));
    }
    pace->is_trying =
        !pace->is_trying && pace->runs_seen >= RUNS_BEFORE_ANY_TRIAL && (is_serial || run < ALWAYS_PARALLEL_SECONDS);
    if (has_lost || pace->is_trying) WRITE(pace->is_serial, !is_serial);
    if (pace->is_trying) pace->usual_run = run;
    pace->runs = pace->settled_runs = 0;
    pace->seconds = pace->settled_seconds = 0;
}

void pace_record(Pace *pace, double seconds) {
    if (pace->seconds >= SETTLING_SECONDS) {
        pace->settled_seconds += seconds;
        pace->settled_runs++;
    }
    pace->seconds += seconds;
    pace->runs++;
    if (pace->settled_runs >= SETTLED_RUNS && pace->seconds >= STINT_SECONDS) end_stint(pace);
    atomic_store_explicit(&pace->is_busy, false, memory_order_release);
}
