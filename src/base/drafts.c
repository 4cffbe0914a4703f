#include "base/drafts.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void (*draft_name_watcher)(const char *name);

static void set_name(Draft *draft, const char *name) {
    draft->temporary = name;
    if (draft_name_watcher) draft_name_watcher(name);
}

static void remove_name(Draft *draft) {
    if (!draft->temporary) return;
    unlink(draft->temporary);
    set_name(draft, NULL);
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

static const char *beside_target(Context *context, const Draft *draft, const char *name) {
    const char *slash = strrchr(draft->target, '/');
    return formatted(context, "%.*s%s", slash ? (int)(slash + 1 - draft->target) : 0, draft->target, name);
}

/* Processes on other hosts may share the folder, and the process number. */
static const char *unique_name(Context *context, const Draft *draft) {
    static atomic_uint count;
    return beside_target(context, draft,
                         formatted(context, ".whorl-%ld-%u-%a", (long)getpid(), count++, seconds_now()));
}

/* Returns its name, which it has only on a file system without O_TMPFILE. */
static const char *open_beside(Context *context, Draft *draft, mode_t mode) {
    if (access("/proc/self/fd", X_OK) == 0) /* through which it will get its name */
        draft->descriptor = open(beside_target(context, draft, "."), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (draft->descriptor >= 0) return NULL;
    const char *name = unique_name(context, draft);
    draft->descriptor = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (draft->descriptor >= 0) return name;
    fail_on_file(context, draft->path, errno == EACCES ? "Permission denied for its folder" : strerror(errno));
}

static Draft *new_draft(Context *context, const char *path) {
    char *resolved = NEW(context, char, PATH_MAX);
    Draft *draft = context_owned(context, sizeof *draft, drop_with_context);
    *draft = (Draft){.path = path, .descriptor = -1, .target = realpath(path, resolved) ? resolved : path};
    return draft;
}

static void reserve(Context *context, const Draft *draft, int64_t bytes, const char *purpose) {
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
    Draft *draft = new_draft(context, path);
    set_name(draft, open_beside(context, draft, exists ? 0600 : 0666));
    if (exists) fchmod(draft->descriptor, old.st_mode & 0777); /* some file systems have no modes */
    reserve(context, draft, bytes, "it");
    return draft;
}

Draft *draft_create_scratch(Context *context, const char *path, int64_t bytes) {
    Draft *draft = new_draft(context, path);
    const char *name = open_beside(context, draft, 0600);
    if (name) unlink(name);
    reserve(context, draft, bytes, "a scratch file beside it");
    return draft;
}

/* A link cannot replace a file, so it goes to a name of its own first. */
static void give_name(Context *context, Draft *draft) {
    const char *source = formatted(context, "/proc/self/fd/%d", draft->descriptor);
    set_name(draft, unique_name(context, draft));
    if (linkat(AT_FDCWD, source, AT_FDCWD, draft->temporary, AT_SYMLINK_FOLLOW) != 0)
        fail_on_file(context, draft->path, strerror(errno));
}

void draft_commit(Context *context, Draft *draft) {
    if (fsync(draft->descriptor) != 0) fail_on_file(context, draft->path, strerror(errno));
    if (!draft->temporary) give_name(context, draft);
    if (rename(draft->temporary, draft->target) != 0) fail_on_file(context, draft->path, strerror(errno));
    set_name(draft, NULL);
    draft_drop(draft);
}

int write_parts(int descriptor, const Part *parts, int count) {
    for (int p = 0; p < count; p++) {
        for (size_t done = 0; done < parts[p].count;) {
            ssize_t written = write(descriptor, (const char *)parts[p].bytes + done, parts[p].count - done);
            if (written < 0 && errno != EINTR) return errno;
            done += written < 0 ? 0 : (size_t)written;
        }
    }
    return 0;
}

void replace_file(Context *context, const char *path, const Part *parts, int count) {
    int64_t bytes = 0;
    for (int p = 0; p < count; p++) bytes += (int64_t)parts[p].count;
    Draft *draft = is_replaceable(path) ? draft_create(context, path, bytes) : NULL;
    int descriptor = draft ? draft->descriptor : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    int error = descriptor < 0 ? errno : write_parts(descriptor, parts, count);
    if (!draft && descriptor >= 0 && close(descriptor) != 0 && !error) error = errno;
    if (error) fail_on_file(context, path, strerror(error));
    if (draft) draft_commit(context, draft);
}
