#include "gen/toolchain.h"

#include "gen/interruption.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { SOURCE, PROGRAM, INPUT, OUTPUT, MESSAGES, FILE_COUNT } Role;

static const char *const names[FILE_COUNT] = {"trial.c", "trial", "input", "output", "messages"};

static void remove_folder(void *object) {
    const Toolchain *toolchain = object;
    int folder = toolchain->folder ? open(toolchain->folder, O_DIRECTORY) : -1;
    if (folder < 0) return;
    for (Role role = 0; role < FILE_COUNT; role++) unlinkat(folder, names[role], 0);
    close(folder);
    rmdir(toolchain->folder);
}

/* On a program that cannot be at fault. */
static void check_commands(Context *context, const Toolchain *toolchain) {
    static const char sample[] = "\r\n\xFF";
    Text echo = text_create(context);
    text_print(&echo, "#include <stdio.h>\nint main(void) {\n    for (int c; (c = getchar()) != EOF;) putchar(c);\n    "
                      "return 0;\n}\n");
    Text output = toolchain_run(context, toolchain, &echo, false, sample, sizeof sample);
    if (output.length != sizeof sample || memcmp(output.bytes, sample, sizeof sample) != 0)
        context_fail(context, WHORL_INVALID, "--run must pass a program's standard input and output through unchanged");
}

const Toolchain *toolchain_create(Context *context, const char *compiler, const char *runner) {
    Toolchain *toolchain = context_owned(context, sizeof *toolchain, remove_folder);
    const char *parent = getenv("TMPDIR");
    interruption_watch(true); /* so that the folder is removed */
    *toolchain =
        (Toolchain){compiler ? compiler : "cc -O2", runner ? runner : "",
                    mkdtemp((char *)formatted(context, "%s/whorl-XXXXXX", parent && *parent ? parent : "/tmp"))};
    if (!toolchain->folder) context_fail(context, WHORL_INVALID, "cannot make a scratch folder: %s", strerror(errno));
    check_commands(context, toolchain);
    return toolchain;
}

static const char *path_of(Context *context, const Toolchain *toolchain, Role role) {
    return formatted(context, "%s/%s", toolchain->folder, names[role]);
}

static void write_whole(Context *context, const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    bool is_written = file && (count == 0 || fwrite(bytes, 1, count, file) == count);
    if (!file || fclose(file) != 0 || !is_written)
        context_fail(context, WHORL_INVALID, "%.100s: %s", path, strerror(errno));
}

static Text read_whole(Context *context, const char *path) {
    Text text = text_create(context);
    char block[BUFSIZ];
    FILE *file = fopen(path, "rb");
    for (size_t count = 0; file && (count = fread(block, 1, sizeof block, file)) > 0;) text_append(&text, block, count);
    if (file) fclose(file);
    return text;
}

/* The paths reach the command as arguments, and so are never read as shell. */
static void run_command(Context *context, const Toolchain *toolchain, const char *what, const char *command) {
    const char *words[] = {
        "sh", "-c", command, "sh", path_of(context, toolchain, PROGRAM), path_of(context, toolchain, SOURCE), NULL};
    const char *streams[] = {path_of(context, toolchain, INPUT), path_of(context, toolchain, OUTPUT),
                             path_of(context, toolchain, MESSAGES)};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < LENGTH(streams); i++)
        posix_spawn_file_actions_addopen(&actions, i, streams[i], i ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY, 0600);
    pid_t child = 0;
    int status = 0, error = posix_spawn(&child, "/bin/sh", &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) context_fail(context, WHORL_INVALID, "cannot start %s: %s", what, strerror(error));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (is_interrupted()) context_fail(context, WHORL_INVALID, "interrupted");
    if (status == 0) return;
    const char *messages = read_whole(context, streams[STDERR_FILENO]).bytes, *cause = strstr(messages, "undefined");
    if (!cause) cause = strstr(messages, "error");
    if (!cause) cause = messages;
    context_fail(context, WHORL_INVALID, "%s failed with status %d%s%.*s", what,
                 WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), *cause ? ": " : "",
                 (int)strcspn(cause, "\n"), cause);
}

Text toolchain_run(Context *context, const Toolchain *toolchain, const Text *source, bool has_threads,
                   const void *input, size_t input_bytes) {
    write_whole(context, path_of(context, toolchain, SOURCE), source->bytes, source->length);
    write_whole(context, path_of(context, toolchain, INPUT), input, input_bytes);
    unlink(path_of(context, toolchain, PROGRAM));
    run_command(context, toolchain, "the compiler",
                formatted(context, "%s \"$2\" -o \"$1\"%s -lm", toolchain->compiler, has_threads ? " -fopenmp" : ""));
    run_command(context, toolchain, "the compiled program",
                formatted(context, "%s%s", toolchain->runner, strstr(toolchain->runner, "$1") ? "" : " \"$1\""));
    return read_whole(context, path_of(context, toolchain, OUTPUT));
}
