/* Whether a short threaded plan gains from its threads depends on where the system has put them, and on whether they
 * are awake. Both ways give the same bits, so the plan keeps to the faster one, and now and then tries the other. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* All zeros is a new one. */
typedef struct {
    atomic_bool is_serial, is_busy;
    /* The rest belongs to the caller that set is_busy. */
    enum { STINT_MEASURING, STINT_TRYING, STINT_CRUISING } stint;
    int runs, settled_runs, runs_seen;
    double seconds, settled_seconds, usual_run, cruise;
} Pace;

typedef struct {
    bool is_serial;
    double start; /* 0 if it is not timed */
} Lap;

/* Around each run. Without a pace, all threads take part. */
Lap pace_start(Pace *pace);
void pace_finish(Pace *pace, Lap lap);

/* What pace_finish does with the time of a run. */
void pace_record(Pace *pace, double run);
