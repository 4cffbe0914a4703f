#include "run/executable.h"

#include "base/integers.h"
#include "emit/blas.h"
#include "run/code_memory.h"
#include "run/pages.h"
#include "run/workers.h"

#include <stdlib.h>
#include <string.h>

/* Between two threads' scratch, so that neither one's prefetcher takes the other's lines. */
enum { THREAD_GAP_BYTES = 4096 };

static size_t phase_bytes(const Program *program) { return (size_t)program->phases.count * sizeof(Phase); }

/* The data is the pool, the tables, and for threads the pace, in a cache line of its own, and the phases. */
enum { PACE_BYTES = 128 };
_Static_assert(sizeof(Pace) <= PACE_BYTES, "a pace fits its place");

Executable executable_outline(const Program *program, const Code *code) {
    Executable e = {.entry = code->entry,
                    .frame_bytes = (size_t)code->frame_bytes,
                    .second_bytes = (size_t)program->second_bytes,
                    .has_state = program->has_state,
                    .code_bytes = code->instructions.length,
                    .data_bytes = code->pool.length + (size_t)program->table_bytes};
    size_t scratch_bytes = e.frame_bytes + (size_t)program->scratch_bytes;
    if (program->threads) {
        e.threads = program->threads;
        e.phase_count = program->phases.count;
        size_t page = page_bytes_for(scratch_bytes);
        e.shared_bytes = (size_t)round_up(program->shared_bytes + THREAD_GAP_BYTES, (int64_t)page);
        e.thread_bytes = (size_t)round_up((int64_t)scratch_bytes + THREAD_GAP_BYTES, (int64_t)page);
        e.data_bytes += PACE_BYTES + phase_bytes(program);
        scratch_bytes = e.shared_bytes + (size_t)program->threads * e.thread_bytes;
    }
    e.workspace_bytes = scratch_bytes ? scratch_bytes + MAX_VECTOR_BYTES : 0;
    return e;
}

Executable executable_create(Context *context, Isa isa, const Program *program) {
    if (program->calls_blas) blas_require(context);
    Code code = emit_program(context, isa, program);
    Executable executable = executable_outline(program, &code);

    if (!code.entry) {
        executable.code = code_memory_seal(context, &code.instructions);
        if (!executable.code) return executable_create(context, ISA_INTERPRETER, program);
        memcpy((void *)&executable.entry, (void *)&executable.code,
               sizeof executable.code); /* ISO C has no cast for this */
    }
    executable.data = allocate_for_streaming(executable.data_bytes);
    if (!executable.data) {
        executable_destroy(&executable);
        context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for tables",
                     executable.data_bytes);
    }
    char *tables = (char *)memcpy(executable.data, code.pool.bytes, code.pool.length) + code.pool.length;
    program_write_tables(program, tables);
    executable.tables = tables;
    if (!executable.phase_count) return executable;
    workers_prepare(program->threads);
    char *end = tables + program->table_bytes;
    if (program->may_run_serially) executable.pace = memset(end, 0, PACE_BYTES);
    executable.phases = memcpy(end + PACE_BYTES, program->phases.items, phase_bytes(program));
    return executable;
}

void executable_destroy(Executable *executable) {
    if (executable->code) code_memory_release(executable->code, executable->code_bytes);
    free(executable->data);
}

static void destroy_owned(void *executable) { executable_destroy(executable); }

const Executable *executable_for_context(Context *context, Isa isa, const Program *program) {
    Executable *executable = context_owned(context, sizeof *executable, destroy_owned);
    *executable = executable_create(context, isa, program);
    return executable;
}
