/* whorl search --ranks: one process times the passes that the ranks will run, and saves them with their course. */
#include "base/clock.h"
#include "base/drafts.h"
#include "cli/ranks/ranks.h"
#include "cli/report.h"
#include "dist/decide.h"
#include "dist/engine.h"
#include "plan/wisdom/verify.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    const Task *task;
    const Course *course;
    double deadline;
    int tuned;
} Tuning;

/* A pass that another rank has too is in the wisdom by now, and takes no time. */
static void tune_rank(Tuning *tuning) {
    Schedule schedule = schedule_of(tuning->task, tuning->course, NULL);
    for (int i = 0; i < schedule.actions.count; i++) {
        const Request *pass = schedule.actions.items[i].request;
        double seconds = fmin(WHORL_PATIENT_SECONDS, (tuning->deadline - seconds_now()) / (schedule.actions.count - i));
        if (!pass) continue;
        whorl_plan *plan = plan_for_pass(tuning->task, pass, WHORL_PATIENT, seconds);
        double time = whorl_plan_cost(plan).measured_seconds;
        whorl_plan_destroy(plan);
        if (time > 0) printf("rank %lld, pass %d: %s\n", (long long)tuning->task->rank, i + 1, time_text(time).bytes);
        tuning->tuned += time > 0;
    }
}

void search_for_ranks(Invocation *call) {
    static const double USUAL_SECONDS = 20;
    Context *context = call->context;
    const Options *o = &call->options;
    if (!o->saved_file || call->described || is_option_given(o, "target") || o->exchange == WHORL_SHARED)
        context_fail(context, WHORL_INVALID,
                     "search --ranks needs --save, and times this machine's code with messages: no --machine, --target "
                     "or --exchange shared");
    check_is_no_input(call, o->saved_file);
    const char *old = text_to_be_replaced(context, o->saved_file, MAX_WISDOM_BYTES);
    if (*old) wisdom_import(context, o->saved_file, wisdom_parse(context, o->saved_file, old));
    draft_drop(draft_create(context, o->saved_file, 0));
    whorl_problem problem = problem_for(call, call->formula);
    problem.wisdom = WHORL_ADD_WISDOM;
    whorl_dist_options options = dist_options_for(call, WHORL_SLABS, o->ranks);
    Description cluster = usual_cluster(context, 1);
    Task task = task_for(call, problem, options, 0, o->ranks);
    Course course = courses_for(&task, &cluster).items[0];
    learn_course(&task, &course, WHORL_PATIENT);
    printf("%s\n", course_summary(context, &course));
    Tuning tuning = {&task, &course, seconds_now() + (o->time_limit > 0 ? o->time_limit : USUAL_SECONDS)};
    /* The first ranks and the last have the two shapes of uneven blocks. */
    int done = 0;
    for (; done < o->ranks && seconds_now() < tuning.deadline; done++) {
        task = task_for(call, problem, options, done % 2 ? o->ranks - 1 - done / 2 : done / 2, o->ranks);
        tune_rank(&tuning);
    }
    whorl_error error;
    if (whorl_wisdom_save(WHORL_BOTH, o->saved_file, &error)) context_fail(context, error.status, "%s", error.message);
    printf("timed %d different passes, for %d of the %d ranks%s\n", tuning.tuned, done, o->ranks,
           done < o->ranks ? "; the others use those that they have too, and else the default" : "");
}
