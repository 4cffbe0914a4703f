#include "machine/processors.h"

#include "base/cgroup.h"
#include "base/integers.h"

#include <sched.h>
#include <unistd.h>

/* The kernel refuses a mask with fewer bits than it has processors. */
enum { MOST_PROCESSORS = 8192 };

/* Asking reads a file. */
static int64_t processors_online(void) {
    static _Atomic int64_t count;
    if (!count) count = max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
    return count;
}

static int64_t processors_in_affinity(void) {
    cpu_set_t allowed[MOST_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return processors_online();
    return CPU_COUNT_S(sizeof allowed, allowed);
}

int usable_processors(void) { return (int)min64(processors_in_affinity(), cgroup_processors()); }

int processors_at_any_affinity(void) { return (int)min64(processors_online(), cgroup_processors()); }
