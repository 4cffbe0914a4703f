#include "cli/drafts.h"

#include "base/text.h"
#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For the signal handler. One draft at a time has a name. */
static const char *volatile named_draft;

static void remove_draft_and_end(int number) {
    if (named_draft) unlink(named_draft);
    raise(number);
}

static void remove_on_signals(const char *name) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
    named_draft = name;
    for (int i = 0; i < LENGTH(endings); i++) {
        struct sigaction old, new = {.sa_handler = remove_draft_and_end, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) sigaction(endings[i], &new, NULL);
    }
}

static void remove_name(Draft *draft) {
    if (!draft->temporary) return;
    unlink(draft->temporary);
    named_draft = draft->temporary = NULL;
}

void draft_drop(Draft *draft) {
    if (draft->descriptor >= 0) close(draft->descriptor);
    draft->descriptor = -1;
    remove_name(draft);
}

static void drop_with_context(void *draft) { draft_drop(draft); }

bool is_replaceable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? S_ISREG(status.st_mode) : lstat(path, &status) != 0;
}

const char *text_to_be_replaced(Context *context, const char *path, size_t most_bytes) {
    return access(path, F_OK) == 0 && is_replaceable(path) ? read_text_file(context, path, most_bytes) : "";
}

static char *beside_target(Context *context, const Draft *draft, const char *name) {
    const char *slash = strrchr(draft->target, '/');
    Text path = text_create(context);
    text_print(&path, "%.*s%s", slash ? (int)(slash + 1 - draft->target) : 0, draft->target, name);
    return path.bytes;
}

static Draft *open_beside(Context *context, const char *path) {
    char resolved[PATH_MAX];
    Draft *draft = context_owned(context, sizeof *draft, drop_with_context);
    *draft = (Draft){.path = path, .descriptor = -1, .target = path};
    if (realpath(path, resolved)) draft->target = COPY(context, char, resolved, (int64_t)strlen(resolved) + 1);
    if (access("/proc/self/fd", X_OK) == 0) /* through which it will get its name */
        draft->descriptor = open(beside_target(context, draft, "."), O_TMPFILE | O_RDWR, 0600);
    return draft;
}

/* For a file system without O_TMPFILE. */
static char *open_with_name(Context *context, Draft *draft) {
    char *name = beside_target(context, draft, ".whorl-XXXXXX");
    draft->descriptor = mkstemp(name);
    if (draft->descriptor < 0) fail_on_file(context, draft->path, strerror(errno));
    return name;
}

static void reserve(Context *context, const Draft *draft, int64_t bytes, const char *purpose) {
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on the size of files is an error like any other */
    int error = bytes ? posix_fallocate(draft->descriptor, 0, bytes) : 0;
    if (error == EOPNOTSUPP || error == EINVAL) error = ftruncate(draft->descriptor, bytes) == 0 ? 0 : errno;
    if (!error) return;
    Text reason = text_create(context);
    text_print(&reason, "cannot reserve %lld bytes for %s: %s", (long long)bytes, purpose, strerror(error));
    fail_on_file(context, draft->path, reason.bytes);
}

Draft *draft_create(Context *context, const char *path, int64_t bytes) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT) fail_on_file(context, path, strerror(errno));
    Draft *draft = open_beside(context, path);
    if (draft->descriptor < 0) remove_on_signals(draft->temporary = open_with_name(context, draft));
    mode_t mask = umask(0);
    umask(mask);
    fchmod(draft->descriptor, exists ? old.st_mode & 0777 : 0666 & ~mask); /* some file systems have no modes */
    reserve(context, draft, bytes, "it");
    return draft;
}

Draft *draft_create_scratch(Context *context, const char *path, int64_t bytes) {
    Draft *draft = open_beside(context, path);
    if (draft->descriptor < 0) unlink(open_with_name(context, draft));
    reserve(context, draft, bytes, "a scratch file beside it");
    return draft;
}

/* A link cannot replace a file, so it goes to a name of its own first. */
static void give_name(Context *context, Draft *draft) {
    struct stat status;
    if (fstat(draft->descriptor, &status) != 0) fail_on_file(context, draft->path, strerror(errno));
    Text source = text_create(context), unique = text_create(context);
    text_print(&source, "/proc/self/fd/%d", draft->descriptor);
    text_print(&unique, ".whorl-%ld-%llu", (long)getpid(), (unsigned long long)status.st_ino);
    char *name = beside_target(context, draft, unique.bytes);
    remove_on_signals(draft->temporary = name);
    if (linkat(AT_FDCWD, source.bytes, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
        fail_on_file(context, draft->path, strerror(errno));
}

void draft_commit(Context *context, Draft *draft) {
    if (fsync(draft->descriptor) != 0) fail_on_file(context, draft->path, strerror(errno));
    if (!draft->temporary) give_name(context, draft);
    if (rename(draft->temporary, draft->target) != 0) fail_on_file(context, draft->path, strerror(errno));
    named_draft = draft->temporary = NULL;
    draft_drop(draft);
}

/* Returns 0 or an errno. */
static int write_parts(int descriptor, const Part *parts, int count) {
    for (int p = 0; p < count; p++) {
        for (size_t done = 0; done < parts[p].count;) {
            ssize_t written = write(descriptor, (const char *)parts[p].bytes + done, parts[p].count - done);
            if (written < 0) return errno;
            done += (size_t)written;
        }
    }
    return 0;
}

void replace_file(Context *context, const char *path, const Part *parts, int count) {
    int64_t bytes = 0;
    for (int p = 0; p < count; p++) bytes += (int64_t)parts[p].count;
    Draft *draft = is_replaceable(path) ? draft_create(context, path, bytes) : NULL;
    int descriptor = draft ? draft->descriptor : open(path, O_WRONLY | O_CREAT, 0666);
    int error = descriptor < 0 ? errno : write_parts(descriptor, parts, count);
    if (!draft && descriptor >= 0 && close(descriptor) != 0 && !error) error = errno;
    if (error) fail_on_file(context, path, strerror(error));
    if (draft) draft_commit(context, draft);
}
