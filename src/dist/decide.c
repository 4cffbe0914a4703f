#include "dist/decide.h"

#include "base/clock.h"
#include "base/integers.h"
#include "dist/engine.h"
#include "formula/syntax.h"
#include "plan/wisdom/use.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Description usual_cluster(Context *context, int node_ranks) {
    enum { MOST_CORES = 1 << 16 };
    return description_parse(context, "the usual cluster",
                             formatted(context, "version = 1\ncores = %d\nl2_bytes = 1M\nl3_bytes = 32M",
                                       (int)min64(node_ranks, MOST_CORES)));
}

static Request request_of(const Task *task, whorl_effort effort) {
    Request request = contiguous_request(task->terms->context, task->target, task_term(task), false);
    const whorl_dist_options *o = &task->options;
    request.effort = effort;
    request.constraints = formatted(task->terms->context, "exchange %d algorithm %d chunks %d node_ranks %d",
                                    o->exchange, o->algorithm, o->chunks, o->node_ranks);
    return request;
}

int recall_course(const Task *task, Courses courses) {
    Context *context = task->terms->context;
    Request request = request_of(task, (whorl_effort)task->problem->effort);
    WisdomEntries found = wisdom_find(context, &request);
    for (int e = found.count - 1; e >= 0; e--) {
        for (int i = 0; i < courses.count && is_for_ranks(&found.items[e]); i++) {
            Text text = text_create(context);
            formula_print(&text, course_term(task->terms, &courses.items[i]));
            if (strcmp(wisdom_value(context, text.bytes), found.items[e].field[WISDOM_FORMULA]) == 0) return i;
        }
    }
    return -1;
}

void learn_course(const Task *task, const Course *course, whorl_effort effort) {
    Request request = request_of(task, effort);
    wisdom_learn(task->terms->context, &request, &(Compilation){.tuned = course_term(task->terms, course)});
}

typedef struct {
    Engine engine;
    void *arrays[2];
} Trial;

static void end_trial(void *object) {
    Trial *trial = object;
    engine_destroy(&trial->engine);
    free(trial->arrays[IN]);
    free(trial->arrays[OUT]);
    *trial = (Trial){0};
}

/* The slowest rank's best time, in nanoseconds. Zeros stay zeros. */
static int64_t time_course(const Task *task, Course course, Crew *crew, Trial *trial) {
    static const double LEAST_SECONDS = 2e-3;
    enum { LEAST_RUNS = 3 };
    engine_build(&trial->engine, task, &course, crew, WHORL_ESTIMATE);
    const whorl_share *shares = trial->engine.shares;
    size_t bytes = (size_t)((max64(shares[IN].room, shares[OUT].room) + 1) * element_bytes(&task->target));
    for (int side = IN; side <= OUT && !exceeds_machine(2 * bytes); side++) trial->arrays[side] = malloc(bytes);
    if (!crew_all(crew, trial->arrays[IN] && trial->arrays[OUT]) || !trial->arrays[IN]) return INT64_MAX;
    memset(trial->arrays[IN], 0, bytes);
    double best = INFINITY, first = seconds_now();
    for (int run = 0; run < LEAST_RUNS || crew_all(crew, seconds_now() - first < LEAST_SECONDS); run++) {
        double start = seconds_now();
        engine_run(&trial->engine, trial->arrays[IN], trial->arrays[!task->problem->in_place], false, NULL);
        best = fmin(best, seconds_now() - start);
    }
    int64_t negated = -(int64_t)(1e9 * best);
    crew_minimum(crew, AMONG_ALL, &negated, 1);
    return -negated;
}

static int quickest(const Task *task, Courses courses, Crew *crew) {
    static const double PLAUSIBLE_RATIO = 3, CLEAR_GAIN = 0.97, RUNS_WORTH_STARTING = 12;
    enum { LIMITS_FOR_COURSES = 4 }; /* the time limit is that of one pass */
    double allowed = LIMITS_FOR_COURSES * task->problem->time_limit, deadline = seconds_now() + allowed, longest = 0;
    if (courses.count < 2 || !crew_all(crew, RUNS_WORTH_STARTING * courses.items[0].seconds < allowed)) return 0;
    Trial *trial = context_owned(crew->context, sizeof *trial, end_trial);
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < courses.count && courses.items[i].seconds <= PLAUSIBLE_RATIO * courses.items[0].seconds; i++) {
        double start = seconds_now();
        if (!crew_all(crew, start + longest < deadline)) break;
        double time = (double)time_course(task, courses.items[i], crew, trial);
        end_trial(trial);
        if (time < CLEAR_GAIN * least) least = time, best = i;
        longest = fmax(longest, seconds_now() - start);
    }
    return best;
}

Course decide_course(const Task *task, Courses courses, Crew *crew) {
    const Problem *problem = task->problem;
    int64_t chosen = task->rank == 0 ? recall_course(task, courses) : INT64_MAX;
    crew_minimum(crew, AMONG_ALL, &chosen, 1);
    if (chosen >= 0) return courses.items[chosen];
    if (problem->wisdom == WHORL_ONLY_WISDOM)
        context_fail(crew->context, WHORL_NO_WISDOM, "there is no wisdom of that effort for this problem");
    chosen = problem->effort == WHORL_ESTIMATE ? 0 : quickest(task, courses, crew);
    if (problem->wisdom == WHORL_ADD_WISDOM) learn_course(task, &courses.items[chosen], (whorl_effort)problem->effort);
    return courses.items[chosen];
}
