/* What whorl run has to do, once its options are checked against the input's header. */
#pragma once

#include "cli/command.h"
#include "cli/npy.h"
#include "formula/term.h"

typedef struct {
    ArrayFile input;
    Array in, out;
    const Term *formula; /* NULL for bare names */
    whorl_problem problem;
    int64_t bytes_in_memory; /* to do it all at once; counted only under --memory */
    const char *out_path;
    bool out_is_raw;
} Job;

/* From the operands and options of whorl run. */
Job job_for(Invocation *call);
