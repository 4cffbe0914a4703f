#include "dist/crew.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void share_failure(Crew *crew, whorl_error *error) {
    Network *network = crew->network;
    int64_t failing[] = {error->status ? network->rank : network->ranks, error->status != WHORL_OK};
    network->minimum(network, AMONG_ALL, failing, LENGTH(failing));
    crew->knows_failure = failing[0] < network->ranks;
    if (!crew->knows_failure) return;
    network->broadcast(network, AMONG_ALL, error, sizeof *error, (int)failing[0]);
    whorl_error theirs = *error;
    if (!failing[1])
        snprintf(error->message, sizeof error->message, "on rank %d: %.220s", (int)failing[0], theirs.message);
}

void crew_agree(Crew *crew) {
    whorl_error error = {WHORL_OK};
    share_failure(crew, &error);
    if (error.status) context_fail(crew->context, error.status, "%s", error.message);
}

void crew_conclude(Crew *crew, whorl_error *error) {
    if (!crew->knows_failure) share_failure(crew, error);
}

void crew_minimum(Crew *crew, Among among, int64_t *values, int count) {
    crew_agree(crew);
    crew->network->minimum(crew->network, among, values, count);
}

bool crew_all(Crew *crew, bool holds) {
    int64_t value = holds;
    crew_minimum(crew, AMONG_ALL, &value, 1);
    return value;
}

void crew_require_same(Crew *crew, uint64_t hash, const char *what) {
    int64_t ends[] = {(int64_t)hash, (int64_t)~hash};
    crew_minimum(crew, AMONG_ALL, ends, LENGTH(ends));
    if (ends[0] != ~ends[1]) context_fail(crew->context, WHORL_INVALID, "the ranks differ in %s", what);
}

/* A file with no name leaves nothing behind, and is not bound by the size of /dev/shm, which containers keep small. */
void *crew_share_memory(Crew *crew, size_t bytes) {
    Network *network = crew->network;
    crew_agree(crew);
    struct stat file = {0};
    int descriptor = network->node_rank == 0 && !exceeds_machine(bytes) ? memfd_create("whorl", MFD_CLOEXEC) : -1;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0) fstat(descriptor, &file);
    int64_t owner[] = {getpid(), descriptor, (int64_t)file.st_dev, (int64_t)file.st_ino};
    network->broadcast(network, WITHIN_NODE, owner, sizeof owner, 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)owner[0], (int)owner[1]);
    /* In another namespace, that is some other file. */
    bool is_found =
        owner[3] && stat(path, &file) == 0 && (int64_t)file.st_dev == owner[2] && (int64_t)file.st_ino == owner[3];
    if (is_found && descriptor < 0) descriptor = open(path, O_RDWR | O_CLOEXEC);
    void *memory = is_found ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    int64_t all_have_it = memory != MAP_FAILED;
    network->minimum(network, AMONG_ALL, &all_have_it, 1);
    if (descriptor >= 0) close(descriptor);
    if (memory != MAP_FAILED && !all_have_it) munmap(memory, bytes);
    if (all_have_it) madvise(memory, bytes, MADV_HUGEPAGE);
    return all_have_it ? memory : NULL;
}
