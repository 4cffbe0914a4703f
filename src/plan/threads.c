#include "plan/threads.h"

#include "plan/memory_limit.h"
#include "run/workers.h"

#include <math.h>

/* Cores are not free, so twice as many must gain this much. */
static const double GAIN_WORTH_MORE_THREADS = 1.1;
/* Below this, a threaded plan that has to run serially is more than a twentieth slower than a plain one. */
static const double LEAST_CYCLES = 8000;

Compilation spread_over_threads(Terms *t, const Request *request, const Term *finished, int threads) {
    Setting setting = pipeline_setting(request);
    setting.places_threads = true;
    setting.memory_limit = request->memory_limit;
    Search *search = search_create(t, par(t, threads, finished), setting, 1);
    Solution solution = search_solution(search);
    return (Compilation){.thread_search = search, .formula = solution.term, .cost = solution.cost};
}

int threads_for(Terms *t, const Request *request, Solution serial) {
    if (serial.term->threads || request->threads < 2) return 1;
    if (request->exact_threads) return request->threads;
    int cores = request->target.machine.cores ? request->target.machine.cores : processors_for_tasks();
    int best = 1, most = (int)min64(request->threads, cores);
    double least = INFINITY;
    for (int threads = 1; threads < 2 * most; threads *= 2) {
        Compilation spread = spread_over_threads(t, request, serial.term, (int)min64(threads, most));
        /* By this cost, which the formula alone decides: one from wisdom must get the same count. */
        if (threads == 1 && spread.cost.cycles < LEAST_CYCLES) break;
        if (spread.cost.cycles * GAIN_WORTH_MORE_THREADS > least) continue;
        if (threads > 1 && !is_within_limit(t, request, spread.formula, spread.cost)) break;
        best = (int)min64(threads, most);
        least = spread.cost.cycles;
    }
    return best;
}
