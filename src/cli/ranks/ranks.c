#include "cli/ranks/ranks.h"

#include "base/integers.h"
#include "dist/decide.h"
#include "formula/atoms.h"

#include <stdlib.h>
#include <string.h>

bool is_for_several_ranks(Invocation *call) {
    static const char *const need_ranks[] = {"from", "to", "exchange", "algorithm", "chunks", "node-ranks"};
    static const char *const need_none[] = {
        "memory",   "split", "digit-reversed", "top",  "bottom", "factors", "radices", "candidate",
        "strategy", "seed",  "space",          "list", "report", "json",    "cc",      "run"};
    Options *o = &call->options;
    const Term *formula = o->candidates.count || !strstr(call->formula, "dist") ? NULL : parse_given(call, NULL);
    if (formula && formula->kind == TERM_DIST && !o->ranks) o->ranks = (int)formula->param[0];
    if (o->ranks && o->is_q15) context_fail(call->context, WHORL_INVALID, "--type q15 does not go with several ranks");
    if (o->ranks)
        refuse_options(call->context, o, need_none, LENGTH(need_none), "does not go with --ranks");
    else
        refuse_options(call->context, o, need_ranks, LENGTH(need_ranks), "needs --ranks");
    return o->ranks;
}

static whorl_distribution distribution_in(Context *context, const char *option, const char *text, whorl_spread usual,
                                          int ranks) {
    if (!text || strcmp(text, "slabs") == 0) return (whorl_distribution){text ? WHORL_SLABS : usual};
    if (strcmp(text, "transposed") == 0) return (whorl_distribution){WHORL_TRANSPOSED};
    if (strcmp(text, "any") == 0) return (whorl_distribution){WHORL_ANY_SPREAD};
    if (strcmp(text, "cyclic") == 0) return (whorl_distribution){WHORL_GRID, .ranks = {ranks}, {1}};
    whorl_distribution grid = {WHORL_GRID};
    char *end = NULL;
    for (int axis = 0; axis == 0 || *end; axis++) {
        int64_t count = strtoll(axis ? end + 1 : text, &end, 10), block = *end == ':' ? strtoll(end + 1, &end, 10) : 0;
        if (count < 1 || axis == WHORL_MAX_RANK || (*end && *end != 'x'))
            context_fail(context, WHORL_INVALID,
                         "--%s must be slabs, transposed, cyclic, any, or a grid such as 4x2 or 4:16x1x2, not '%s'",
                         option, text);
        grid.ranks[axis] = count;
        grid.block[axis] = block;
    }
    return grid;
}

whorl_dist_options dist_options_for(const Invocation *call, whorl_spread usual, int ranks) {
    const Options *o = &call->options;
    if (strstr(call->formula, "block") || strstr(call->formula, "cyclic"))
        usual = WHORL_SLABS; /* it may have its own ends */
    return (whorl_dist_options){distribution_in(call->context, "from", o->from, usual, ranks),
                                distribution_in(call->context, "to", o->to, usual, ranks),
                                (whorl_exchange)o->exchange,
                                (whorl_algorithm)o->algorithm,
                                o->chunks,
                                o->node_ranks};
}

Task task_for(Invocation *call, whorl_problem problem, whorl_dist_options options, int rank, int ranks) {
    problem.exact_threads = problem.threads > 0; /* they are not this machine's */
    Task task = task_read(&call->terms, &problem, sizeof problem, &options, sizeof options, rank, ranks);
    if (call->described) task.target.machine = call->described->machine;
    return task;
}

Description cluster_for(const Invocation *call) {
    Machine host = machine_current(call->context);
    Description cluster =
        call->described
            ? *call->described
            : usual_cluster(call->context, call->options.node_ranks ? call->options.node_ranks : machine_cores(&host));
    if (call->options.node_ranks) cluster.network.node_ranks = call->options.node_ranks;
    return cluster;
}

Course course_for(const Task *task, const Description *cluster) {
    Courses courses = courses_for(task, cluster);
    return courses.items[max64(recall_course(task, courses), 0)];
}

const char *course_summary(Context *context, const Course *course) {
    Text text = text_create(context), grid = text_create(context);
    const Leg *middle = &course->legs.items[course->legs.count / 2];
    if (!middle->operations.count && course->legs.count > 1) middle--;
    for (const Spread *d = middle->entry.digits; d < middle->entry.digits + middle->entry.count; d++)
        if (is_dealt(*d))
            text_print(&grid, "%s%lld", grid.length ? " x " : "",
                       (long long)min64(d->ranks, ceiling_division(d->n, d->block)));
    text_print(&text, "%s rank%s, %d exchange%s", grid.length ? grid.bytes : "1", grid.length ? "s" : "",
               course->legs.count - 1, course->legs.count == 2 ? "" : "s");
    if (course->legs.count > 1) text_print(&text, ", %s", spelling_of(word_for_exchange(course->exchange))->name);
    if (course->legs.count > 1 && course->chunks > 1) text_print(&text, " in %d chunks", course->chunks);
    return text.bytes;
}
