/* Generates, verifies and times candidates, and keeps what it finds. */
#pragma once

#include "cli/check.h"
#include "cli/model/work.h"
#include "cli/search/strategy.h"
#include "gen/standalone.h"
#include "gen/toolchain.h"

typedef struct {
    const char *name, *rules;
    const char *failure;  /* NULL if it is right */
    const char *finished; /* its formula, before threads */
    const Term *readable;
    double seconds, roundings;
    double bound; /* in seconds; 0 if it is not known */
    int64_t table_bytes, workspace_bytes;
    Work work;
    int number; /* in the order of trial */
} Candidate;

typedef struct {
    Judge judge;
    Invocation *call;
    Request request;
    Wishes wishes;
    const Toolchain *toolchain; /* NULL to time in this process */
    Probe probe;
    double start, time_limit;
    bool is_complete;
    Map name_uses;
    LIST(Candidate) candidates; /* in the end, fastest first */
} Workbench;

/* The same request for a candidate. */
Request request_with(const Workbench *bench, const Term *formula);

void workbench_run(Workbench *bench, Space *space, Strategy strategy);
