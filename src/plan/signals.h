/* The signal-processing parts of whorl.h are formulas with the caller's options. */
#pragma once

#include "base/context.h"

/* options may be NULL, and so may the data's name. */
void plan_signal(Context *context, whorl_plan **plan, const char *formula, whorl_data data,
                 const whorl_problem *options);
