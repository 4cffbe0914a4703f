#include "gen/targets.h"

#include "base/integers.h"

#include <dlfcn.h>
#include <string.h>

const Dialect *const dialects[] = {&plain_dialect,  &vector_dialect, &sse2_dialect, &avx2_dialect,
                                   &avx512_dialect, &neon_dialect,   NULL};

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

static bool is_among(const char *name, const char *words) {
    for (const char *at = words; (at = strstr(at, name)) != NULL; at++)
        if (at[-1] == ' ' && at[strlen(name)] == ' ') return true;
    return false;
}

/* With those of C++, which may include the header, and the macros of the standard headers that are included. */
static const char keywords[] = " alignas alignof and asm auto bitand bitor bool break case catch char class compl "
                               "complex concept const constexpr continue"
                               " default delete do double else enum explicit export extern false float for friend goto "
                               "if inline int linux long main mutable"
                               " namespace new noexcept not nullptr operator or private protected public register "
                               "requires restrict return short signed"
                               " sizeof static struct switch template this throw true try typedef typeid typename "
                               "typeof union unix unsigned using virtual"
                               " void volatile while xor NULL NAN INFINITY offsetof isfinite signbit alloca ";

void check_function_name(Context *context, const char *what, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    size_t length = strlen(name);
    const char *fault = !strspn(name, letters) || name[strspn(name, formatted(context, "%s_0123456789", letters))]
                            ? "is not a letter followed by letters, digits and underscores"
                        : is_among(name, keywords) || (length > 2 && strcmp(name + length - 2, "_t") == 0)
                            ? "is reserved in C"
                        : dlsym(RTLD_DEFAULT, name) ? "is a name of the C library"
                                                    : NULL;
    if (fault) context_fail(context, WHORL_INVALID, "%s '%.40s' %s", what, name, fault);
}
