/* The one path from a formula to running code. */
#pragma once

#include "loops/lower.h"
#include "run/executable.h"
#include "search/search.h"

typedef struct {
    Target target;
    const Term *formula;
    Arrays arrays;
    int64_t divisor; /* of the result, in fixed point */

    int threads; /* a ceiling, unless exact */
    bool exact_threads;
    bool is_printed; /* as C, which calls imported functions and has no emitter's frame or pool */
    const Recollection *wisdom;
    int64_t memory_limit; /* for tables and workspace together; 0 for none */
    whorl_effort effort;
    int64_t lengths[2];         /* of the input and the output of the caller's formula, without the batch */
    bool has_second, has_state; /* likewise */
    int timing_offset;
    const char *constraints; /* on its choices, which wisdom must not mix up; or NULL */
    double deadline;         /* for timing, on the clock of seconds_now */
} Request;

Request contiguous_request(Context *context, Target target, const Term *formula, bool in_place);

/* It points into the request. */
Setting pipeline_setting(const Request *request);

typedef struct {
    Search *search, *thread_search; /* the latter is NULL for one thread */
    const Term *formula;            /* finished, and with its threads */
    const Term *tuned;              /* the same without them, if timing overruled the model; otherwise NULL */
    Cost cost;
    double seconds; /* for one run, if it was timed; otherwise 0 */
    Program program;
} Compilation;

/* Rules and search. It leaves the program empty. */
Compilation pipeline_rewrite(Terms *t, const Request *request);

/* Loops and kernels, from a finished formula. */
Program pipeline_lower(Terms *t, const Request *request, const Term *formula);

/* Lowers it and runs it here, for a result that planning itself needs. A state starts as zeros. */
void pipeline_run_once(Terms *t, const Request *request, const Term *formula, const void *in, void *second, void *out);

/* The first two together. executable_create takes the last step. */
Compilation pipeline_compile(Terms *t, const Request *request);
