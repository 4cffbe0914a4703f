/* A rank's schedule, compiled and ready to run. */
#pragma once

#include "dist/schedule.h"

typedef struct {
    Action action; /* its request is gone */
    whorl_plan *plan;
} Instruction;

typedef struct {
    Network *network;
    Instruction *instructions;
    Route **routes;
    int instruction_count, route_count, real_bytes;
    char *spaces[SPACE_COUNT];
    size_t shared_bytes;
    whorl_local_dft *local_dft;
    void *local_data;
    bool in_place;
    whorl_share shares[2];
    whorl_dist_traffic traffic;
} Engine;

whorl_plan *plan_for_pass(const Task *task, const Request *pass, whorl_effort effort, double seconds);

/* Collective. Where memory cannot be shared after all, the course changes to messages. The engine must start as zeros,
 * and needs engine_destroy also after a failure. */
void engine_build(Engine *engine, const Task *task, Course *course, Crew *crew, whorl_effort effort);
void engine_destroy(Engine *engine);

/* Collective. times may be NULL. */
whorl_status engine_run(const Engine *engine, const void *in, void *out, bool only_exchanges, whorl_dist_times *times);
