/* Code and tables in memory of their own, ready to run. The code is written, then sealed: no page is ever both writable
 * and executable. */
#pragma once

#include "emit/emit.h"
#include "run/pace.h"

typedef struct {
    Entry *entry;
    const char *tables;
    size_t frame_bytes;
    size_t second_bytes; /* of the second array or the state */
    bool has_state;
    size_t workspace_bytes;   /* the frame, the buffers, and room to align them; 0 if it needs none */
    int threads, phase_count; /* 0 unless it is threaded */
    const Phase *phases;
    Pace *pace;                        /* NULL if all threads always take part */
    size_t shared_bytes, thread_bytes; /* the workspace is the shared buffers, then each thread's frame and scratch */
    void *code, *data;
    size_t code_bytes, data_bytes;
} Executable;

static inline size_t executable_bytes(const Executable *e) { return e->data_bytes + e->workspace_bytes; }

/* Only the sizes that it would have. */
Executable executable_outline(const Program *program, const Code *code);

/* Falls back on the interpreter where the system refuses executable memory. On failure nothing is held. */
Executable executable_create(Context *context, Isa isa, const Program *program);
void executable_destroy(Executable *executable);

/* One that is destroyed with the context. */
const Executable *executable_for_context(Context *context, Isa isa, const Program *program);

void executable_run_phases(const Executable *executable, const void *in, void *second, void *out,
                           char *aligned_workspace);

static inline void executable_run_with_second(const Executable *executable, const void *in, void *second, void *out,
                                              void *workspace) {
    char *aligned = (char *)workspace + -(uintptr_t)workspace % MAX_VECTOR_BYTES;
    if (executable->threads) {
        executable_run_phases(executable, in, second, out, aligned);
        return;
    }
    void *scratch = aligned + executable->frame_bytes;
    if (executable->second_bytes) ((Assignment *)scratch)->second = second;
    executable->entry(in, out, scratch, executable->tables);
}

static inline void executable_run(const Executable *executable, const void *in, void *out, void *workspace) {
    executable_run_with_second(executable, in, NULL, out, workspace);
}
