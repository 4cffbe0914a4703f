/* Whether a short threaded plan gains from its threads depends on where the system has put them, and on whether they
 * are awake. Both ways give the same bits, so the plan keeps to the faster one, and now and then tries the other. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* All zeros is a new one. */
typedef struct {
    atomic_bool is_serial, is_busy;
    atomic_int untimed_runs; /* still to come. Callers that race may miscount them, which does no harm */
    /* The rest belongs to the caller that set is_busy. */
    bool is_trying;
    int runs, settled_runs, runs_seen;
    double seconds, settled_seconds, usual_run;
} Pace;

typedef struct {
    bool is_serial, is_timed;
} Lap;

/* Before each run. Without a pace, all threads take part. */
Lap pace_start(Pace *pace);

/* After each run that is timed. */
void pace_record(Pace *pace, double seconds);
