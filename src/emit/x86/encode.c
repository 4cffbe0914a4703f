#include "emit/x86/encode.h"

#include <string.h>

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum { PREFIX_NONE, PREFIX_66, PREFIX_F3, PREFIX_F2 };

enum {
    VEX = 1 << 0,
    EVEX = 1 << 1,
    SECOND = 1 << 2,
    IMMEDIATE = 1 << 3,
    PS_OR_PD = 1 << 4, /* f64 sets the 66 prefix and EVEX.W, or in map 0F38 either W */
    EVEX_W = 1 << 5,
    VEX_W = 1 << 6,
    MEMORY_ONLY = 1 << 7,
    STORES = 1 << 8,
    BOTH = VEX | EVEX,
    ARITHMETIC = BOTH | SECOND | PS_OR_PD,
};

static const struct {
    const char *name;
    uint8_t map, prefix, opcode;
    unsigned flags;
    uint8_t least_bytes, most_bytes;
    uint8_t memory_bytes; /* 0 for the whole vector */
} encodings[MNEMONIC_COUNT] = {
    [VMOVAPS] = {"vmovaps", MAP_0F, PREFIX_NONE, 0x28, BOTH, 16, 64, 0},
    [VMOVUPS_LOAD] = {"vmovups", MAP_0F, PREFIX_NONE, 0x10, BOTH | MEMORY_ONLY, 16, 64, 0},
    [VMOVUPS_STORE] = {"vmovups", MAP_0F, PREFIX_NONE, 0x11, BOTH | MEMORY_ONLY | STORES, 16, 64, 0},
    [VMOVNTPS] = {"vmovntps", MAP_0F, PREFIX_NONE, 0x2B, BOTH | MEMORY_ONLY | STORES, 16, 64, 0},
    [VMOVSS_LOAD] = {"vmovss", MAP_0F, PREFIX_F3, 0x10, BOTH | MEMORY_ONLY, 16, 16, 4},
    [VMOVSS_STORE] = {"vmovss", MAP_0F, PREFIX_F3, 0x11, BOTH | MEMORY_ONLY | STORES, 16, 16, 4},
    [VMOVSD_LOAD] = {"vmovsd", MAP_0F, PREFIX_F2, 0x10, BOTH | EVEX_W | MEMORY_ONLY, 16, 16, 8},
    [VMOVSD_STORE] = {"vmovsd", MAP_0F, PREFIX_F2, 0x11, BOTH | EVEX_W | MEMORY_ONLY | STORES, 16, 16, 8},
    [VMASKMOVPS_LOAD] = {"vmaskmovps", MAP_0F38, PREFIX_66, 0x2C, VEX | SECOND | MEMORY_ONLY, 16, 32, 0},
    [VMASKMOVPS_STORE] = {"vmaskmovps", MAP_0F38, PREFIX_66, 0x2E, VEX | SECOND | MEMORY_ONLY | STORES, 16, 32, 0},
    [VBROADCASTSS] = {"vbroadcastss", MAP_0F38, PREFIX_66, 0x18, BOTH | MEMORY_ONLY, 16, 64, 4},
    [VBROADCASTSD] = {"vbroadcastsd", MAP_0F38, PREFIX_66, 0x19, BOTH | EVEX_W | MEMORY_ONLY, 32, 64, 8},
    [VMOVDDUP] = {"vmovddup", MAP_0F, PREFIX_F2, 0x12, BOTH | EVEX_W, 16, 64, 0},
    [VMOVSLDUP] = {"vmovsldup", MAP_0F, PREFIX_F3, 0x12, BOTH, 16, 64, 0},
    [VMOVSHDUP] = {"vmovshdup", MAP_0F, PREFIX_F3, 0x16, BOTH, 16, 64, 0},
    [VADD] = {"vadd", MAP_0F, PREFIX_NONE, 0x58, ARITHMETIC, 16, 64, 0},
    [VSUB] = {"vsub", MAP_0F, PREFIX_NONE, 0x5C, ARITHMETIC, 16, 64, 0},
    [VMUL] = {"vmul", MAP_0F, PREFIX_NONE, 0x59, ARITHMETIC, 16, 64, 0},
    [VFMADD132] = {"vfmadd132", MAP_0F38, PREFIX_66, 0x98, ARITHMETIC, 16, 64, 0},
    [VFMADD213] = {"vfmadd213", MAP_0F38, PREFIX_66, 0xA8, ARITHMETIC, 16, 64, 0},
    [VFMADD231] = {"vfmadd231", MAP_0F38, PREFIX_66, 0xB8, ARITHMETIC, 16, 64, 0},
    [VFNMADD132] = {"vfnmadd132", MAP_0F38, PREFIX_66, 0x9C, ARITHMETIC, 16, 64, 0},
    [VFNMADD213] = {"vfnmadd213", MAP_0F38, PREFIX_66, 0xAC, ARITHMETIC, 16, 64, 0},
    [VFNMADD231] = {"vfnmadd231", MAP_0F38, PREFIX_66, 0xBC, ARITHMETIC, 16, 64, 0},
    [VFMSUB132] = {"vfmsub132", MAP_0F38, PREFIX_66, 0x9A, ARITHMETIC, 16, 64, 0},
    [VFMSUB213] = {"vfmsub213", MAP_0F38, PREFIX_66, 0xAA, ARITHMETIC, 16, 64, 0},
    [VFMSUB231] = {"vfmsub231", MAP_0F38, PREFIX_66, 0xBA, ARITHMETIC, 16, 64, 0},
    [VFMADDSUB132] = {"vfmaddsub132", MAP_0F38, PREFIX_66, 0x96, ARITHMETIC, 16, 64, 0},
    [VFMADDSUB213] = {"vfmaddsub213", MAP_0F38, PREFIX_66, 0xA6, ARITHMETIC, 16, 64, 0},
    [VFMADDSUB231] = {"vfmaddsub231", MAP_0F38, PREFIX_66, 0xB6, ARITHMETIC, 16, 64, 0},
    [VFMSUBADD132] = {"vfmsubadd132", MAP_0F38, PREFIX_66, 0x97, ARITHMETIC, 16, 64, 0},
    [VFMSUBADD213] = {"vfmsubadd213", MAP_0F38, PREFIX_66, 0xA7, ARITHMETIC, 16, 64, 0},
    [VFMSUBADD231] = {"vfmsubadd231", MAP_0F38, PREFIX_66, 0xB7, ARITHMETIC, 16, 64, 0},
    [VPERMILPS] = {"vpermilps", MAP_0F3A, PREFIX_66, 0x04, BOTH | IMMEDIATE, 16, 64, 0},
    [VSHUFPS] = {"vshufps", MAP_0F, PREFIX_NONE, 0xC6, BOTH | SECOND | IMMEDIATE, 16, 64, 0},
    [VSHUFPD] = {"vshufpd", MAP_0F, PREFIX_66, 0xC6, BOTH | SECOND | IMMEDIATE | EVEX_W, 16, 64, 0},
    [VUNPCKLPS] = {"vunpcklps", MAP_0F, PREFIX_NONE, 0x14, BOTH | SECOND, 16, 64, 0},
    [VUNPCKHPS] = {"vunpckhps", MAP_0F, PREFIX_NONE, 0x15, BOTH | SECOND, 16, 64, 0},
    [VBLENDPS] = {"vblendps", MAP_0F3A, PREFIX_66, 0x0C, VEX | SECOND | IMMEDIATE, 16, 32, 0},
    [VPERM2F128] = {"vperm2f128", MAP_0F3A, PREFIX_66, 0x06, VEX | SECOND | IMMEDIATE, 32, 32, 0},
    [VSHUFF64X2] = {"vshuff64x2", MAP_0F3A, PREFIX_66, 0x23, EVEX | SECOND | IMMEDIATE | EVEX_W, 32, 64, 0},
    [VPERMPD] = {"vpermpd", MAP_0F3A, PREFIX_66, 0x01, BOTH | IMMEDIATE | EVEX_W | VEX_W, 32, 64, 0},
    [VPERMPS] = {"vpermps", MAP_0F38, PREFIX_66, 0x16, BOTH | SECOND, 32, 64, 0},
    [VPERMT2PS] = {"vpermt2ps", MAP_0F38, PREFIX_66, 0x7F, EVEX | SECOND, 16, 64, 0},
    [VPERMI2PS] = {"vpermi2ps", MAP_0F38, PREFIX_66, 0x77, EVEX | SECOND, 16, 64, 0},
    [VPTESTMD] = {"vptestmd", MAP_0F38, PREFIX_66, 0x27, EVEX | SECOND, 16, 64, 0},
};

