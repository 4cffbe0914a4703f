/* What the process's control groups allow, in version 1 or 2: the least of its own groups' and their ancestors' limits.
 * Each is INT64_MAX where there is none. Asking is cheap, and the answer is at most a second old. */
#pragma once

#include <stdint.h>

/* The quota of processor time, rounded up to whole processors. */
int64_t cgroup_processors(void);

int64_t cgroup_memory_bytes(void);
