/* A set of formulas for one problem, as decisions. Changing one may change those that come after it. */
#pragma once

#include "cli/command.h"

typedef struct {
    int *chosen;
    int count;
} Decision;

/* What the decisions give as they stand. */
typedef struct {
    const char *name;
    const char *rules;    /* the tree of those that made it */
    const Term *formula;  /* for the pipeline to finish */
    const Term *readable; /* the same matrix, with no more detail than the rules have decided */
    uint64_t key;         /* differs between proposals that do */
    LIST(Decision) decisions;
} Proposal;

typedef struct Space Space;
struct Space {
    /* The proposal's memory is the given context's, but for its terms. */
    Proposal (*propose)(Space *self, Context *context);
};

/* All of Whorl's rules, and the textbook algorithms beside them. */
Space *open_space(Terms *t, const Request *request);

/* What --top, --bottom, --factors and --radices leave open of a DFT. */
Space *family_space(Terms *t, const Term *dft, const Options *options);

Space *named_space(Context *context, const char *const *names, const Term *const *formulas, int count);

/* Adds one, unless there is nothing to decide, and returns what is chosen. */
static inline int decide(Context *context, Proposal *proposal, int *chosen, int count) {
    if (*chosen >= count) *chosen = 0;
    if (count > 1) PUSH(context, proposal->decisions, (Decision){chosen, count});
    return *chosen;
}
