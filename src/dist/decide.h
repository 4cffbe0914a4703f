/* Which course all ranks take: the one in the wisdom, the quickest of those that are timed, or the model's. */
#pragma once

#include "dist/choices.h"
#include "dist/crew.h"

/* What planning assumes of real nodes with so many ranks. It must not depend on the one that it runs on. */
Description usual_cluster(Context *context, int node_ranks);

/* Collective. */
Course decide_course(const Task *task, Courses courses, Crew *crew);

/* The course that this process's wisdom names, or -1. */
int recall_course(const Task *task, Courses courses);
void learn_course(const Task *task, const Course *course, whorl_effort effort);
