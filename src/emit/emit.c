#include "emit/emit.h"

Code emit_program(Context *context, Isa isa, const Program *program) {
#ifndef WHORL_GENERATED_LIBRARY
    if (isa == ISA_NEON) return emit_arm64(context, program);
    if (isa != ISA_INTERPRETER) return emit_x86(context, isa, program);
#endif
    return emit_for_interpreter(context, program);
}
