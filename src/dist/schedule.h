/* What one rank does for a course, in order: passes, the starts and ends of exchanges, and barriers. */
#pragma once

#include "dist/course.h"
#include "dist/crew.h"
#include "dist/task.h"
#include "plan/pipeline.h"

enum { BUFFERS = 3 };

/* Two arrays for the caller's DFT, and two that a node shares. */
typedef enum {
    SPACE_IN,
    SPACE_OUT,
    SPACE_BUFFER,
    SPACE_CALL = SPACE_BUFFER + BUFFERS,
    SPACE_SHARED = SPACE_CALL + 2,
    SPACE_COUNT = SPACE_SHARED + 2
} Space;

typedef struct {
    Space space;
    int64_t offset; /* in reals */
} Address;

typedef enum { ACT_COMPUTE, ACT_COPY, ACT_CALL, ACT_START, ACT_FINISH, ACT_BARRIER } Act;

typedef struct {
    Act act;
    Address from, to;
    const Request *request; /* COMPUTE, COPY */
    whorl_kind kind;        /* CALL */
    int64_t n, count;
    int shipment, chunk; /* START, FINISH */
} Action;

typedef struct {
    LIST(Action) actions;
    LIST(Shipment) shipments;
    int64_t room[SPACE_COUNT]; /* in reals, for those that are not the caller's */
    End ends[2];
    whorl_dist_traffic traffic;
} Schedule;

/* Collective. With no crew it communicates nothing, and there can be no bricks and no shared memory. */
Schedule schedule_of(const Task *task, const Course *course, Crew *crew);
