/* Files of `key = value` lines, with # comments and any line ends. */
#pragma once

#include "base/text.h"

typedef struct {
    Context *context;
    const char *source; /* errors name it */
    char *rest;
    int line;
    const char *key, *value;
} KeyValues;

KeyValues key_values_open(Context *context, const char *source, const char *text);
bool key_values_next(KeyValues *file);

/* Reads the first line, which must be `version = ` that. sort says what kind of file it is. */
void key_values_expect_version(KeyValues *file, const char *sort, int version);

/* "source:line" */
const char *key_values_place(const KeyValues *file);

#define FAIL_ON_LINE(file, format, ...)                                                                                \
    context_fail((file)->context, WHORL_INVALID, "%s: " format, key_values_place(file), __VA_ARGS__)
