/* One block as NEON code: registers are allocated as the instructions are written. */
#pragma once

#include "emit/native/function.h"

/* A function must keep the lower halves of these. */
enum { FIRST_SAVED_VECTOR = 8, SAVED_VECTORS = 8 };

size_t neon_emit_block(Emitter *emitter, const Kernel *kernel, const Pointer *streams, bool in_loop);
