/* Emitters turn a program into a function of four pointers. */
#pragma once

#include "loops/program.h"
#include "machine/machine.h"

/* scratch and tables are aligned to MAX_VECTOR_BYTES. The emitter's own frame and pool lie just below them. */
typedef void Entry(const void *in, void *out, void *scratch, const void *tables);

typedef struct {
    Entry *entry;      /* NULL if that is the start of instructions */
    Text instructions; /* position-independent */
    Text pool;         /* a multiple of MAX_VECTOR_BYTES long, as is the frame */
    int64_t frame_bytes;
} Code;

Code emit_program(Context *context, Isa isa, const Program *program);

Code emit_x86(Context *context, Isa isa, const Program *program);
Code emit_arm64(Context *context, const Program *program);
Code emit_for_interpreter(Context *context, const Program *program);
