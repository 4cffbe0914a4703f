/* Dynamic programming over the rules: each subproblem is solved once, and keeps its cheapest options. */
#pragma once

#include "search/cost.h"

typedef struct {
    const Term *term;
    Cost cost;
} Solution;

typedef struct {
    const Rule *rule; /* NULL where only the term's parts are rewritten */
    Choice choice;
    const Term *expansion;
    double cycles;
} Option;

typedef struct Goal {
    const Term *term;
    Setting setting;
    Option *options; /* cheapest first */
    int option_count, chosen;
    Solution solution;
    int version, depth;
    struct Goal *same_hash;
} Goal;

typedef struct {
    Terms *terms;
    int options_kept;
    bool uses_rules;
    Map goals, recalled; /* the latter has the solutions that were known */
    Goal *root;
    int version, depth;
    LIST(Goal *) used;       /* the goals that the current solution uses, each once, parents first */
    LIST(Goal *) derivation; /* those of them that a rule rewrites */
} Search;

/* A formula that is already finished is its own solution, with an empty derivation. */
Search *search_create(Terms *t, const Term *formula, Setting setting, int options_kept);

/* The formula as every goal's chosen option rewrites it. */
Solution search_solution(Search *search);

void search_print_derivation(Text *text, const Search *search);
