/* One job of the compiler: an arena that goes all at once, and a way out on the first error.
 * context_fail() unwinds to context_run(), so code that holds only arena memory needs no error handling. */
#pragma once

#include "whorl.h"

#include <setjmp.h>

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    ArenaChunk *chunk;
    size_t used, total;
} ArenaMark;

typedef struct {
    ArenaMark arena;
    const char *text, *cursor;   /* while a formula is parsed: the place that an error points at */
    const char *source, *within; /* the file that it is from, and the call that is being expanded; or NULL */
    struct Cleanup *cleanups;
    whorl_error *error;
    jmp_buf unwind;
} Context;

/* Calls job in a new context. error may be NULL. */
whorl_status context_run(void (*job)(Context *, void *), void *argument, whorl_error *error);

/* The same, as part of a larger job: the memory goes at once, and a failure is the parent's. */
void context_run_nested(Context *parent, void (*job)(Context *, void *), void *argument);

/* The same on a thread with a large stack, for a job whose recursion follows its input. */
void context_run_deep(Context *parent, void (*job)(Context *, void *), void *argument);

/* Until the context ends, floating point rounds to nearest and does not trap, and the caller's flags stay as they are.
 */
void context_use_default_arithmetic(Context *context);

/* Zeroed memory on which cleanup is called when the context ends, whether it fails or not. */
void *context_owned(Context *context, size_t size, void (*cleanup)(void *));
/* A destructor for that, where the object is one pointer from malloc. */
void free_owned(void *pointer);

_Noreturn void context_fail(Context *context, whorl_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For "%s%s" in a message: a long path's end, which leaves room for the cause. */
enum { LONGEST_PATH_SHOWN = 80 };
const char *end_of_path(const char *path);
#define SHOWN_PATH(path) end_of_path(path) == (path) ? "" : "...", end_of_path(path)

/* The kernel promises more memory than it has, and kills the process that touches it. So sizes are checked first. */
bool exceeds_machine(size_t bytes);

/* Zeroed and aligned for any scalar. */
void *arena_allocate(Context *context, int64_t count, size_t size);
void *arena_copy(Context *context, const void *source, int64_t count, size_t size);
/* Zeroed, and starting on a page. */
void *arena_allocate_pages(Context *context, int64_t bytes);

/* Frees what was allocated since context->arena had the value mark. */
void arena_release(Context *context, ArenaMark mark);

#define NEW(context, Type, count) ((Type *)arena_allocate(context, count, sizeof(Type)))
#define COPY(context, Type, source, count) ((Type *)arena_copy(context, source, count, sizeof(Type)))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* A growing array in the arena; all zeros is the empty one. */
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        int count, capacity;                                                                                           \
    }
#define PUSH(context, list, ...)                                                                                       \
    ((list).items =                                                                                                    \
         list_grow(context, (list).items, (list).count, &(list).capacity, sizeof(__typeof__(*(list).items))),          \
     (list).items[(list).count++] = (__VA_ARGS__))
void *list_grow(Context *context, void *items, int count, int *capacity, size_t size);
