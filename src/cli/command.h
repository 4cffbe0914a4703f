/* The whorl tool. A command runs in one context, and a failure of that is one message and exit status 2. */
#pragma once

#include "cli/options.h"
#include "machine/description.h"
#include "plan/pipeline.h"

enum { EXIT_DIFFERENT = 1, EXIT_BAD_INPUT = 2 };

typedef struct {
    Context *context;
    Terms terms;
    Options options;
    const char *formula;          /* its text */
    const Description *described; /* by --machine; NULL for the host */
    int exit_status;
} Invocation;

void command_run(Invocation *call);
void command_explain(Invocation *call);
void command_verify(Invocation *call);
void command_bench(Invocation *call);
void command_model(Invocation *call);
void command_machine(Invocation *call);
void command_gen(Invocation *call);
void command_library(Invocation *call);
void command_search(Invocation *call);

const Description *read_description(Context *context, const char *path);

/* Fails if writing the file would lose one that the command reads. */
void check_is_no_input(const Invocation *call, const char *path);

/* The formula, and the --candidate formulas if there is a place for them. An error names the file. */
const Term *parse_given(Invocation *call, const Term **candidates);

/* The options as a problem for the formula's text. */
whorl_problem problem_for(const Invocation *call, const char *formula);
/* And as a request to the pipeline, for the described machine if there is one. It lives as long as the context. */
const Request *request_for(Invocation *call, const char *formula);
/* Through the public interface; destroyed with the context. */
const whorl_plan *plan_for(Invocation *call, const whorl_problem *problem);
/* The same for the described machine, which that interface cannot name. */
const whorl_plan *described_plan_for(Invocation *call, const Request *request);
