/* From a request to a plan, with what goes on around the pipeline: wisdom, costs and the verbose report. */
#pragma once

#include "plan/pipeline.h"
#include "plan/plan.h"
#include "plan/problem.h"
#include "plan/wisdom/format.h"

/* The problem's first key_bytes are its key; with 0, the request is only a part of the problem.
 * The wisdom is wisdom_find's. Planning started at `start`, on the clock of seconds_now. */
whorl_plan *plan_compile(Terms *t, Request *request, WisdomEntries wisdom, const Problem *problem, size_t key_bytes,
                         double start);