MnemonicFacts mnemonic_facts(Mnemonic mnemonic) {
    unsigned flags = encodings[mnemonic].flags;
    return (MnemonicFacts){encodings[mnemonic].name,
                           flags & PS_OR_PD,
                           flags & VEX,
                           flags & EVEX,
                           flags & SECOND,
                           flags & IMMEDIATE,
                           flags & MEMORY_ONLY,
                           flags & STORES,
                           encodings[mnemonic].least_bytes,
                           encodings[mnemonic].most_bytes};
}

typedef struct {
    uint8_t bytes[16];
    size_t count;
} Bytes;

static void put(Bytes *b, int byte) { b->bytes[b->count++] = (uint8_t)byte; }

static void put_little_endian(Bytes *b, int64_t value, int count) {
    for (int i = 0; i < count; i++) put(b, (int)((uint64_t)value >> 8 * i & 0xFF));
}

static int bit(int value, int which) { return value >> which & 1; }
static int extension_b(Operand operand) { return bit(operand.in_memory ? (int)operand.base : operand.reg, 3); }
static int extension_x(Operand operand) { return operand.in_memory ? bit((int)operand.index, 3) : bit(operand.reg, 4); }

/* A one-byte displacement counts in units of scale. */
static void put_operands(Bytes *b, int reg, Operand other, int scale) {
    enum { DIRECT = 3, SIB_FOLLOWS = 4 };
    if (!other.in_memory) {
        put(b, DIRECT << 6 | (reg & 7) << 3 | (other.reg & 7));
        return;
    }
    int base = (int)other.base & 7, scaled = other.displacement / scale;
    bool is_short = other.displacement % scale == 0 && scaled >= INT8_MIN && scaled <= INT8_MAX;
    int mode = other.displacement == 0 && base != RBP ? 0 : is_short ? 1 : 2;
    bool has_sib = other.index != NO_INDEX || base == RSP;
    put(b, mode << 6 | (reg & 7) << 3 | (has_sib ? SIB_FOLLOWS : base));
    if (has_sib) put(b, (other.index == NO_INDEX ? RSP : (int)other.index & 7) << 3 | base);
    if (mode) put_little_endian(b, is_short ? scaled : other.displacement, is_short ? 1 : 4);
}

