/* The words, integers and numbers of a formula's text. The place is the context's cursor, where errors point. */
#pragma once

#include "formula/number.h"

typedef struct {
    const char *start;
    size_t length;
} Word;

/* Skips spaces and comments, and returns the cursor. */
const char *scan_space(Context *context);
bool scan_symbol(Context *context, const char *symbol);
void expect_symbol(Context *context, const char *symbol);
_Noreturn void fail_expecting(Context *context, const char *wanted);

/* Of length 0 if no name is next. */
Word scan_word(Context *context);
bool word_is(Word word, const char *name);

int64_t scan_integer(Context *context);
/* Real, or with i or j behind it. */
Complex scan_decimal(Context *context);
