/* Threads are counted and placed after the search, and so have no say in the arithmetic. */
#pragma once

#include "plan/pipeline.h"

/* 1 if no more would pay. */
int threads_for(Terms *t, const Request *request, Solution serial);

/* The par rules alone, for exactly so many threads. */
Compilation spread_over_threads(Terms *t, const Request *request, const Term *finished, int threads);