static int memory_bytes(VectorInstruction in) {
    if (in.last.broadcast) return in.real_bytes;
    if (in.mnemonic == VMOVDDUP && in.bytes == 16) return 8;
    return encodings[in.mnemonic].memory_bytes ? encodings[in.mnemonic].memory_bytes : in.bytes;
}

void encode_vector(Text *code, bool evex, VectorInstruction in) {
    unsigned flags = encodings[in.mnemonic].flags;
    int map = encodings[in.mnemonic].map, length = in.bytes / 32;
    bool is_pd = flags & PS_OR_PD && in.real_bytes == sizeof(double);
    int prefix = is_pd ? PREFIX_66 : encodings[in.mnemonic].prefix;
    int wide = evex ? is_pd || flags & EVEX_W : (is_pd && map == MAP_0F38) || flags & VEX_W;
    int rxb = (bit(in.reg, 3) << 2 | extension_x(in.last) << 1 | extension_b(in.last)) ^ 7, second = ~in.second & 15;
    Bytes b = {0};
    if (evex) {
        put(&b, 0x62);
        put(&b, rxb << 5 | !bit(in.reg, 4) << 4 | map);
        put(&b, wide << 7 | second << 3 | 4 | prefix);
        put(&b, (in.mask && !(flags & STORES)) << 7 | length << 5 | in.last.broadcast << 4 | !bit(in.second, 4) << 3 |
                    in.mask);
    } else if (map == MAP_0F && !wide && (rxb & 3) == 3) {
        put(&b, 0xC5);
        put(&b, (rxb & 4) << 5 | second << 3 | length << 2 | prefix);
    } else {
        put(&b, 0xC4);
        put(&b, rxb << 5 | map);
        put(&b, wide << 7 | second << 3 | length << 2 | prefix);
    }
    put(&b, encodings[in.mnemonic].opcode);
    put_operands(&b, in.reg, in.last, evex ? memory_bytes(in) : 1);
    if (flags & IMMEDIATE) put(&b, in.immediate);
    text_append(code, b.bytes, b.count);
}

