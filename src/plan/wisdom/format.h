/* Wisdom as text: for a problem on a machine, the finished formula that was found best. docs/wisdom.md has the format.
 * FFTW's programs pass it through code that drops line ends, cuts long lines and appends other data. So white space
 * means nothing, lines are short, and the last parenthesis is the end. */
#pragma once

#include "base/text.h"

typedef enum {
    WISDOM_TYPE,
    WISDOM_PLACE,
    WISDOM_TARGET,
    WISDOM_MACHINE,
    WISDOM_LAYOUT, /* empty for any layout, and for the problem as a part of others */
    WISDOM_PROBLEM,
    WISDOM_EFFORT,  /* the fields before this one are the key */
    WISDOM_FORMULA, /* empty where the cost model's choice stands */
    WISDOM_FIELDS
} WisdomField;

/* Its fields are as wisdom_value leaves them. */
typedef struct {
    const char *field[WISDOM_FIELDS];
    int line;
    int64_t widest; /* of the problem, once its formula is verified */
} WisdomEntry;

typedef LIST(WisdomEntry) WisdomEntries;

enum { MAX_WISDOM_ENTRIES = 1 << 13, MAX_WISDOM_BYTES = 64 << 20 };

/* The text with single spaces, and none at its ends or after a comma. */
const char *wisdom_value(Context *context, const char *text);

/* The type, the place and the effort are words for a whorl_type, a bool and a whorl_effort. */
const char *wisdom_word(WisdomField field, int value);
int wisdom_choice(const WisdomEntry *entry, WisdomField field);

static inline bool has_formulas(WisdomEntries entries) {
    for (int i = 0; i < entries.count; i++)
        if (*entries.items[i].field[WISDOM_FORMULA]) return true;
    return false;
}

/* Its formula may be too large to run in one process, so it is not verified. It only names one of the rules' results.
 */
bool is_for_ranks(const WisdomEntry *entry);

/* The first field in which they differ, or else WISDOM_FIELDS. */
WisdomField first_difference(const WisdomEntry *a, const WisdomEntry *b);

/* Asks for no byte past the wisdom's end. Errors name the source. */
WisdomEntries wisdom_read(Context *context, const char *source, whorl_byte_reader *next, void *data);

/* A reader whose data is a pointer to a string's pointer. */
int next_in_string(void *cursor);

/* For a text that must hold nothing else. */
WisdomEntries wisdom_parse(Context *context, const char *source, const char *text);

void wisdom_print(Text *text, WisdomEntries entries);

/* In place of one with the same key, if there is one. */
void wisdom_put(Context *context, WisdomEntries *entries, WisdomEntry entry);
