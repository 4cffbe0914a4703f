/* The courses that the rules offer for a task, and what each is expected to take. */
#pragma once

#include "dist/course.h"
#include "dist/task.h"
#include "machine/description.h"

typedef LIST(Course) Courses;

/* The quickest first, and each once. The list depends on nothing that differs between ranks. */
Courses courses_for(const Task *task, const Description *cluster);

typedef struct {
    double partners, bytes; /* of the busiest rank */
    double seconds;
} ExchangeEstimate;

bool is_shared(const Task *task, const Description *cluster, const Course *course, int leg);

/* For the exchange that leads to a leg. Neither of these takes longer with more ranks. */
ExchangeEstimate estimate_exchange(const Task *task, const Description *cluster, const Course *course, int leg);
double estimate_leg(const Task *task, const Description *cluster, const Course *course, int leg);
