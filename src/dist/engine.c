#include "dist/engine.h"

#include "base/clock.h"
#include "base/integers.h"
#include "plan/compile.h"
#include "plan/timing.h"
#include "plan/wisdom/use.h"
#include "run/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
    const Task *task;
    Request request;
    whorl_plan **plan;
    bool is_trial;
} Job;

static void compile_pass(Context *context, void *argument) {
    Job *job = argument;
    Terms terms = terms_extending(context, job->task->terms);
    context_use_default_arithmetic(context);
    double start = seconds_now();
    job->request.formula = reinterned(&terms, job->request.formula);
    Problem *settings = COPY(context, Problem, job->task->problem, 1);
    if (job->is_trial) settings->wisdom = WHORL_USE_WISDOM;
    *job->plan = plan_compile(&terms, &job->request, wisdom_find(context, &job->request), settings, 0, start);
}

/* Timing takes private arrays, which for a part of a shared array would be as large as all of it, on every rank. */
static bool is_worth_timing(Context *context, const Request *request) {
    enum { MOST_GAPS = 4, SMALL_REALS = 1 << 22 };
    Span in = layout_span(context, request->arrays.in), out = layout_span(context, request->arrays.out);
    return max64(in.high, out.high) <= max64(2 * MOST_GAPS * request->formula->widest, SMALL_REALS);
}

whorl_plan *plan_for_pass(const Task *task, const Request *pass, whorl_effort effort, double seconds) {
    whorl_plan *plan = NULL;
    Job job = {task, *pass, &plan, (int)effort < task->problem->effort};
    job.request.effort = is_worth_timing(task->terms->context, pass) ? effort : WHORL_ESTIMATE;
    job.request.deadline = seconds_now() + seconds;
    context_run_deep(task->terms->context, compile_pass, &job);
    return plan;
}

static void *allocated(Context *context, void *memory, size_t bytes) {
    if (!memory)
        context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for a distributed plan", bytes);
    return memory;
}

static void compile_actions(Engine *e, const Task *task, const Schedule *schedule, whorl_effort effort) {
    Context *context = task->terms->context;
    size_t bytes = (size_t)(schedule->actions.count + 1) * sizeof(Instruction);
    e->instructions = allocated(context, calloc(1, bytes), bytes);
    for (const Action *action = schedule->actions.items; action < schedule->actions.items + schedule->actions.count;
         action++) {
        Instruction *instruction = &e->instructions[e->instruction_count++];
        instruction->action = *action;
        instruction->action.request = NULL;
        if (action->request)
            instruction->plan = plan_for_pass(task, action->request, effort, task->problem->time_limit);
    }
}

static bool map_shared_arrays(Engine *e, const Schedule *schedule, Crew *crew) {
    enum { PAGE_BYTES = 4096 };
    size_t first = (size_t)round_up(schedule->room[SPACE_SHARED] * e->real_bytes, PAGE_BYTES) + ARRAY_SKEW_BYTES;
    if (!schedule->room[SPACE_SHARED]) return true;
    e->shared_bytes = first + (size_t)(schedule->room[SPACE_SHARED + 1] * e->real_bytes);
    e->spaces[SPACE_SHARED] = crew_share_memory(crew, e->shared_bytes);
    if (e->spaces[SPACE_SHARED]) e->spaces[SPACE_SHARED + 1] = e->spaces[SPACE_SHARED] + first;
    return e->spaces[SPACE_SHARED];
}

