#include "machine/arm.h"

#include "base/integers.h"
#include "machine/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_BYTES = 256, MOST_CACHES = 8 };

typedef struct {
    char text[256];
} Line;

/* Empty if there is no such file. */
static Line first_line(const char *folder, const char *name) {
    char path[PATH_BYTES];
    Line line = {""};
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_BYTES ? fopen(path, "re") : NULL;
    if (!file) return line;
    if (!fgets(line.text, sizeof line.text, file)) line.text[0] = '\0';
    fclose(file);
    line.text[strcspn(line.text, "\n")] = '\0';
    return line;
}

/* 0 if it is missing or makes no sense. */
static int64_t number_in(const char *folder, const char *name) {
    Line line = first_line(folder, name);
    double number = size_parse(line.text);
    return number > 0 && number <= INT32_MAX ? (int64_t)number : 0;
}

/* The list is like 0-3,8. */
static int processors_listed(const char *list) {
    int count = 0;
    for (char *end = NULL; *list; list = end + 1) {
        long first = strtol(list, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        count += (int)(last - first + 1);
        if (*end != ',') break;
    }
    return count;
}

/* Returns its level, or 0 unless it holds data and firmware has told its size. */
static int describe_cache(Machine *machine, const char *folder) {
    int64_t level = number_in(folder, "level"), bytes = number_in(folder, "size");
    Line type = first_line(folder, "type");
    if (!level || level > CACHE_LEVELS || !bytes || strcmp(type.text, "Instruction") == 0) return 0;
    int64_t ways = number_in(folder, "ways_of_associativity"), line = number_in(folder, "coherency_line_size");
    machine->cache[level - 1].bytes = bytes;
    if (ways) machine->cache[level - 1].ways = (int)ways;
    if (is_power_of_two(line) && line >= machine->line_bytes && line <= machine->packet_bytes / 2)
        machine->line_bytes = (int)line;
    Line sharers = first_line(folder, "shared_cpu_list");
    if (level > 1) machine->last_cache_cores = processors_listed(sharers.text);
    return (int)level;
}

static void describe_model(Machine *machine, const char *folder) {
    enum { ARM = 0x41, APPLE = 0x61 };
    static const unsigned four_pipes[] = {0xD40, 0xD4F, 0xD44, 0xD48, 0xD4E}; /* Neoverse V1, V2; Cortex-X1 to X3 */
    Line line = first_line(folder, "regs/identification/midr_el1");
    unsigned id = (unsigned)strtoull(line.text, NULL, 16), implementer = id >> 24, part = id >> 4 & 0xFFF;
    if (!id) return;
    snprintf(machine->name, sizeof machine->name, "AArch64 implementer 0x%02x part 0x%03x", implementer, part);
    bool is_wide = implementer == APPLE;
    for (int i = 0; i < LENGTH(four_pipes); i++) is_wide |= implementer == ARM && part == four_pipes[i];
    if (is_wide) machine->vector_pipes = 4;
}

void describe_arm_processor(Machine *machine, const char *folder) {
    int last_level = 0;
    for (int i = 0; i < MOST_CACHES; i++) {
        char cache[PATH_BYTES];
        if (snprintf(cache, sizeof cache, "%s/cache/index%d", folder, i) < PATH_BYTES)
            last_level = (int)max64(last_level, describe_cache(machine, cache));
    }
    /* Many have no third level, or one that is smaller than the second. */
    if (last_level == 2 || machine->cache[2].bytes < machine->cache[1].bytes) machine->cache[2] = machine->cache[1];
    describe_model(machine, folder);
}
