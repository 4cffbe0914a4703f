/* The AArch64 instructions that kernels need, as words. All are in Armv8.0, or are hints that it ignores. */
#pragma once

#include "base/text.h"

enum { INSTRUCTION_BYTES = 4, NEON_BYTES = 16 };

typedef enum {
    A64_FADD,
    A64_FSUB,
    A64_FMUL,
    A64_FMLA,
    A64_FMLS,
    A64_FMUL_LANE,
    A64_FMLA_LANE,
    A64_FMLS_LANE,
    A64_FNEG,
    A64_EOR,
    A64_ORR,
    A64_CLEAR,
    A64_UMINP,
    A64_UMINV,
    A64_ZIP1,
    A64_ZIP2,
    A64_UZP1,
    A64_UZP2,
    A64_TRN1,
    A64_TRN2,
    A64_REV64,
    A64_EXT,
    A64_TBL,
    A64_TBX,
    A64_DUP,
    A64_INS,
    A64_UMOV,
    A64_LOAD_LANE,
    A64_STORE_LANE,
    A64_LOAD,
    A64_STORE,
    A64_LOAD_WORD,
    A64_STORE_WORD,
    A64_PREFETCH,
    A64_LOAD_PAIR,
    A64_STORE_PAIR,
    A64_STREAM_PAIR,
    A64_ADD_IMMEDIATE,
    A64_SUB_IMMEDIATE,
    A64_SUBS_IMMEDIATE,
    A64_ADD,
    A64_SUBS,
    A64_MADD,
    A64_MOVZ,
    A64_MOVN,
    A64_MOVK,
    A64_B,
    A64_B_IF,
    A64_CBZ,
    A64_CBNZ,
    A64_BLR,
    A64_RET,
    A64_BTI_C,
    A64_PACIASP,
    A64_AUTIASP,
    A64_COUNT,
} A64Mnemonic;

/* Register 31 is one or the other, as the instruction has it. */
enum { STACK_POINTER = 31, ZERO_REGISTER = 31 };

/* The opposite of a condition differs in its lowest bit. */
enum { A64_NE = 1, A64_LT = 11, A64_GT = 12 };

/* The registers have the manual's names. A transfer moves d, and a pair m too, at n + immediate or n + m. */
typedef struct {
    A64Mnemonic mnemonic;
    int d, n, m;       /* 0 where there is none. A64_B_IF has its condition in d; A64_MADD adds to d */
    int bytes;         /* of a lane, or of a transfer */
    int64_t immediate; /* in bytes, if it is a distance; for A64_INS, the lane that is written */
    int lane, shift;
    bool is_indexed;
} A64;

/* Whether the instruction has room for its immediate. */
bool a64_fits(A64 instruction);

void a64_write(Text *code, A64 instruction);
void a64_rewrite(Text *code, size_t at, A64 instruction);
