/* One block as machine code: registers are allocated as the instructions are written. RAX is the only temporary. */
#pragma once

#include "emit/native/function.h"
#include "emit/x86/select.h"

/* The arguments of an Entry, in the System V convention. */
#define SCRATCH_BASE RDX
#define TABLES_BASE RCX

size_t x86_emit_block(Emitter *emitter, const Kernel *kernel, const Pointer *streams, bool in_loop);

/* May use RAX. */
Operand x86_address(Text *code, Gpr base, int64_t offset);
