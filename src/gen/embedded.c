#include "gen/embedded.h"

#include <string.h>

const char *embedded_text(const char *path) {
    const Embedded *file = embedded_files;
    while (strcmp(file->path, path) != 0) file++;
    return file->text;
}

void print_template(Text *text, const char *name, const char *const *arguments) {
    for (const char *next = embedded_text(formatted(text->context, "src/gen/templates/%s", name)); *next; next++) {
        if (next[0] == '$' && next[1] >= '0' && next[1] <= '9')
            text_print(text, "%s", arguments[*++next - '0']);
        else
            text_append(text, next, 1);
    }
}
