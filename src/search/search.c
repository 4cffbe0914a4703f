#include "search/search.h"

#include "formula/syntax.h"
#include "kernel/catalogue.h"
#include "search/recall.h"

static Solution solve(Search *s, const Term *term, const Setting *setting);

/* A catalogue has codelets for the kernels that it knows, for copies, and for the few sums that rules write out. */
static bool is_left_to_interpreter(const Search *s, const Term *term, const Setting *setting) {
    if (!setting->target->machine.catalogue || term->kind != TERM_KERNEL || !s->uses_rules) return false;
    const Term *body = term->child[0];
    return !map_find(&s->recalled, (uint64_t)body->id) && !term_is(body, IS_MOVE) && body->kind != TERM_MATRIX;
}

/* Solves the term's parts. With only_transforms, all else in it is taken as it stands. */
static Solution solve_parts(Search *s, const Term *term, const Setting *setting, bool only_transforms) {
    enum { USUAL_CHILDREN = 8 };
    if (!has_children(term) || term->kind == TERM_IMPORT || term_is(term, IS_MOVE | IS_BROKEN_DOWN | IS_PLACED))
        return (Solution){term, cost_of(term, setting, NULL)};
    const Term *few_children[USUAL_CHILDREN];
    Cost few_costs[USUAL_CHILDREN];
    const Term **children =
        term->count <= USUAL_CHILDREN ? few_children : NEW(s->terms->context, const Term *, term->count);
    Cost *costs = term->count <= USUAL_CHILDREN ? few_costs : NEW(s->terms->context, Cost, term->count);
    Solution part = {0};
    bool changed = false;
    for (int64_t i = 0; i < term->count; i++) {
        const Term *child = term->child[i];
        Setting inside = setting_inside(term, i, *setting);
        part =
            only_transforms && !is_transform(child) ? solve_parts(s, child, &inside, true) : solve(s, child, &inside);
        children[i] = part.term;
        costs[i] = part.cost;
        changed |= part.term != child;
    }
    if (is_obligation(term)) return part;
    Term shape = *term; /* the model must see the children that the costs belong to, even if the result simplifies */
    const Term *result = changed ? with_children(s->terms, term, children) : term;
    shape.child = children;
    Cost cost = cost_of(result->kind == term->kind && result->count == term->count ? result : &shape, setting, costs);
    if (is_left_to_interpreter(s, result, setting)) cost.cycles *= INTERPRETER_SLOWDOWN;
    return (Solution){result, cost};
}

static Solution solve_option(Search *s, const Goal *goal, const Option *option) {
    const Term *expansion = option->expansion;
    if (is_filter(expansion)) return solve(s, expansion, &goal->setting);
    return solve_parts(s, expansion, &goal->setting,
                       option->rule && option->rule->subject != SUBJECT_ANY && !option->rule->leaves_structure);
}

static void consider(Search *s, Goal *goal, Option option) {
    Solution solution = solve_option(s, goal, &option);
    option.cycles = cost_to_compare(solution.cost, &goal->setting);
    int at = goal->option_count;
    for (; at > 0 && goal->options[at - 1].cycles > option.cycles; at--) goal->options[at] = goal->options[at - 1];
    goal->options[at] = option;
    if (at == 0) goal->solution = solution;
    if (goal->option_count < s->options_kept) goal->option_count++;
}

static bool can_keep_shape(const Term *term, const Setting *setting) {
    if (needs_algorithm(term)) return false;

    if (term->kind == TERM_PAR && setting->places_threads) return is_dealt_whole(term->child[0]) || setting->in_kernel;
    return (term->kind != TERM_MATRIX && term->kind != TERM_POWER) || setting->in_kernel;
}

/* Returns whether one of them supersedes the term's own shape. */
static bool try_rules(Search *s, Goal *goal, const Rule *const *rule) {
    bool is_superseded = false;
    Choices choices = {.context = s->terms->context};
    for (; *rule; rule++) {
        choices.list.count = 0;
        if (rule_concerns(*rule, goal->term)) (*rule)->choices(goal->term, &goal->setting, &choices);
        for (int i = 0; i < choices.list.count; i++) {
            Choice choice = choices.list.items[i];
            consider(s, goal,
                     (Option){*rule, choice, (*rule)->expand(s->terms, goal->term, &goal->setting, choice), 0});
        }
        is_superseded |= choices.list.count && (*rule)->supersedes_shape;
    }
    return is_superseded;
}