static void put_rex_w(Bytes *b, int reg, Operand other) {
    put(b, 0x48 | bit(reg, 3) << 2 | extension_x(other) << 1 | extension_b(other));
}

void encode_integer(Text *code, IntegerOperation operation, Gpr reg, Operand other) {
    static const uint8_t opcodes[] = {[INTEGER_MOV] = 0x8B,  [INTEGER_ADD] = 0x03, [INTEGER_CMP] = 0x3B,
                                      [INTEGER_IMUL] = 0xAF, [INTEGER_LEA] = 0x8D, [INTEGER_STORE] = 0x89};
    Bytes b = {0};
    put_rex_w(&b, (int)reg, other);
    if (operation == INTEGER_IMUL) put(&b, 0x0F);
    put(&b, opcodes[operation]);
    put_operands(&b, (int)reg, other, 1);
    text_append(code, b.bytes, b.count);
}

void encode_immediate(Text *code, IntegerOperation operation, Operand other, int32_t immediate) {
    bool is_short = immediate >= INT8_MIN && immediate <= INT8_MAX;
    Bytes b = {0};
    put_rex_w(&b, 0, other);
    put(&b, is_short ? 0x83 : 0x81);
    put_operands(&b, operation == INTEGER_CMP ? 7 : 0, other, 1);
    put_little_endian(&b, immediate, is_short ? 1 : 4);
    text_append(code, b.bytes, b.count);
}

/* An opcode that holds the register's low bits, and an immediate. */
static void encode_compact(Text *code, int opcode, Gpr reg, int64_t immediate, int immediate_bytes) {
    Bytes b = {0};
    if (immediate_bytes == 8 || reg >= R8) put(&b, 0x40 | (immediate_bytes == 8) << 3 | bit((int)reg, 3));
    put(&b, opcode | ((int)reg & 7));
    put_little_endian(&b, immediate, immediate_bytes);
    text_append(code, b.bytes, b.count);
}

void encode_constant(Text *code, Gpr reg, int64_t value) {
    encode_compact(code, 0xB8, reg, value, value >= 0 && value <= UINT32_MAX ? 4 : 8);
}

void encode_push(Text *code, Gpr reg) { encode_compact(code, 0x50, reg, 0, 0); }
void encode_pop(Text *code, Gpr reg) { encode_compact(code, 0x58, reg, 0, 0); }

void encode_kmov(Text *code, int mask, Gpr source) {
    Bytes b = {{0xC4, (uint8_t)(0xE1 ^ bit((int)source, 3) << 5), 0x78, 0x92}, 4};
    put_operands(&b, mask, in_register((int)source), 1);
    text_append(code, b.bytes, b.count);
}

void encode_prefetch(Text *code, Operand address) {
    enum { PREFETCHT1 = 2 };
    Bytes b = {{(uint8_t)(0x40 | extension_x(address) << 1 | extension_b(address)), 0x0F, 0x18}, 3};
    put_operands(&b, PREFETCHT1, address, 1);
    text_append(code, b.bytes, b.count);
}

void encode_test_low_bits(Text *code, int bits) { text_append(code, (const uint8_t[]){0xA8, (uint8_t)bits}, 2); }

void encode_store_fence(Text *code) { text_append(code, "\x0F\xAE\xF8", 3); }

void encode_call(Text *code) { text_append(code, "\xC5\xF8\x77\xFF\xD0", 5); }
void encode_return(Text *code) { text_append(code, "\xC5\xF8\x77\xC3", 4); }

size_t encode_jump(Text *code, Condition condition, size_t target) {
    Bytes b = {0};
    if (condition != ALWAYS_JUMP) put(&b, 0x0F);
    put(&b, condition == ALWAYS_JUMP ? 0xE9 : 0x80 | (int)condition);
    put_little_endian(&b, 0, 4);
    text_append(code, b.bytes, b.count);
    retarget_jump(code, code->length, target);
    return code->length;
}

void retarget_jump(Text *code, size_t jump_end, size_t target) {
    Bytes b = {0};
    put_little_endian(&b, (int64_t)target - (int64_t)jump_end, 4);
    memcpy(code->bytes + jump_end - b.count, b.bytes, b.count);
}
