/* The plans of whorl_dist.h. */
#include "dist/decide.h"
#include "dist/engine.h"
#include "formula/syntax.h"
#include "plan/verbose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct whorl_dist_plan {
    Engine engine;
    char *formula;
};

typedef struct {
    Crew crew;
    whorl_dist_plan *plan;
    bool has_place;
    const whorl_problem *problem;
    const whorl_dist_options *options;
    size_t problem_bytes, options_bytes;
} Creation;

static uint64_t hash_of_term(Context *context, const Term *term) {
    Text text = text_create(context);
    formula_print(&text, term);
    return hash_bytes(0, text.bytes, text.length);
}

static void require_same_arguments(const Task *task, Crew *crew) {
    const Problem *p = task->problem;
    const whorl_dist_options *o = &task->options;
    const int64_t choices[] = {p->type, p->effort, p->wisdom, task->ends[IN].is_real};
    const int64_t options[] = {o->exchange, o->algorithm, o->chunks, o->node_ranks, !o->local_dft};
    uint64_t shape = hash_of_term(crew->context, task_formula(task, NULL)), spreads = 0;
    for (int side = IN; side <= OUT; side++) {
        spreads = hash_mix(spreads, side == IN ? o->in.spread : o->out.spread);
        for (const Spread *axis = task->ends[side].axes; axis < task->ends[side].axes + task->ends[side].axis_count;
             axis++)
            spreads = hash_bytes(spreads, (int64_t[]){axis->n, axis->ranks, axis->block}, sizeof(int64_t[3]));
    }
    crew_require_same(crew, shape, "the transform, its sizes or its scale");
    crew_require_same(crew, spreads, "the distributions");
    crew_require_same(crew, hash_bytes(0, choices, sizeof choices),
                      "the type, the input, the effort or the use of wisdom");
    crew_require_same(crew, hash_bytes(0, options, sizeof options),
                      "exchange, algorithm, chunks, node_ranks or local_dft");
}

static void settle_bricks(Task *task, int side, Crew *crew) {
    const End *end = &task->ends[side];
    int count = end->axis_count;
    int64_t *bounds = NEW(crew->context, int64_t, 2 * count);
    for (int a = 0; a < count; a++) {
        bounds[a] = end->placement.is_empty ? end->axes[a].n : end->axes[a].count;
        bounds[count + a] = end->placement.is_empty ? 0 : -end->axes[a].count;
    }
    crew_minimum(crew, AMONG_ALL, bounds, 2 * count);
    for (int a = 0; a < count; a++) bounds[count + a] *= -1;
    task_settle_bricks(task, side, bounds, bounds + count);
}

static void create(Context *context, void *argument) {
    Creation *c = argument;
    Crew *crew = &c->crew;
    Network *network = crew->network;
    crew->context = context;
    context_use_default_arithmetic(context);
    if (!c->has_place) context_fail(context, WHORL_INVALID, "the place for the plan is NULL");
    c->plan = calloc(1, sizeof *c->plan);
    if (!c->plan) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get room for the plan");
    Terms terms = {.context = context};
    Task task =
        task_read(&terms, c->problem, c->problem_bytes, c->options, c->options_bytes, network->rank, network->ranks);
    require_same_arguments(&task, crew);
    crew_agree(crew);
    network->form_nodes(network, task.options.node_ranks);
    for (int side = IN; side <= OUT; side++)
        if (task.ends[side].placement.is_bricks) settle_bricks(&task, side, crew);
    int64_t least[] = {task.threads, -network->node_ranks};
    crew_minimum(crew, AMONG_ALL, least, LENGTH(least));
    task.threads = (int)least[0];
    Description cluster = usual_cluster(context, (int)-least[1]);
    Courses courses = courses_for(&task, &cluster);
    crew_require_same(crew,
                      hash_mix(hash_of_term(context, course_term(&terms, courses.items)), (uint64_t)courses.count),
                      "their versions of Whorl");
    Course course = decide_course(&task, courses, crew);
    engine_build(&c->plan->engine, &task, &course, crew, (whorl_effort)task.problem->effort);
    Text formula = text_create(context);
    formula_print(&formula, course_term(&terms, &course));
    c->plan->formula = strdup(formula.bytes);
    if (!c->plan->formula) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get room for the plan");
    if (network->rank == 0 && is_verbose())
        fprintf(stderr, "whorl: planned for %d ranks: %s\n", network->ranks, formula.bytes);
}

static void discard(whorl_dist_plan *plan, Network *network) {
    if (plan) engine_destroy(&plan->engine);
    if (plan) free(plan->formula);
    free(plan);
    network->destroy(network);
}

whorl_status whorl_dist_create_on(Network *network, whorl_dist_plan **plan, const whorl_problem *problem,
                                  size_t problem_size, const whorl_dist_options *options, size_t options_size,
                                  whorl_error *error) {
    whorl_error own;
    if (!error) error = &own;
    Creation c = {{.network = network}, NULL, plan != NULL, problem, options, problem_size, options_size};
    run_verbosely("no plan", create, &c, error);
    crew_conclude(&c.crew, error);
    if (error->status) discard(c.plan, network);
    if (plan) *plan = error->status ? NULL : c.plan;
    return error->status;
}

void whorl_dist_destroy(whorl_dist_plan *plan) {
    if (plan) discard(plan, plan->engine.network);
}

whorl_status whorl_dist_execute(whorl_dist_plan *plan, const void *in, void *out) {
    return whorl_dist_profile(plan, in, out, false, NULL);
}

whorl_status whorl_dist_profile(whorl_dist_plan *plan, const void *in, void *out, bool only_exchanges,
                                whorl_dist_times *times) {
    return plan ? engine_run(&plan->engine, in, out, only_exchanges, times) : WHORL_INVALID;
}

whorl_dist_traffic whorl_dist_plan_traffic(const whorl_dist_plan *plan) {
    return plan ? plan->engine.traffic : (whorl_dist_traffic){0};
}
const whorl_share *whorl_dist_share(const whorl_dist_plan *plan, bool of_output) {
    return plan ? &plan->engine.shares[of_output] : NULL;
}
const char *whorl_dist_formula(const whorl_dist_plan *plan) { return plan ? plan->formula : ""; }

whorl_cost whorl_dist_cost(const whorl_dist_plan *plan) {
    whorl_cost sum = {0};
    for (int i = 0; plan && i < plan->engine.instruction_count; i++) {
        whorl_cost pass = whorl_plan_cost(plan->engine.instructions[i].plan);
        sum = (whorl_cost){sum.additions + pass.additions, sum.multiplications + pass.multiplications,
                           sum.fused_multiply_adds + pass.fused_multiply_adds,
                           sum.predicted_cycles + pass.predicted_cycles};
    }
    return sum;
}
