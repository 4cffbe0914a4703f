#include "machine/processors.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_line(const char *path, const char *prefix, char *line, int size) {
    FILE *file = fopen(path, "re");
    while (file && fgets(line, size, file) && strncmp(line, prefix, strlen(prefix)) != 0) continue;
    if (file) fclose(file);
    line[strcspn(line, "\n")] = '\0';
}

/* The least of the cgroup's and its ancestors', in whole processors. Only version 2 is read. */
static long quota_of_cgroup(void) {
    char group[512] = "", path[600];
    long least = LONG_MAX;
    read_line("/proc/self/cgroup", "0::", group, sizeof group);
    for (char *end = strchr(group, '\0'); end && strncmp(group, "0::", 3) == 0; end = strrchr(group, '/')) {
        char line[64] = "", *rest = NULL;
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group + 3);
        read_line(path, "", line, sizeof line);
        long quota = strtol(line, &rest, 10), period = strtol(rest, NULL, 10);
        if (quota > 0 && period > 0 && (quota + period - 1) / period < least) least = (quota + period - 1) / period;
    }
    return least;
}

int usable_processors(void) {
    cpu_set_t allowed;
    long count =
             sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN),
         quota = quota_of_cgroup();
    return (int)(count < quota ? count : quota);
}
