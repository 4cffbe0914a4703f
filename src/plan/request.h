/* A whole problem as one formula on two layouts. */
#pragma once

#include "plan/pipeline.h"
#include "plan/problem.h"

/* Its formula is NULL for an empty batch. */
Request problem_request(Terms *t, const Problem *problem);
/* For another machine than the problem's. */
Request problem_request_on(Terms *t, const Problem *problem, Target target);

/* They would be right, but left to the interpreter. */
void refuse_what_has_no_codelets(Context *context, const Problem *problem, const Catalogue *catalogue);
void check_outputs_apart(Context *context, Layout out);
