#include "gen/embedded.h"

#include <string.h>

void print_template(Text *text, const char *name, const char *const *arguments) {
    const char *path = formatted(text->context, "src/gen/templates/%s", name);
    const Embedded *file = embedded_files;
    while (strcmp(file->path, path) != 0) file++;
    for (const char *next = file->text; *next; next++) {
        if (next[0] == '$' && next[1] >= '0' && next[1] <= '9')
            text_print(text, "%s", arguments[*++next - '0']);
        else
            text_append(text, next, 1);
    }
}
