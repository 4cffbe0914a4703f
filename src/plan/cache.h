/* The process's plans, by problem. It keeps the most recently used within a bound; a plan lives until neither the cache
 * nor a caller holds it. */
#pragma once

#include "plan/plan.h"

/* A new reference, or NULL. */
whorl_plan *cache_find(const void *key, size_t key_bytes);

/* Takes a new plan. Returns a reference to it, or to the one that another thread made meanwhile. */
whorl_plan *cache_insert(whorl_plan *plan);

/* Later look-ups miss it. */
void cache_drop(const void *key, size_t key_bytes);
