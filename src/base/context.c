#include "base/context.h"

#include "base/cgroup.h"
#include "base/thread.h"

#include <fenv.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 96 * 1024,
    PAGE_BYTES = 4096,
    HUGE_CHUNK_BYTES = 8 << 20,
    DEEP_STACK_BYTES = 8 << 20,
    SURELY_AVAILABLE_BYTES = 64 * 1024 * 1024
};

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct Cleanup {
    struct Cleanup *next;
    void (*cleanup)(void *);
    void *object;
};

void free_owned(void *pointer) { free(*(void **)pointer); }

void *context_owned(Context *context, size_t size, void (*cleanup)(void *)) {
    struct Cleanup entry = {context->cleanups, cleanup, arena_allocate(context, 1, size)};
    context->cleanups = COPY(context, struct Cleanup, &entry, 1);
    return entry.object;
}

static void restore_arithmetic(void *environment) { fesetenv(environment); }

void context_use_default_arithmetic(Context *context) {
    fegetenv(context_owned(context, sizeof(fenv_t), restore_arithmetic));
    fesetenv(FE_DFL_ENV);
}

/* Apart from context_run, so that the context is not a local of the function that calls setjmp. */
static void run_guarded(Context *context, void (*job)(Context *, void *), void *argument) {
    if (setjmp(context->unwind) == 0) job(context, argument);
}

whorl_status context_run(void (*job)(Context *, void *), void *argument, whorl_error *error) {
    whorl_error unread;
    Context context = {.error = error ? error : &unread};
    *context.error = (whorl_error){.status = WHORL_OK};
    run_guarded(&context, job, argument);
    for (struct Cleanup *c = context.cleanups; c; c = c->next) c->cleanup(c->object);
    arena_release(&context, (ArenaMark){0});
    return context.error->status;
}

void context_run_nested(Context *parent, void (*job)(Context *, void *), void *argument) {
    if (context_run(job, argument, parent->error) != WHORL_OK) longjmp(parent->unwind, 1);
}

typedef struct {
    void (*job)(Context *, void *);
    void *argument;
    whorl_error *error;
} DeepJob;

static void *run_deep_job(void *argument) {
    const DeepJob *deep = argument;
    context_run(deep->job, deep->argument, deep->error);
    return NULL;
}

void context_run_deep(Context *parent, void (*job)(Context *, void *), void *argument) {
    pthread_t thread;
    DeepJob deep = {job, argument, parent->error};
    if (!thread_start(&thread, DEEP_STACK_BYTES, run_deep_job, &deep))
        context_fail(parent, WHORL_NO_MEMORY, "out of memory: could not start a thread to plan on");
    pthread_join(thread, NULL);
    if (parent->error->status != WHORL_OK) longjmp(parent->unwind, 1);
}

const char *end_of_path(const char *path) {
    return strlen(path) > LONGEST_PATH_SHOWN ? path + strlen(path) - LONGEST_PATH_SHOWN : path;
}

/* Returns the length of the prefix that it writes. */
static int locate_error(const Context *context, whorl_error *error) {
    error->line = error->column = 1;
    for (const char *c = context->text; c < context->cursor; c++) {
        if ((*c & 0xC0) != 0x80) error->column++; /* UTF-8 continuation bytes take no column */
        if (*c != '\n' && (*c != '\r' || c[1] == '\n')) continue;
        error->line++;
        error->column = 1;
    }
    char *message = error->message;
    size_t room = sizeof error->message;
    int used = context->source
                   ? snprintf(message, room, "%s%s:%d:%d: ", SHOWN_PATH(context->source), error->line, error->column)
               : strpbrk(context->text, "\r\n")
                   ? snprintf(message, room, "line %d, column %d: ", error->line, error->column)
                   : snprintf(message, room, "column %d: ", error->column);
    return used + (context->within ? snprintf(message + used, room - (size_t)used, "in %.60s: ", context->within) : 0);
}

void context_fail(Context *context, whorl_status status, const char *format, ...) {
    whorl_error *error = context->error;
    error->status = status;
    int used = context->text && status != WHORL_NO_MEMORY ? locate_error(context, error) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - (size_t)used, format, arguments);
    va_end(arguments);
    longjmp(context->unwind, 1);
}

bool exceeds_machine(size_t bytes) {
    if (bytes <= SURELY_AVAILABLE_BYTES) return false;
    struct rlimit limit;
    return (getrlimit(RLIMIT_AS, &limit) == 0 && bytes > limit.rlim_cur) || bytes > (size_t)cgroup_memory_bytes() ||
           bytes / (size_t)sysconf(_SC_PAGESIZE) > (size_t)sysconf(_SC_PHYS_PAGES);
}

static void add_chunk(Context *context, size_t bytes) {
    ArenaMark *arena = &context->arena;
    size_t size = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
    ArenaChunk *chunk = exceeds_machine(arena->total + size) ? NULL : malloc(sizeof *chunk + size);
    if (!chunk) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes", size);
    /* For a long map, page faults would take longer than filling it. */
    if (size >= HUGE_CHUNK_BYTES)
        madvise(chunk->bytes + -(uintptr_t)chunk->bytes % PAGE_BYTES, size - PAGE_BYTES, MADV_HUGEPAGE);
    chunk->previous = arena->chunk;
    chunk->size = size;
    *arena = (ArenaMark){.chunk = chunk, .total = arena->total + size};
}

static void *take(Context *context, int64_t count, size_t size) {
    int64_t wanted = 0;
    if (count < 0 || __builtin_mul_overflow(count, size, &wanted) || wanted > INT64_MAX / 2)
        context_fail(context, WHORL_NO_MEMORY, "out of memory: an array of %lld items is too large", (long long)count);
    size_t bytes = ((size_t)wanted + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    ArenaMark *arena = &context->arena;
    if (!arena->chunk || arena->chunk->size - arena->used < bytes) add_chunk(context, bytes);
    arena->used += bytes;
    return arena->chunk->bytes + arena->used - bytes;
}

void *arena_allocate(Context *context, int64_t count, size_t size) {
    void *memory = take(context, count, size);
    return memset(memory, 0, (size_t)count * size);
}

void *arena_copy(Context *context, const void *source, int64_t count, size_t size) {
    void *memory = take(context, count, size);
    return count ? memcpy(memory, source, (size_t)count * size) : memory;
}

void *arena_allocate_pages(Context *context, int64_t bytes) {
    char *memory = arena_allocate(context, bytes + PAGE_BYTES, 1);
    return memory + -(uintptr_t)memory % PAGE_BYTES;
}

void arena_release(Context *context, ArenaMark mark) {
    for (ArenaChunk *chunk = context->arena.chunk, *previous = NULL; chunk != mark.chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    context->arena = mark;
}

void *list_grow(Context *context, void *items, int count, int *capacity, size_t size) {
    if (count < *capacity) return items;
    if (count > INT32_MAX / 2) context_fail(context, WHORL_TOO_LARGE, "a list has more than 2^30 items");
    *capacity = count ? 2 * count : 8;
    void *larger = take(context, *capacity, size);
    return count ? memcpy(larger, items, (size_t)count * size) : larger;
}
