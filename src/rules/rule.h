/* A rule rewrites a term into an equal one. It says which choices it has; the search picks among all rules' choices. */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"

/* What the tags around a term ask of it, and allow. */
typedef struct {
    const Target *target;
    int vec;   /* the lanes that the term must still fill; 1 if none */
    int lanes; /* those that are filled already, by copies of it; 1 if none */
    bool in_kernel;
    bool output_is_spare; /* its output may hold intermediate results */
    bool exhaustive;      /* offer also the choices that only timing could show to be better */
} Setting;

Setting setting_inside(const Term *parent, int64_t child, Setting outside);

typedef struct {
    int64_t value;
    unsigned variant;
} Choice;

typedef struct {
    Context *context;
    LIST(Choice) list;
} Choices;

static inline void offer(Choices *choices, int64_t value, unsigned variant) {
    PUSH(choices->context, choices->list, (Choice){value, variant});
}

typedef enum { SUBJECT_DFT, SUBJECT_ANY } Subject;

typedef struct {
    const char *name;
    Subject subject; /* a rule on transforms leaves nothing to decide in its result but smaller transforms */
    void (*choices)(const Term *term, const Setting *setting, Choices *choices); /* none where it does not apply */
    const Term *(*expand)(Terms *t, const Term *term, const Setting *setting, Choice choice);
} Rule;

/* Ends with NULL. */
extern const Rule *const all_rules[];

bool rule_concerns(const Rule *rule, const Term *term);
