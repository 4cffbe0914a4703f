/* Keeps a plan within the caller's limit on its tables and workspace, and within the machine. */
#pragma once

#include "plan/pipeline.h"

/* The usual search, if its plan is within the request's limit. Otherwise one that is, or else the nearest. */
Search *search_within_limit(Terms *t, const Request *request, const Term *formula, int options_kept);

bool is_within_limit(Terms *t, const Request *request, const Term *finished, Cost cost);

/* pipeline_lower, which fails if the result exceeds the limit, or before it takes memory that the machine lacks. */
Program lower_within_limit(Terms *t, const Request *request, const Term *finished, Cost cost);
