#include "gen/targets.h"

#include "base/integers.h"

#include <string.h>

const Dialect *const dialects[] = {&plain_dialect,  &vector_dialect, &sse2_dialect, &avx2_dialect,
                                   &avx512_dialect, &neon_dialect,   NULL};

const char *const *target_names(Context *context) {
    const char **names = NEW(context, const char *, LENGTH(dialects));
    for (int i = 0; dialects[i]; i++) names[i] = dialects[i]->name;
    return names;
}

const Dialect *fixed_point_dialect(Context *context, const Dialect *dialect) {
    static const Dialect *const fixed[] = {&plain_fixed_dialect, &avx2_fixed_dialect, &neon_fixed_dialect};
    for (int i = 0; i < LENGTH(fixed); i++)
        if (strcmp(fixed[i]->name, dialect->name) == 0) return fixed[i];
    context_fail(context, WHORL_INVALID, "q15 has the targets c, avx2 and neon, not %s", dialect->name);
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
    machine.has_quick_masked_stores =
        machine.has_lane_masks || (machine.has_quick_masked_stores && dialect->isa == ISA_AVX2);
    return (Target){machine, real_bytes};
}