void engine_build(Engine *e, const Task *task, Course *course, Crew *crew, whorl_effort effort) {
    Context *context = task->terms->context;
    Network *network = crew->network;
    *e = (Engine){network, .real_bytes = task->target.real_bytes, .local_dft = task->options.local_dft,
                  task->options.local_data, task->problem->in_place};
    Schedule schedule = schedule_of(task, course, crew);
    bool is_mapped = map_shared_arrays(e, &schedule, crew);
    if (course->exchange == WHORL_SHARED && !e->spaces[SPACE_SHARED]) course->exchange = WHORL_PAIRWISE;
    if (!is_mapped) schedule = schedule_of(task, course, crew);
    for (int side = IN; side <= OUT; side++) e->shares[side] = share_of(context, &schedule.ends[side], task->rank);
    e->traffic = schedule.traffic;
    for (Space space = SPACE_BUFFER; space < SPACE_SHARED; space++) {
        size_t bytes = (size_t)(schedule.room[space] * e->real_bytes);
        e->spaces[space] = allocated(context, exceeds_machine(bytes) ? NULL : allocate_for_streaming(bytes), bytes);
    }
    compile_actions(e, task, &schedule, effort);
    size_t bytes = (size_t)(schedule.shipments.count + 1) * sizeof(Route *);
    e->routes = allocated(context, calloc(1, bytes), bytes);
    for (; e->route_count < schedule.shipments.count; e->route_count++)
        e->routes[e->route_count] =
            allocated(context, network->route_create(network, &schedule.shipments.items[e->route_count]), bytes);
    crew_agree(crew);
    for (int i = 0; i < e->route_count; i++) network->route_connect(e->routes[i]);
}

void engine_destroy(Engine *e) {
    for (int i = 0; i < e->instruction_count; i++) whorl_plan_destroy(e->instructions[i].plan);
    for (int i = 0; i < e->route_count; i++) e->network->route_destroy(e->routes[i]);
    for (Space space = SPACE_BUFFER; space < SPACE_SHARED; space++) free(e->spaces[space]);
    if (e->spaces[SPACE_SHARED]) munmap(e->spaces[SPACE_SHARED], e->shared_bytes);
    free(e->instructions);
    free(e->routes);
    *e = (Engine){0};
}

static bool all_ranks_find(Network *network, bool holds) {
    int64_t value = holds;
    __sync_synchronize();
    network->minimum(network, AMONG_ALL, &value, 1);
    return value;
}

static bool perform(const Engine *e, const Instruction *instruction, const char *from, char *to, double *packing) {
    const Action *a = &instruction->action;
    switch (a->act) {
    case ACT_COMPUTE:
    case ACT_COPY: whorl_execute(instruction->plan, from, to); break;
    case ACT_CALL: return e->local_dft(a->kind, a->n, a->count, from, to, e->local_data) == 0;
    case ACT_START: *packing = e->network->route_start(e->routes[a->shipment], a->chunk, from, to); break;
    case ACT_FINISH: *packing = e->network->route_finish(e->routes[a->shipment]); break;
    case ACT_BARRIER:
        __sync_synchronize();
        e->network->barrier(e->network, WITHIN_NODE);
        __sync_synchronize();
    }
    return true;
}

static char *at(const Engine *e, Address address, const void *in, void *out) {
    char *start = address.space == SPACE_IN ? (char *)in : address.space == SPACE_OUT ? out : e->spaces[address.space];
    return start ? start + address.offset * e->real_bytes : NULL;
}

whorl_status engine_run(const Engine *e, const void *in, void *out, bool only_exchanges, whorl_dist_times *times) {
    double before = times ? seconds_now() : 0;
    bool holds[] = {e->shares[IN].elements > 0, e->shares[OUT].elements > 0};
    bool is_well =
        (in || !holds[IN]) && (out || !holds[OUT]) && (!holds[IN] || !holds[OUT] || (in == out) == e->in_place);
    /* This also waits for those who still read the shared arrays. */
    if (!all_ranks_find(e->network, is_well)) return WHORL_INVALID;
    if (times) *times = (whorl_dist_times){.communicating = seconds_now() - before};
    for (const Instruction *i = e->instructions; i < e->instructions + e->instruction_count; i++) {
        Act act = i->action.act;
        if (only_exchanges && act < ACT_START) continue;
        before = times ? seconds_now() : 0;
        double packing = 0;
        is_well &= perform(e, i, at(e, i->action.from, in, out), at(e, i->action.to, in, out), &packing);
        if (!times) continue;
        times->packing += packing;
        *(act == ACT_COPY   ? &times->packing
          : act < ACT_START ? &times->computing
                            : &times->communicating) += seconds_now() - before - packing;
    }
    return !e->local_dft || all_ranks_find(e->network, is_well) ? WHORL_OK : WHORL_INVALID;
}
