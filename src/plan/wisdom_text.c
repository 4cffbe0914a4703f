#include "plan/wisdom_text.h"

#include "base/key_values.h"

#include <string.h>

enum { VERSION = 1, MAX_ENTRIES = 1 << 13 };

static const struct {
    const char *key, *choices[2];
} fields[WISDOM_FIELDS] = {{"problem"}, {"type", {"f64", "f32"}}, {"in_place", {"no", "yes"}}, {"target"}, {"machine"},
                           {"formula"}};

WisdomField first_difference(const WisdomEntry *a, const WisdomEntry *b, WisdomField from) {
    while (from < WISDOM_FORMULA && strcmp(a->field[from], b->field[from]) == 0) from++;
    return from;
}

void wisdom_put(Context *context, WisdomEntries *entries, WisdomEntry entry) {
    for (int i = 0; i < entries->count; i++) {
        if (first_difference(&entries->items[i], &entry, WISDOM_PROBLEM) < WISDOM_FORMULA) continue;
        entries->items[i] = entry;
        return;
    }
    if (entries->count == MAX_ENTRIES)
        context_fail(context, WHORL_TOO_LARGE, "the wisdom has more than %d entries", MAX_ENTRIES);
    PUSH(context, *entries, entry);
}

WisdomEntries wisdom_parse(Context *context, const char *source, const char *text) {
    if (strnlen(text, MAX_WISDOM_BYTES + 1) > MAX_WISDOM_BYTES)
        context_fail(context, WHORL_TOO_LARGE, "the wisdom is longer than %d MiB", MAX_WISDOM_BYTES >> 20);
    KeyValues file = key_values_open(context, source, text);
    key_values_expect_version(&file, "wisdom", VERSION);
    WisdomEntries entries = {0};
    while (key_values_next(&file)) {
        WisdomEntry entry = {.line = file.line};
        for (WisdomField f = 0; f < WISDOM_FIELDS; f++) {
            const char *const *choices = fields[f].choices;
            if ((f > 0 && !key_values_next(&file)) || strcmp(file.key, fields[f].key) != 0)
                FAIL_ON_LINE(&file, "expected '%s = ...' in this wisdom", fields[f].key);
            if (choices[0] && strcmp(file.value, choices[0]) != 0 && strcmp(file.value, choices[1]) != 0)
                FAIL_ON_LINE(&file, "%s must be %s or %s, not '%.40s'", file.key, choices[0], choices[1], file.value);
            entry.field[f] = file.value;
        }
        wisdom_put(context, &entries, entry);
    }
    return entries;
}

void wisdom_print(Text *text, WisdomEntries entries) {
    text_print(text, "# Whorl's wisdom\nversion = %d\n", VERSION);
    for (int i = 0; i < entries.count * WISDOM_FIELDS; i++)
        text_print(text, "%s%s = %s\n", i % WISDOM_FIELDS ? "" : "\n", fields[i % WISDOM_FIELDS].key,
                   entries.items[i / WISDOM_FIELDS].field[i % WISDOM_FIELDS]);
}
