/* The signal-processing parts of whorl.h are formulas with the caller's options. */
#pragma once

#include "base/context.h"

/* A checked copy, or for NULL the defaults. */
whorl_problem *signal_options(Context *context, const whorl_problem *given, size_t bytes);

/* These complete such options. The data's name is NULL if there is none. */
void state_signal(Context *context, const char *formula, whorl_data data, whorl_problem *problem);
void state_convolution(Context *context, const whorl_convolution *convolution, whorl_problem *problem);

void plan_signal(Context *context, whorl_plan **plan, const whorl_problem *problem);
