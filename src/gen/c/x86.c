/* The intrinsics of SSE2, AVX2 and AVX-512. */
#include "gen/c/x86.h"

#include "base/integers.h"

const char *x86_prefix(int bytes) { return bytes == 64 ? "_mm512" : bytes == 32 ? "_mm256" : "_mm"; }

static int bytes_of(Speech s) { return s.lanes * s.real_bytes; }
static const char *suffix(Speech s) { return s.real_bytes == sizeof(float) ? "ps" : "pd"; }

const char *x86_type(Speech s) {
    return formatted(s.context, "__m%d%s", 8 * bytes_of(s), s.real_bytes == sizeof(float) ? "" : "d");
}

static const char *call(Speech s, const char *name, const char *const *arguments, int count) {
    return formatted(s.context, "%s_%s_%s(%s)", x86_prefix(bytes_of(s)), name, suffix(s),
                     comma_separated(s.context, arguments, count));
}

#define CALL(s, name, ...) call(s, name, (const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__})))

static const char *splat(Speech s, const char *real) { return CALL(s, "set1", real); }
static const char *assemble(Speech s, const char *const *reals) { return call(s, "setr", reals, s.lanes); }

static const char *arithmetic(Speech s, Opcode opcode, const char *const *operands) {
    static const char *const names[OP_COUNT] = {
        [OP_ADD] = "add",     [OP_SUB] = "sub",   [OP_MUL] = "mul",           [OP_FMA] = "fmadd",
        [OP_FNMA] = "fnmadd", [OP_FMS] = "fmsub", [OP_FMADDSUB] = "fmaddsub", [OP_FMSUBADD] = "fmsubadd"};
    return call(s, names[opcode], operands, opcode < OP_FMA ? 2 : 3);
}

/* The narrowest vector that has all those lanes. */
static Speech narrowed(Speech s, unsigned lanes) {
    s.lanes = (int)max64(next_power_of_two(32 - __builtin_clz(lanes)), MIN_VECTOR_BYTES / s.real_bytes);
    return s;
}

static bool needs_mask(Transfer t) { return t.mask.pointer || !is_plain_width(t.lanes); }

static const char *mask_of(Speech s, Transfer t) {
    const char *prefix = x86_prefix(bytes_of(s)), *words[MAX_LANES];
    int bits = 8 * bytes_of(s), count = bytes_of(s) / 4;
    bool has_mask_registers = s.dialect->isa == ISA_AVX512;
    if (t.mask.pointer) {
        const char *vector =
            formatted(s.context, "%s_loadu_si%d((const __m%di *)&%s)", prefix, bits, bits, element_at(s, t.mask, 0));
        return has_mask_registers ? formatted(s.context, "%s_cmpneq_epi%d_mask(%s, %s_setzero_si%d())", prefix,
                                              8 * s.real_bytes, vector, prefix, bits)
                                  : vector;
    }
    if (has_mask_registers) return formatted(s.context, "0x%X", t.lanes);
    for (int i = 0; i < count; i++) words[i] = t.lanes >> i * 4 / s.real_bytes & 1 ? "-1" : "0";
    return formatted(s.context, "%s_setr_epi32(%s)", prefix, comma_separated(s.context, words, count));
}

static const char *address_of(Speech s, Transfer t) { return formatted(s.context, "&%s", element_at(s, t.place, 0)); }

static const char *narrow_load(Speech s, Transfer from) {
    const char *address = address_of(s, from);
    if (needs_mask(from))
        return s.dialect->isa == ISA_AVX512 ? CALL(s, "maskz_loadu", mask_of(s, from), address)
                                            : CALL(s, "maskload", address, mask_of(s, from));
    if (is_whole(s, from)) return CALL(s, "loadu", address);
    return from.lanes == 1 ? formatted(s.context, "_mm_load_s%c(%s)", suffix(s)[1], address)
                           : formatted(s.context, "_mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)%s))", address);
}

static const char *load(Speech s, Transfer from) {
    if (needs_mask(from) && s.dialect == &sse2_dialect) return NULL;
    Speech narrow = narrowed(s, from.lanes);
    const char *value = narrow_load(narrow, from);
    return narrow.lanes == s.lanes ? value
                                   : formatted(s.context, "%s_zext%s%d_%s%d(%s)", x86_prefix(bytes_of(s)), suffix(s),
                                               8 * bytes_of(narrow), suffix(s), 8 * bytes_of(s), value);
}

static const char *store(Speech wide, Transfer to, const char *value) {
    if (needs_mask(to) && wide.dialect == &sse2_dialect) return NULL;
    /* GCC makes a masked extraction of a narrowed masked store, and that faults on the lanes that it leaves out. */
    Speech s = needs_mask(to) ? wide : narrowed(wide, to.lanes);
    const char *address = address_of(s, to);
    if (s.lanes < wide.lanes)
        value = formatted(s.context, "%s_cast%s%d_%s%d(%s)", x86_prefix(bytes_of(wide)), suffix(s), 8 * bytes_of(wide),
                          suffix(s), 8 * bytes_of(s), value);
    if (needs_mask(to))
        return CALL(s, s.dialect->isa == ISA_AVX512 ? "mask_storeu" : "maskstore", address, mask_of(s, to), value);
    if (is_whole(s, to)) return CALL(s, to.bypasses ? "stream" : "storeu", address, value);
    return to.lanes == 1
               ? formatted(s.context, "_mm_store_s%c(%s, %s)", suffix(s)[1], address, value)
               : formatted(s.context, "_mm_storel_epi64((__m128i *)%s, _mm_castps_si128(%s))", address, value);
}

#define X86(name, isa, bytes, registers, has_fma, header, features, shuffle)                                           \
    {                                                                                                                  \
        name, isa, bytes, registers, has_fma, true, "#include <" header ">\n", X86_ATTRIBUTES(features), x86_type,     \
            splat, assemble, arithmetic, shuffle, load, store                                                          \
    }

const Dialect sse2_dialect = X86("sse2", ISA_INTERPRETER, 16, 16, false, "emmintrin.h", "sse2", sse2_shuffle);
const Dialect avx2_dialect = X86("avx2", ISA_AVX2, 32, 16, true, "immintrin.h", "avx2,fma", avx_shuffle);
const Dialect avx512_dialect =
    X86("avx512", ISA_AVX512, 64, 32, true, "immintrin.h", "avx512f,avx512vl,fma", avx_shuffle);
