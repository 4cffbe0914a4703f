/* A plan in one line, for people. */
#pragma once

#include "plan/pipeline.h"
#include "plan/problem.h"

const char *plan_title(Context *context, const Problem *problem, const Request *request, int threads);
