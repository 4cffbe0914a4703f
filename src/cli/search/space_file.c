#include "cli/search/space_file.h"

#include "base/files.h"
#include "base/key_values.h"

#include <string.h>

static void check_line(Context *context, void *file) {
    const KeyValues *line = file;
    if (!set_option_for_space(context, &(Options){0}, line->key, line->value))
        context_fail(
            context, WHORL_INVALID,
            "the keys are top, bottom, factors, radices, candidate, strategy, seed and time-limit, not '%.40s'",
            line->key);
}

void read_space_file(Context *context, const char *path, Options *options) {
    enum { MOST_BYTES = 1 << 20 };
    const char *text = read_text_file(context, path, MOST_BYTES);
    if (strlen(text) > MOST_BYTES) fail_on_file(context, path, "it is too long for a search space");
    const Options on_command_line = *options;
    for (KeyValues file = key_values_open(context, path, text); key_values_next(&file);) {
        whorl_error error;
        if (context_run(check_line, &file, &error)) FAIL_ON_LINE(&file, "%s", error.message);
        if (!is_option_given(&on_command_line, file.key)) set_option_for_space(context, options, file.key, file.value);
    }
}
