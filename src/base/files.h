/* Reading files, with errors that name them. */
#pragma once

#include "base/context.h"

#include <stdio.h>

_Noreturn void fail_on_file(Context *context, const char *path, const char *reason);

/* Closed with the context. */
FILE *open_for_reading(Context *context, const char *path);

const char *read_text_file(Context *context, const char *path, size_t most_bytes);

bool is_same_file(const char *a, const char *b);
