/* whorl-mpi, which is started by mpirun. All ranks run one command, and fail together as a crew. */
#pragma once

#include "cli/command.h"
#include "dist/crew.h"

extern Crew crew;

void command_run_on_ranks(Invocation *call);
void command_bench_on_ranks(Invocation *call);

/* Destroyed with the process. */
whorl_dist_plan *dist_plan_for(Invocation *call, const whorl_problem *problem, const whorl_dist_options *options);
