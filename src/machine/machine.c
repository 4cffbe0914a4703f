#include "machine/machine.h"

#include "machine/arm.h"
#include "machine/processors.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

static const InstructionSet instruction_sets[ISA_COUNT] = {
    [ISA_INTERPRETER] = {"interpreter", 64, 32, true},
    [ISA_NEON] = {"neon", 16, 32, false},
    [ISA_AVX2] = {"avx2", 32, 16, false},
    [ISA_AVX512] = {"avx512", 64, 32, true},
};

/* The defaults stand where the processor does not tell. */
static Machine host = {
    .isa = ISA_INTERPRETER,
    .has_quick_masked_stores = true,
    .line_bytes = 64,
    .packet_bytes = 512,
    .name = "unknown",
    .cache = {{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}},
};
static int host_pipes[ISA_COUNT] = {[ISA_INTERPRETER] = 2, [ISA_NEON] = 2, [ISA_AVX2] = 3, [ISA_AVX512] = 2};
static pthread_once_t detection = PTHREAD_ONCE_INIT;

#if defined(__x86_64__)
/* Intel's leaf 4 and AMD's leaf 0x8000001D have one format. */
static void detect_caches(unsigned leaf) {
    enum { NO_MORE = 0, INSTRUCTIONS = 2 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    for (unsigned i = 0; i < 8 && __get_cpuid_count(leaf, i, &a, &b, &c, &d) && (a & 31) != NO_MORE; i++) {
        unsigned level = a >> 5 & 7, ways = (b >> 22) + 1, partitions = (b >> 12 & 1023) + 1, line = (b & 4095) + 1;
        if ((a & 31) == INSTRUCTIONS || level < 1 || level > CACHE_LEVELS) continue;
        host.cache[level - 1] = (Cache){(int64_t)ways * partitions * line * (c + 1), (int)ways};
        host.line_bytes = (int)line;
        if (level == CACHE_LEVELS) host.last_cache_cores = (int)(a >> 14 & 4095) + 1;
    }
}

static void detect_name(void) {
    unsigned words[12] = {0}, *w = words;
    for (unsigned leaf = 0x80000002; leaf <= 0x80000004; leaf++, w += 4)
        if (!__get_cpuid(leaf, w, w + 1, w + 2, w + 3)) return;
    memcpy(host.name, words, sizeof words);
    for (size_t end = strlen(host.name); end > 0 && host.name[end - 1] == ' '; end--) host.name[end - 1] = '\0';
}

static void detect(void) {
    enum { FIRST_FULL_WIDTH_AMD_FAMILY = 0x1A };
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) host.isa = ISA_AVX2;
    if (host.isa == ISA_AVX2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
        host.isa = ISA_AVX512;
    bool is_amd = __builtin_cpu_is("amd");
    detect_caches(is_amd ? 0x8000001D : 4);
    detect_name();
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (!is_amd || !__get_cpuid(1, &a, &b, &c, &d)) return;
    host_pipes[ISA_AVX2] = 4;
    bool is_zen_5 = (a >> 8 & 15) + (a >> 20 & 255) >= FIRST_FULL_WIDTH_AMD_FAMILY;
    host.has_quick_masked_stores = is_zen_5;
    if (is_zen_5) host_pipes[ISA_AVX512] = 4;
}
#elif defined(__aarch64__) && defined(__AARCH64EL__)
static void detect(void) {
    host.isa = ISA_NEON;
    host.vector_pipes = host_pipes[ISA_NEON];
    describe_arm_processor(&host, "/sys/devices/system/cpu/cpu0");
    host_pipes[ISA_NEON] = host.vector_pipes;
}
#else
static void detect(void) {}
#endif

Machine machine_pretending(Isa isa) {
    pthread_once(&detection, detect);
    Machine machine = host;
    machine.isa = isa;
    machine.vector_bytes = instruction_sets[isa].vector_bytes;
    machine.registers = instruction_sets[isa].registers;
    machine.has_lane_masks = instruction_sets[isa].has_lane_masks;
    machine.has_quick_masked_stores = machine.has_lane_masks || (host.has_quick_masked_stores && isa != ISA_NEON);
    machine.vector_pipes = host_pipes[isa];
    return machine;
}

#ifdef WHORL_GENERATED_LIBRARY
/* Its codelets are those that plans for this description need. */
extern const Machine machine_of_catalogue;
Machine machine_capped(Isa cap) { return machine_of_catalogue; }
#else
Machine machine_capped(Isa cap) {
    pthread_once(&detection, detect);
    Isa narrower = cap < host.isa ? cap : host.isa;
    return machine_pretending(isa_includes(host.isa, narrower) ? narrower : ISA_INTERPRETER);
}
#endif

Machine machine_current(Context *context) {
    const char *cap = getenv("WHORL_ISA");
    if (!cap || !*cap) return machine_capped(ISA_AVX512);
    for (Isa isa = 0; isa < ISA_COUNT; isa++)
        if (strcmp(cap, isa_name(isa)) == 0) return machine_capped(isa);
    context_fail(context, WHORL_INVALID, "WHORL_ISA is '%.40s'; it must be avx512, avx2, neon or interpreter", cap);
}

InstructionSet instruction_set(Isa isa) { return instruction_sets[isa]; }

const char *isa_name(Isa isa) { return instruction_sets[isa].name; }

Isa isa_to_run(Isa isa) { return machine_capped(isa).isa == isa ? isa : ISA_INTERPRETER; }

int machine_cores(const Machine *machine) { return machine->cores ? machine->cores : usable_processors(); }
