/* The commands with --ranks. They plan for ranks without MPI, and run on none. */
#pragma once

#include "cli/command.h"
#include "dist/choices.h"
#include "gen/standalone.h"

/* With --ranks, or a dist tag around the formula, which then sets it. */
bool is_for_several_ranks(Invocation *call);

/* The ends are as --from and --to say, or else as `usual`. */
whorl_dist_options dist_options_for(const Invocation *call, whorl_spread usual, int ranks);
Task task_for(Invocation *call, whorl_problem problem, whorl_dist_options options, int rank, int ranks);
Description cluster_for(const Invocation *call);

/* The wisdom's course, or else the model's. */
Course course_for(const Task *task, const Description *cluster);

/* Its exchanges and its grid, in a few words. */
const char *course_summary(Context *context, const Course *course);

void explain_for_ranks(Invocation *call);
void model_for_ranks(Invocation *call);
void search_for_ranks(Invocation *call);
Generated generate_for_ranks(Invocation *call, const Wishes *wishes);
