/* Runs a threaded program: walks the loops that are in turn, and hands out each phase's shares. */
#include "run/executable.h"

#include "base/clock.h"
#include "run/workers.h"

typedef struct {
    const Executable *executable;
    const void *in;
    void *second, *out;
    char *workspace;
    int phase, threads;
    int64_t turns[MAX_LOOPS_IN_TURN];
} PhaseRun;

static void run_units(const PhaseRun *run, int thread, int64_t first, int64_t end) {
    const Executable *e = run->executable;
    const Phase *phase = &e->phases[run->phase];
    Assignment *assignment =
        (Assignment *)(void *)(run->workspace + e->shared_bytes + (size_t)thread * e->thread_bytes + e->frame_bytes);
    while (first < end) {
        assignment->shared = run->workspace;
        assignment->second = run->second;
        assignment->phase = run->phase + 1;
        for (int d = 0; d < MAX_LOOPS_IN_TURN; d++) assignment->trips[d].first = run->turns[d];
        first = phase_assign(phase, first, end, assignment);
        e->entry(run->in, run->out, assignment, e->tables);
    }
}

static void run_share(void *argument, int thread) {
    const PhaseRun *run = argument;
    const Phase *phase = &run->executable->phases[run->phase];
    int64_t least = phase->units / run->threads, larger = phase->units % run->threads;
    int64_t count = least + (thread < larger), first = least * thread + (thread < larger ? thread : larger);
    int64_t start = first + (phase->is_staggered ? thread % count : 0);
    run_units(run, thread, start, first + count);
    run_units(run, thread, first, start);
}

/* Runs the phases from first on that lie in one loop of this depth, or in none, and returns the next. */
static int run_phases(PhaseRun *run, int first, int depth, int threads) {
    const Phase *phases = run->executable->phases;
    int next = first;
    do {
        int start = next;
        if (phases[start].in_turn == depth) {
            run->phase = next++;
            run->threads = phases[start].units < threads ? (int)phases[start].units : threads;
            workers_run(run_share, run, run->threads);
            continue;
        }
        for (run->turns[depth] = 0; run->turns[depth] < phases[start].trips[depth]; run->turns[depth]++)
            next = run_phases(run, start, depth + 1, threads);
    } while (next < run->executable->phase_count && phases[next - 1].around_next >= depth);
    return next;
}

void executable_run_phases(const Executable *executable, const void *in, void *second, void *out,
                           char *aligned_workspace) {
    if (executable->phase_count == 0) return;
    Lap lap = pace_start(executable->pace);
    double start = lap.is_timed ? seconds_now() : 0;
    run_phases(&(PhaseRun){executable, in, second, out, aligned_workspace}, 0, 0,
               lap.is_serial ? 1 : executable->threads);
    if (lap.is_timed) pace_record(executable->pace, seconds_now() - start);
}
