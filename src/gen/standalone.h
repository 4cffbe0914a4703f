/* A formula as a C file that needs nothing else, and its header. */
#pragma once

#include "gen/c/statements.h"
#include "plan/pipeline.h"

typedef struct {
    const char *name;
    Style style;
    bool is_split;     /* complex arrays have a pointer for each part */
    bool omits_tables; /* for code that is only to be read */
} Wishes;

typedef struct {
    Text source, header;
} Generated;

/* The request's arrays, laid out as the wishes say. */
Arrays standalone_arrays(Context *context, const Term *formula, bool in_place, bool is_split);

/* From the result of pipeline_compile, for arrays that are the request's. */
Generated generate_standalone(Terms *t, const Request *request, Compilation compiled, const Wishes *wishes);
