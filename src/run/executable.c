#include "run/executable.h"

#include "run/pages.h"
#include "run/workers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Between two threads' scratch, so that neither one's prefetcher takes the other's lines. */
enum { THREAD_GAP_BYTES = 4096 };

/* NULL if the system does not allow it. */
static void *seal(Context *context, const Text *instructions) {
    void *code = mmap(NULL, instructions->length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        context_fail(context, WHORL_NO_MEMORY, "out of memory: could not map %zu bytes of code", instructions->length);
    memcpy(code, instructions->bytes, instructions->length);
    if (mprotect(code, instructions->length, PROT_READ | PROT_EXEC) == 0) return code;
    bool is_full = errno == ENOMEM;
    munmap(code, instructions->length);
    if (is_full) context_fail(context, WHORL_NO_MEMORY, "out of memory: the process has too many mappings");
    return NULL;
}

Executable executable_create(Context *context, Isa isa, const Program *program) {
    Code code = emit_program(context, isa, program);
    Executable executable = {
        .entry = code.entry, .frame_bytes = (size_t)code.frame_bytes, .code_bytes = code.instructions.length};
    if (!code.entry) {
        executable.code = seal(context, &code.instructions);
        if (!executable.code) return executable_create(context, ISA_INTERPRETER, program);
        memcpy((void *)&executable.entry, (void *)&executable.code,
               sizeof executable.code); /* ISO C has no cast for this */
    }
    size_t scratch_bytes = executable.frame_bytes + (size_t)program->scratch_bytes;
    if (program->threads) {
        workers_prepare(program->threads);
        executable.threads = program->threads;
        executable.phase_count = program->phases.count;
        executable.shared_bytes = (size_t)program->shared_bytes + THREAD_GAP_BYTES;
        executable.thread_bytes = scratch_bytes + THREAD_GAP_BYTES;
        scratch_bytes = executable.shared_bytes + (size_t)program->threads * executable.thread_bytes;
    }
    executable.workspace_bytes = scratch_bytes ? scratch_bytes + MAX_VECTOR_BYTES : 0;
    size_t phase_bytes = (size_t)program->phases.count * sizeof(Phase);
    executable.data_bytes = code.pool.length + (size_t)program->table_bytes + phase_bytes;
    executable.data = allocate_for_streaming(executable.data_bytes);
    if (!executable.data) {
        executable_destroy(&executable);
        context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for tables",
                     executable.data_bytes);
    }
    char *tables = (char *)memcpy(executable.data, code.pool.bytes, code.pool.length) + code.pool.length;
    program_write_tables(program, tables);
    executable.tables = tables;
    if (phase_bytes) executable.phases = memcpy(tables + program->table_bytes, program->phases.items, phase_bytes);
    return executable;
}

void executable_destroy(Executable *executable) {
    if (executable->code) munmap(executable->code, executable->code_bytes);
    free(executable->data);
}

static void destroy_owned(void *executable) { executable_destroy(executable); }

const Executable *executable_for_context(Context *context, Isa isa, const Program *program) {
    Executable *executable = context_owned(context, sizeof *executable, destroy_owned);
    *executable = executable_create(context, isa, program);
    return executable;
}

typedef struct {
    const Executable *executable;
    const void *in;
    void *out;
    char *workspace;
    int phase;
} PhaseRun;

static void run_share(void *argument, int thread) {
    const PhaseRun *run = argument;
    const Executable *e = run->executable;
    const Phase *phase = &e->phases[run->phase];
    Assignment share = {run->workspace, run->phase, phase_start(phase, thread, e->threads),
                        phase_start(phase, thread + 1, e->threads)};
    char *scratch = run->workspace + e->shared_bytes + (size_t)thread * e->thread_bytes + e->frame_bytes;
    if (share.first < share.end) e->entry(run->in, run->out, memcpy(scratch, &share, sizeof share), e->tables);
}

void executable_run_phases(const Executable *executable, const void *in, void *out, char *aligned_workspace) {
    for (PhaseRun run = {executable, in, out, aligned_workspace, 0}; run.phase < executable->phase_count; run.phase++)
        workers_run(run_share, &run, executable->phases[run.phase].trips > 1 ? executable->threads : 1);
}
