/* The ranks while they plan together. A rank that fails calls crew_conclude, and the others find that out at their next
 * collective step, because each of those starts with crew_agree. So all fail, and none waits. */
#pragma once

#include "dist/network.h"

typedef struct {
    Context *context;
    Network *network;
    bool knows_failure; /* all ranks do */
} Crew;

/* Fails if any rank has, with the first such rank's error. */
void crew_agree(Crew *crew);

/* After the context has ended, one way or the other. It makes the error that of all ranks. */
void crew_conclude(Crew *crew, whorl_error *error);

void crew_minimum(Crew *crew, Among among, int64_t *values, int count);
bool crew_all(Crew *crew, bool holds);
void crew_require_same(Crew *crew, uint64_t hash, const char *what);

/* Zeros that the node's ranks all see, which go to munmap. On all ranks it is NULL if any could not get it. */
void *crew_share_memory(Crew *crew, size_t bytes);