/* Left whole, A ⊗ B has a buffer that the model does not see, and no loop for threads. Wider vectors never leave it so.
 */
static bool is_better_apart(const Goal *goal) {
    const Term *term = goal->term;
    return goal->option_count && has_single_elements(&goal->setting) && term->kind == TERM_KRONECKER &&
           !as_repeated(term).body;
}

static void try_usual_options(Search *s, Goal *goal) {
    if (s->uses_rules && try_rules(s, goal, goal->setting.only_rules ? goal->setting.only_rules : general_rules))
        return;
    if (goal->setting.places_threads) try_rules(s, goal, par_rules);
    if (can_keep_shape(goal->term, &goal->setting) && !is_better_apart(goal))
        consider(s, goal, (Option){.expansion = goal->term});
}

static void explore(Search *s, Goal *goal) {
    Context *context = s->terms->context;
    goal->options = NEW(context, Option, s->options_kept + 1);
    Option known = {0};
    known.rule = s->uses_rules ? recall(s->terms, goal->term, &goal->setting, &known.expansion) : NULL;
    if (known.rule) {
        *map_place(context, &s->recalled, (uint64_t)known.expansion->id) = goal;
        consider(s, goal, known);
        return;
    }
    bool on_gpu = is_gpu(&goal->setting.target->machine);
    if (s->uses_rules && on_gpu && !goal->setting.in_kernel) try_rules(s, goal, gpu_rules);
    if (s->uses_rules && !goal->option_count && !goal->setting.only_rules && must_stream(goal->term, &goal->setting))
        try_rules(s, goal, on_gpu ? gpu_stream_rules : stream_rules);
    if (!goal->option_count) try_usual_options(s, goal);
    if (s->uses_rules && goal->setting.more_rules) try_rules(s, goal, goal->setting.more_rules);
    if (goal->option_count == 0)
        context_fail(context, WHORL_TOO_LARGE,
                     "a transform of length %lld needs a convolution that is past the limit of 2^40",
                     (long long)goal->term->rows);
}

static Goal *goal_of(Search *s, const Term *term, const Setting *setting) {
    uint64_t hash = hash_mix(setting_hash(setting), (uint64_t)term->id);
    for (Goal *known = map_find(&s->goals, hash); known; known = known->same_hash)
        if (known->term == term && setting_equal(&known->setting, setting)) return known;
    Goal *goal = COPY(s->terms->context, Goal, (&(Goal){.term = term, .setting = *setting}), 1);
    explore(s, goal);
    void **place = map_place(s->terms->context, &s->goals, hash);
    goal->same_hash = *place;
    return *place = goal;
}

/* While the search is built, the version is 0 and every goal holds its cheapest solution. */
static Solution solve(Search *s, const Term *term, const Setting *setting) {
    Goal *goal = goal_of(s, term, setting);
    if (goal->version == s->version) return goal->solution;
    goal->version = s->version;
    goal->depth = s->depth;
    const Option *option = &goal->options[goal->chosen];
    PUSH(s->terms->context, s->used, goal);
    if (option->rule) PUSH(s->terms->context, s->derivation, goal);
    s->depth += option->rule != NULL;
    goal->solution = solve_option(s, goal, option);
    s->depth = goal->depth;
    return goal->solution;
}

Search *search_create(Terms *t, const Term *formula, Setting setting, int options_kept) {
    Search *s = COPY(t->context, Search,
                     (&(Search){.terms = t, .options_kept = options_kept, .uses_rules = !is_finished(formula)}), 1);
    setting = setting_for(formula, setting);
    s->root = goal_of(s, formula, &setting);
    return s;
}

Solution search_solution(Search *s) {
    s->version++;
    s->derivation.count = s->used.count = 0;
    return solve(s, s->root->term, &s->root->setting);
}

void search_print_derivation(Text *text, const Search *search) {
    for (int i = 0; i < search->derivation.count; i++) {
        const Goal *goal = search->derivation.items[i];
        const Option *option = &goal->options[goal->chosen];
        text_print(text, "%*s", 2 * goal->depth, "");
        formula_print_outline(text, goal->term, 2);
        text_print(text, ": %s", option->rule->name);
        if (option->choice.value > 1) text_print(text, " %lld", (long long)option->choice.value);
        text_print(text, "\n");
    }
}
