#include "cli/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fail_on_file(Context *context, const char *path, const char *reason) {
    enum { LONGEST_SHOWN = 100 }; /* leaves room for the reason */
    size_t length = strlen(path);
    bool is_long = length > LONGEST_SHOWN;
    context_fail(context, WHORL_INVALID, "%s%s: %s", is_long ? "..." : "",
                 is_long ? path + length - LONGEST_SHOWN : path, reason);
}

static void close_file(void *file) {
    if (*(FILE **)file) fclose(*(FILE **)file);
}

FILE *open_for_reading(Context *context, const char *path) {
    FILE **file = context_owned(context, sizeof(FILE *), close_file);
    *file = fopen(path, "rb");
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

/* Closes the descriptor. Returns 0 or an errno. */
static int write_parts(int descriptor, const Part *parts, int count, bool durably) {
    int error = 0;
    for (int p = 0; p < count && !error; p++) {
        for (size_t done = 0; done < parts[p].count && !error;) {
            ssize_t written = write(descriptor, (const char *)parts[p].bytes + done, parts[p].count - done);
            if (written < 0)
                error = errno;
            else
                done += (size_t)written;
        }
    }
    if (!error && durably && fsync(descriptor) != 0) error = errno;
    return close(descriptor) != 0 && !error ? errno : error;
}

static int write_then_rename(char *temporary, const char *target, mode_t mode, const Part *parts, int count) {
    int descriptor = mkstemp(temporary);
    if (descriptor < 0) return errno;
    fchmod(descriptor, mode); /* some file systems have no modes */
    int error = write_parts(descriptor, parts, count, true);
    if (!error && rename(temporary, target) != 0) error = errno;
    if (error) unlink(temporary);
    return error;
}

void replace_file(Context *context, const char *path, const Part *parts, int count) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int error = 0;
    if (exists ? !S_ISREG(old.st_mode)
               : lstat(path, &old) == 0) { /* a pipe, a device or a dangling link: nothing to keep */
        int descriptor = open(path, O_WRONLY | O_CREAT, 0666);
        error = descriptor < 0 ? errno : write_parts(descriptor, parts, count, false);
    } else if (exists && access(path, W_OK) != 0) {
        error = errno;
    } else {
        char resolved[PATH_MAX];
        const char *target = realpath(path, resolved) ? resolved : path, *slash = strrchr(target, '/');
        Text temporary = text_create(context);
        text_print(&temporary, "%.*s.whorl-XXXXXX", slash ? (int)(slash + 1 - target) : 0, target);
        mode_t mask = umask(0);
        umask(mask);
        /* Signals wait until the temporary file is gone. */
        sigset_t all, previous;
        sigfillset(&all);
        signal(SIGXFSZ, SIG_IGN);
        sigprocmask(SIG_BLOCK, &all, &previous);
        error = write_then_rename(temporary.bytes, target, exists ? old.st_mode & 0777 : 0666 & ~mask, parts, count);
        signal(SIGXFSZ, SIG_IGN); /* discards one that is pending */
        sigprocmask(SIG_SETMASK, &previous, NULL);
    }
    if (error) fail_on_file(context, path, strerror(error));
}
