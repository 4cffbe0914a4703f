/* A distributed course as a C file that needs only MPI: a function for each different pass, and a script for each rank.
 */
#pragma once

#include "dist/course.h"
#include "dist/task.h"
#include "gen/standalone.h"

/* There is a task for each rank. */
Generated generate_distributed(const Task *tasks, const Course *course, const Wishes *wishes);
