#include "base/files.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

void fail_on_file(Context *context, const char *path, const char *reason) {
    context_fail(context, WHORL_INVALID, "%s%s: %s", SHOWN_PATH(path), reason);
}

static void close_file(void *file) {
    if (*(FILE **)file) fclose(*(FILE **)file);
}

FILE *open_for_reading(Context *context, const char *path) {
    FILE **file = context_owned(context, sizeof(FILE *), close_file);
    *file = fopen(path, "rbe");
    if (!*file) fail_on_file(context, path, strerror(errno));
    return *file;
}

const char *read_text_file(Context *context, const char *path, size_t most_bytes) {
    FILE *file = open_for_reading(context, path);
    Text text = text_create(context);
    char block[BUFSIZ];
    for (size_t count = 0; text.length <= most_bytes && (count = fread(block, 1, sizeof block, file)) > 0;) {
        if (memchr(block, '\0', count)) fail_on_file(context, path, "it has NUL bytes, so it is not UTF-8 text");
        text_append(&text, block, count);
    }
    if (ferror(file)) fail_on_file(context, path, strerror(errno));
    return text.bytes;
}

bool is_same_file(const char *a, const char *b) {
    struct stat x, y;
    return strcmp(a, b) == 0 || (stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino);
}
