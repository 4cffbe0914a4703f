#include "gen/targets.h"

#include "base/integers.h"

const Dialect *const dialects[] = {&plain_dialect,  &vector_dialect, &sse2_dialect, &avx2_dialect,
                                   &avx512_dialect, &neon_dialect,   NULL};

const char *const *target_names(Context *context) {
    const char **names = NEW(context, const char *, LENGTH(dialects));
    for (int i = 0; dialects[i]; i++) names[i] = dialects[i]->name;
    return names;
}

Target target_for(const Dialect *dialect, const Machine *described, int real_bytes) {
    Machine machine = described ? *described : machine_pretending(dialect->isa);
    machine.isa = dialect->isa;
    machine.c_target = dialect->isa == ISA_INTERPRETER ? dialect->name : NULL;
    if (!described || dialect != &vector_dialect) {
        machine.vector_bytes = dialect->vector_bytes ? dialect->vector_bytes : 2 * real_bytes;
        machine.registers = dialect->registers;
    }
    machine.line_bytes = (int)max64(machine.line_bytes, machine.vector_bytes);
    machine.packet_bytes = (int)max64(machine.packet_bytes, machine.line_bytes);
    machine.has_lane_masks = dialect->isa == ISA_AVX512;
    machine.has_quick_masked_stores = machine.has_lane_masks || (machine.has_quick_masked_stores && !machine.c_target);
    return (Target){machine, real_bytes};
}
