#include "cli/search/space.h"

#include "rules/families.h"

enum { OPTIONS_KEPT = 512 };

typedef struct {
    Space space;
    Search *search;
} OpenSpace;

/* With each kernel's transforms in place of their operations. */
static const Term *abbreviated(Terms *t, const Map *transforms, const Term *term) {
    const Term *transform = map_find(transforms, (uint64_t)term->id);
    if (transform || !has_children(term) || term->kind == TERM_IMPORT) return transform ? transform : term;
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = abbreviated(t, transforms, term->child[i]);
    return with_children(t, term, children);
}

static void name_choice(Text *name, const Option *option) {
    text_print(name, "%s%s", name->length ? ", " : "", option->rule->name);
    if (option->choice.value > 1) text_print(name, " %lld", (long long)option->choice.value);
    if (option->choice.variant && !option->rule->leaves_structure) text_print(name, " v%u", option->choice.variant);
}

static Proposal propose(Space *self, Context *context) {
    Search *search = ((OpenSpace *)self)->search;
    Proposal proposal = {.formula = search_solution(search).term};
    /* Within a pass, counting operations is enough. */
    bool is_one_kernel = proposal.formula->kind == TERM_KERNEL;
    Text name = text_create(context), rules = text_create(context);
    Map transforms = {0};
    for (int g = 0; g < search->used.count; g++) {
        Goal *goal = search->used.items[g];
        const Option *option = &goal->options[goal->chosen];
        bool is_detail = goal->setting.in_kernel && goal->setting.vec == 1 && !is_one_kernel;
        if (is_detail && is_transform(goal->term))
            *map_place(context, &transforms, (uint64_t)goal->solution.term->id) = (void *)goal->term;
        if (is_detail) continue;
        decide(context, &proposal, &goal->chosen, goal->option_count);
        if (option->rule && goal->option_count > 1) name_choice(&name, option);
    }
    search_print_derivation(&rules, search);
    proposal.name = name.length ? name.bytes : "as written";
    proposal.rules = rules.bytes;
    proposal.readable = abbreviated(search->terms, &transforms, proposal.formula);
    proposal.key = (uint64_t)proposal.formula->id;
    return proposal;
}

Space *open_space(Terms *t, const Request *request) {
    Setting setting = pipeline_setting(request);
    setting.exhaustive = true;
    setting.more_rules = family_rules;
    return &COPY(t->context, OpenSpace,
                 (&(OpenSpace){{propose}, search_create(t, request->formula, setting, OPTIONS_KEPT)}), 1)
                ->space;
}
