#include "plan/verbose.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TALLIES = 4096 };

struct Tally {
    char *title; /* NULL for the last, which takes all that have none of their own */
    _Atomic int64_t calls, nanoseconds;
};

static struct {
    pthread_mutex_t lock;
    int count, plans;
    double start, planning_seconds;
} report = {.lock = PTHREAD_MUTEX_INITIALIZER};
static Tally tallies[MOST_TALLIES + 1];

static void lock(void) { pthread_mutex_lock(&report.lock); }
static void unlock(void) { pthread_mutex_unlock(&report.lock); }

/* A child reports only its own work. */
static void start_anew(void) {
    for (int i = 0; i <= report.count; i++) tallies[i].calls = tallies[i].nanoseconds = 0;
    report.planning_seconds = report.plans = 0;
    report.start = seconds_now();
    unlock();
}

__attribute__((constructor)) static void start(void) {
    report.start = seconds_now();
    pthread_atfork(lock, unlock, start_anew);
}

bool is_verbose(void) {
    const char *value = getenv("WHORL_VERBOSE");
    return value && *value && strcmp(value, "0") != 0;
}

whorl_status run_verbosely(const char *outcome_of_failure, void (*job)(Context *, void *), void *argument,
                           whorl_error *error) {
    whorl_error own;
    if (!error) error = &own;
    if (context_run(job, argument, error) && is_verbose())
        fprintf(stderr, "whorl: %s: %s\n", outcome_of_failure, error->message);
    return error->status;
}

static Tally *tally_titled(const char *title) {
    for (int i = 0; i < report.count; i++)
        if (strcmp(tallies[i].title, title) == 0) return &tallies[i];
    char *copy = report.count < MOST_TALLIES ? strdup(title) : NULL;
    if (!copy) return &tallies[MOST_TALLIES];
    tallies[report.count].title = copy;
    return &tallies[report.count++];
}

Tally *tally_plan(const char *title, const char *chosen_by, const char *code, double planning_seconds) {
    lock();
    Tally *tally = tally_titled(title);
    report.plans++;
    report.planning_seconds += planning_seconds;
    unlock();
    fprintf(stderr, "whorl: planned in %.1f ms (%s, %s): %s\n", 1e3 * planning_seconds, chosen_by, code, title);
    return tally;
}

void tally_call(Tally *tally, double seconds) {
    atomic_fetch_add_explicit(&tally->calls, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->nanoseconds, (int64_t)(1e9 * seconds), memory_order_relaxed);
}

typedef struct {
    const char *title;
    int64_t calls;
    double seconds;
} Row;

static int by_time(const void *a, const void *b) {
    const Row *x = a, *y = b;
    return (x->seconds < y->seconds) - (x->seconds > y->seconds);
}

static void print_row(Row row) {
    fprintf(stderr, "whorl: %10lld %11.6f %11.3f  %s\n", (long long)row.calls, row.seconds,
            row.calls ? 1e6 * row.seconds / (double)row.calls : 0, row.title);
}

/* The titles stay, since other threads and later destructors may still plan. */
__attribute__((destructor)) static void print_report(void) {
    static Row rows[MOST_TALLIES + 1];
    Row total = {"in all"};
    int count = 0;
    lock();
    for (const Tally *tally = tallies; report.count && tally <= tallies + MOST_TALLIES; tally++) {
        if (!tally->title && !tally->calls) continue;
        Row row = rows[count++] =
            (Row){tally->title ? tally->title : "others", tally->calls, 1e-9 * (double)tally->nanoseconds};
        total.calls += row.calls;
        total.seconds += row.seconds;
    }
    if (total.calls || report.plans) {
        qsort(rows, (size_t)count, sizeof *rows, by_time);
        fprintf(stderr, "whorl: %10s %11s %11s  %s\n", "calls", "seconds", "us per call", "plan");
        for (int i = 0; i < count; i++) print_row(rows[i]);
        print_row(total);
        fprintf(stderr, "whorl: planning took %.3f s, and Whorl was loaded for %.3f s\n", report.planning_seconds,
                seconds_now() - report.start);
    }
    unlock();
}
