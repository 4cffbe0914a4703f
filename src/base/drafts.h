/* Files that have no name until they are complete, so that no failure, signal or kill leaves a part of one behind. */
#pragma once

#include "base/context.h"

typedef struct {
    const char *path; /* of the output, which errors name */
    int descriptor;
    const char *target;
    const char *temporary; /* the name that it has, where the file system demands one */
} Draft;

/* Unless it is NULL, it is told of a draft's name, and of NULL when that is gone. A program may set it at its start. */
extern void (*draft_name_watcher)(const char *name);

/* False for a pipe, a device or a dangling link, which have no contents to keep. */
bool is_replaceable(const char *path);

/* The text that replacing the path would lose; empty if there is none. */
const char *text_to_be_replaced(Context *context, const char *path, size_t most_bytes);

/* Zeros that will replace the path, with their space on the disk reserved. Dropped with the context. */
Draft *draft_create(Context *context, const char *path, int64_t bytes);
/* The same in the path's folder, for data that is never kept. */
Draft *draft_create_scratch(Context *context, const char *path, int64_t bytes);

/* The path keeps its old contents until all the new ones are on the disk. */
void draft_commit(Context *context, Draft *draft);
void draft_drop(Draft *draft);

typedef struct {
    const void *bytes;
    size_t count;
} Part;

/* Returns 0 or an errno. */
int write_parts(int descriptor, const Part *parts, int count);

/* All of that for contents in memory. What is not replaceable is simply written to. */
void replace_file(Context *context, const char *path, const Part *parts, int count);
