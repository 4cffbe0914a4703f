/* One block as machine code: registers are allocated as the instructions are written. RAX is the only temporary. */
#pragma once

#include "emit/x86/select.h"
#include "loops/program.h"

/* The arguments of an Entry, in the System V convention. */
#define SCRATCH_BASE RDX
#define TABLES_BASE RCX

typedef struct {
    Text code;
    Pool pool;
    bool evex;
    int64_t reserved_frame_bytes, frame_bytes; /* spill slots lie below the reserved part */
} Emitter;

/* Where a stream points. */
typedef struct {
    int64_t offset;
    Lines prefetches; /* as in Stream */
    bool bypasses;
    Gpr reg;
} Pointer;

/* Returns where in the code a loop around it starts: with in_loop, some constants are loaded before that. */
size_t x86_emit_block(Emitter *emitter, const Block *block, const Pointer *streams, bool in_loop);

/* May use RAX. */
Operand x86_address(Text *code, Gpr base, int64_t offset);
