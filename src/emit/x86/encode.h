/* The x86-64 instructions that kernels need, as bytes. */
#pragma once

#include "base/text.h"

typedef enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_INDEX } Gpr;

/* The three fused forms of an operation are neighbours, in this order. */
enum { FORM_132, FORM_213, FORM_231 };

typedef enum {
    VMOVAPS,
    VMOVUPS_LOAD,
    VMOVUPS_STORE,
    VMOVNTPS,
    VMOVSS_LOAD,
    VMOVSS_STORE,
    VMOVSD_LOAD,
    VMOVSD_STORE,
    VMASKMOVPS_LOAD,
    VMASKMOVPS_STORE,
    VBROADCASTSS,
    VBROADCASTSD,
    VMOVDDUP,
    VMOVSLDUP,
    VMOVSHDUP,
    VADD,
    VSUB,
    VMUL,
    VFMADD132,
    VFMADD213,
    VFMADD231,
    VFNMADD132,
    VFNMADD213,
    VFNMADD231,
    VFMSUB132,
    VFMSUB213,
    VFMSUB231,
    VFMADDSUB132,
    VFMADDSUB213,
    VFMADDSUB231,
    VFMSUBADD132,
    VFMSUBADD213,
    VFMSUBADD231,
    VPERMILPS,
    VSHUFPS,
    VSHUFPD,
    VUNPCKLPS,
    VUNPCKHPS,
    VBLENDPS,
    VPERM2F128,
    VSHUFF64X2,
    VPERMPD,
    VPERMPS,
    VPERMT2PS,
    VPERMI2PS,
    VPTESTMD,
    MNEMONIC_COUNT,
} Mnemonic;

/* A register, or memory at base + index + displacement. */
typedef struct {
    bool in_memory;
    bool broadcast; /* one real for all lanes; EVEX only */
    int reg;
    Gpr base, index;
    int32_t displacement;
} Operand;

static inline Operand in_register(int reg) { return (Operand){.reg = reg}; }
static inline Operand at_address(Gpr base, int32_t displacement) {
    return (Operand){.in_memory = true, .base = base, .index = NO_INDEX, .displacement = displacement};
}

/* In Intel's order: reg, second, last, immediate. A store writes reg to last. */
typedef struct {
    Mnemonic mnemonic;
    int reg, second; /* second is 0 where the instruction has none */
    Operand last;
    int immediate;
    int bytes, real_bytes;
    int mask; /* an AVX-512 mask register, or 0. A masked load zeroes the other lanes */
} VectorInstruction;

void encode_vector(Text *code, bool evex, VectorInstruction instruction);

typedef struct {
    const char *name; /* without ps or pd where that follows the precision */
    bool follows_precision, has_vex, has_evex, has_second, has_immediate;
    bool memory_only, stores;
    int least_bytes, most_bytes;
} MnemonicFacts;

MnemonicFacts mnemonic_facts(Mnemonic mnemonic);

typedef enum { INTEGER_MOV, INTEGER_ADD, INTEGER_CMP, INTEGER_IMUL, INTEGER_LEA, INTEGER_STORE } IntegerOperation;
typedef enum { IF_NOT_EQUAL = 5, IF_LESS = 12, IF_GREATER = 15, ALWAYS_JUMP = 16 } Condition;

/* 64 bits wide: reg ← reg op other, or for a store, other ← reg. */
void encode_integer(Text *code, IntegerOperation operation, Gpr reg, Operand other);
/* Only add and cmp. */
void encode_immediate(Text *code, IntegerOperation operation, Operand other, int32_t immediate);
void encode_constant(Text *code, Gpr reg, int64_t value);
void encode_push(Text *code, Gpr reg);
void encode_pop(Text *code, Gpr reg);
void encode_kmov(Text *code, int mask, Gpr source);
/* Into the second cache. */
void encode_prefetch(Text *code, Operand address);
/* Sets the flags by the low bits of RAX. */
void encode_test_low_bits(Text *code, int bits);
void encode_store_fence(Text *code);
/* Of the address in RAX, after clearing the upper halves of the vectors. */
void encode_call(Text *code);
/* vzeroupper, ret */
void encode_return(Text *code);

/* Returns the end of the jump, for retarget_jump. */
size_t encode_jump(Text *code, Condition condition, size_t target);
void retarget_jump(Text *code, size_t jump_end, size_t target);
