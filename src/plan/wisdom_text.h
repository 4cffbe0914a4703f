/* Wisdom as text: for a problem on a machine, the finished formula that was found best. docs/search.md has the format.
 */
#pragma once

#include "base/text.h"

typedef enum {
    WISDOM_PROBLEM,
    WISDOM_TYPE,
    WISDOM_PLACE,
    WISDOM_TARGET,
    WISDOM_MACHINE,
    WISDOM_FORMULA,
    WISDOM_FIELDS
} WisdomField;

/* All fields but the formula are its key. */
typedef struct {
    const char *field[WISDOM_FIELDS];
    int line;
    int64_t widest; /* of the problem, once it is verified */
} WisdomEntry;

typedef LIST(WisdomEntry) WisdomEntries;

enum { MAX_WISDOM_BYTES = 64 << 20 };

WisdomEntries wisdom_parse(Context *context, const char *source, const char *text);
void wisdom_print(Text *text, WisdomEntries entries);

/* The first field of their keys, from the given one on, in which they differ; or else WISDOM_FORMULA. */
WisdomField first_difference(const WisdomEntry *a, const WisdomEntry *b, WisdomField from);

/* In place of one with the same key, if there is one. */
void wisdom_put(Context *context, WisdomEntries *entries, WisdomEntry entry);
