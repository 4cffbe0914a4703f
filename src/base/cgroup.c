#include "base/cgroup.h"

#include "base/clock.h"
#include "base/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_BYTES = 640 };

/* Reading takes a dozen system calls, and a running container's limits can change. */
static const double FRESH_SECONDS = 1;

typedef struct {
    const char *controller;
    int64_t (*of_folder)(const char *folder, int version); /* 0 or less for none */
    _Atomic int64_t value;
    _Atomic double expiry;
} Limit;

/* A file's first or second word. 0 if that is missing or "max". */
static int64_t read_number(const char *folder, const char *name, bool second) {
    char path[PATH_BYTES], line[64] = "";
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_BYTES ? fopen(path, "re") : NULL;
    if (!file) return 0;
    bool has_line = fgets(line, sizeof line, file);
    fclose(file);
    return has_line ? strtoll(line + (second ? strcspn(line, " ") : 0), NULL, 10) : 0;
}

static int64_t processors_of_folder(const char *folder, int version) {
    int64_t quota = read_number(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", false);
    if (quota <= 0) return 0;
    int64_t period = read_number(folder, version == 1 ? "cpu.cfs_period_us" : "cpu.max", version == 2);
    return period > 0 ? (quota - 1) / period + 1 : 0;
}

static int64_t memory_of_folder(const char *folder, int version) {
    return read_number(folder, version == 1 ? "memory.limit_in_bytes" : "memory.max", false);
}

/* A container may have its own group mounted as the root, so the way up goes on past folders that are not there. */
static int64_t least_up_from(const Limit *limit, const char *group, int version) {
    char folder[PATH_BYTES];
    int root = version == 1 ? snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", limit->controller)
                            : snprintf(folder, sizeof folder, "/sys/fs/cgroup");
    snprintf(folder + root, sizeof folder - (size_t)root, "%s", strcmp(group, "/") == 0 ? "" : group);
    int64_t least = INT64_MAX;
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + root, '/')) {
        *end = '\0';
        int64_t value = limit->of_folder(folder, version);
        if (value > 0) least = min64(least, value);
    }
    return least;
}

static bool is_listed(const char *controller, char *list) {
    while (list)
        if (strcmp(strsep(&list, ","), controller) == 0) return true;
    return false;
}

/* Each line is "number:controllers:group", with no controllers in version 2. */
static int64_t read_limit(const Limit *limit) {
    int64_t least = INT64_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return least;
    for (char line[PATH_BYTES]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        int version = *controllers ? 1 : 2;
        if (version == 2 || is_listed(limit->controller, controllers))
            least = min64(least, least_up_from(limit, group, version));
    }
    fclose(file);
    return least;
}

/* No lock, which a fork could leave held: at worst two threads both read. */
static int64_t current(Limit *limit) {
    double now = seconds_now();
    if (now >= limit->expiry) {
        limit->value = read_limit(limit);
        limit->expiry = now + FRESH_SECONDS;
    }
    return limit->value;
}

int64_t cgroup_processors(void) {
    static Limit limit = {"cpu", processors_of_folder};
    return current(&limit);
}

int64_t cgroup_memory_bytes(void) {
    static Limit limit = {"memory", memory_of_folder};
    return current(&limit);
}
