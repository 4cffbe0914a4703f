/* A whole problem as one formula on two layouts. */
#pragma once

#include "plan/pipeline.h"
#include "plan/problem.h"

/* Its formula is NULL for an empty batch. */
Request problem_request(Terms *t, const Problem *problem);
