#include "base/key_values.h"

#include <stdlib.h>
#include <string.h>

KeyValues key_values_open(Context *context, const char *source, const char *text) {
    text = without_byte_order_mark(text);
    return (KeyValues){context, source, COPY(context, char, text, (int64_t)strlen(text) + 1)};
}

const char *key_values_place(const KeyValues *file) {
    return formatted(file->context, "%s%s:%d", SHOWN_PATH(file->source), file->line);
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (char *end = strchr(text, '\0'); end > text && strchr(" \t", end[-1]);) *--end = '\0';
    return text;
}

bool key_values_next(KeyValues *file) {
    while (file->rest) {
        char *value = file->rest, *end = value + strcspn(value, "\r\n");
        file->rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
        *end = value[strcspn(value, "#\r\n")] = '\0';
        file->line++;
        file->key = trimmed(strsep(&value, "="));
        if (!value && !*file->key) continue;
        if (!value) FAIL_ON_LINE(file, "expected 'key = value', not '%.40s'", file->key);
        file->value = trimmed(value);
        return true;
    }
    return false;
}

void key_values_expect_version(KeyValues *file, const char *sort, int version) {
    char *end = NULL;
    if (!key_values_next(file) || strcmp(file->key, "version") != 0)
        FAIL_ON_LINE(file, "%s starts with 'version = %d'", sort, version);
    if (strtod(file->value, &end) != version || *end)
        FAIL_ON_LINE(file, "this Whorl reads version %d, not '%.40s'", version, file->value);
}
