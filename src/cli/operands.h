/* The arrays that --data and --second name. */
#pragma once

#include "cli/array.h"
#include "cli/command.h"

/* Adds the --data files to the terms. With takes_samples, what the formula names and no file has gets samples. */
void load_data(Invocation *call, bool takes_samples);
/* For a whorl_problem of that type; NULL if there is none. */
const whorl_data *data_as(const Invocation *call, whorl_type type);

/* The --second file, in that type, if the formula has a second array; otherwise NULL. */
void *read_second(Invocation *call, const Term *formula, whorl_type type);

/* Whichever way the plan takes; a state starts as zeros. */
void execute_once(Context *context, const whorl_plan *plan, const void *in, const void *second, void *out);
