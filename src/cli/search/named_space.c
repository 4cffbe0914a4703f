#include "cli/search/space.h"

typedef struct {
    Space space;
    const char *const *names;
    const Term *const *formulas;
    int count, chosen;
} NamedSpace;

static Proposal propose(Space *self, Context *context) {
    NamedSpace *s = (NamedSpace *)self;
    Proposal proposal = {s->names[s->chosen], "", s->formulas[s->chosen], s->formulas[s->chosen], (uint64_t)s->chosen};
    decide(context, &proposal, &s->chosen, s->count);
    return proposal;
}

Space *named_space(Context *context, const char *const *names, const Term *const *formulas, int count) {
    return &COPY(context, NamedSpace, (&(NamedSpace){{propose}, names, formulas, count}), 1)->space;
}
