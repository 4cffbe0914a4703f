/* whorl gen --ranks */
#include "cli/gen.h"
#include "cli/ranks/ranks.h"
#include "dist/decide.h"
#include "gen/distributed.h"

Generated generate_for_ranks(Invocation *call, const Wishes *wishes) {
    enum { MOST_RANKS = 1024 }; /* the file has every rank's messages */
    const Options *o = &call->options;
    if (o->ranks > MOST_RANKS)
        context_fail(call->context, WHORL_TOO_LARGE, "gen takes up to %d --ranks; for more, use gen --library --mpi",
                     MOST_RANKS);
    if (o->exchange == WHORL_SHARED || o->exchange == WHORL_ALL_TO_ALL || o->effort != WHORL_ESTIMATE)
        context_fail(call->context, WHORL_INVALID, "gen --ranks exchanges pairwise, and takes no higher --effort");
    whorl_dist_options options = dist_options_for(call, WHORL_SLABS, o->ranks);
    options.exchange = WHORL_PAIRWISE;
    Task *tasks = NEW(call->context, Task, o->ranks);
    for (int rank = 0; rank < o->ranks; rank++) {
        tasks[rank] = task_for(call, problem_for(call, call->formula), options, rank, o->ranks);
        tasks[rank].target = c_target_of(call, o->type);
        tasks[rank].is_printed = true;
    }
    Description cluster = call->described ? *call->described : usual_cluster(call->context, 1);
    Course course = course_for(tasks, &cluster);
    course.exchange = WHORL_PAIRWISE;
    return generate_distributed(tasks, &course, wishes);
}
