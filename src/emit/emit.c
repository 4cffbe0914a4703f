#include "emit/emit.h"

Code emit_program(Context *context, Isa isa, const Program *program) {
    return isa == ISA_INTERPRETER ? emit_for_interpreter(context, program) : emit_x86(context, isa, program);
}
