/* A rule rewrites a term into an equal one. It says which choices it has; the search picks among all rules' choices. */
#pragma once

#include "rules/setting.h"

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

typedef enum { SUBJECT_DFT, SUBJECT_REAL_TRANSFORM, SUBJECT_TRANSFORM, SUBJECT_ANY } Subject;

struct Rule {
    const char *name;
    Subject subject;
    void (*choices)(const Term *term, const Setting *setting, Choices *choices); /* none where it does not apply */
    const Term *(*expand)(Terms *t, const Term *term, const Setting *setting, Choice choice);
    /* Without this, a rule on transforms leaves nothing to decide in its result but smaller transforms. */
    bool leaves_structure;
    bool supersedes_shape; /* where it applies, the term is not also tried as it stands */
};

/* Each ends with NULL. The stream tag is an obligation: where one of its rules applies, no other is tried. The par
 * rules come after all others, so that threads have no say in the arithmetic. */
extern const Rule *const general_rules[], *const stream_rules[], *const par_rules[];
/* On a GPU the former are an obligation outside any kernel, and the latter stand in for the stream rules. */
extern const Rule *const gpu_rules[], *const gpu_stream_rules[];

bool rule_concerns(const Rule *rule, const Term *term);
