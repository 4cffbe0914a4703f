#include "emit/arm64/encode.h"

#include <string.h>

typedef enum {
    FORMAT_REGISTERS,
    FORMAT_SIZED,      /* one bit tells lanes of 8 bytes from those of 4 */
    FORMAT_BY_ELEMENT, /* that, and a lane of m */
    FORMAT_EXTRACT,
    FORMAT_FROM_LANE,
    FORMAT_LANE_TO_WORD,
    FORMAT_LANE_TO_LANE,
    FORMAT_LANE_TRANSFER,
    FORMAT_VECTOR_TRANSFER, /* the table has the form with a signed offset in bytes */
    FORMAT_WORD_TRANSFER,
    FORMAT_PAIR,
    FORMAT_IMMEDIATE,
    FORMAT_SHIFTED,
    FORMAT_ACCUMULATE,
    FORMAT_HALFWORD,
    FORMAT_FAR_BRANCH,
    FORMAT_NEAR_BRANCH,
} Format;

static const struct {
    uint32_t bits;
    Format format;
} encodings[A64_COUNT] = {
    [A64_FADD] = {0x4E20D400, FORMAT_SIZED},
    [A64_FSUB] = {0x4EA0D400, FORMAT_SIZED},
    [A64_FMUL] = {0x6E20DC00, FORMAT_SIZED},
    [A64_FMLA] = {0x4E20CC00, FORMAT_SIZED},
    [A64_FMLS] = {0x4EA0CC00, FORMAT_SIZED},
    [A64_FMUL_LANE] = {0x4F809000, FORMAT_BY_ELEMENT},
    [A64_FMLA_LANE] = {0x4F801000, FORMAT_BY_ELEMENT},
    [A64_FMLS_LANE] = {0x4F805000, FORMAT_BY_ELEMENT},
    [A64_FNEG] = {0x6EA0F800, FORMAT_SIZED},
    [A64_EOR] = {0x6E201C00, FORMAT_REGISTERS},
    [A64_ORR] = {0x4EA01C00, FORMAT_REGISTERS},
    [A64_CLEAR] = {0x6F00E400, FORMAT_REGISTERS},
    [A64_UMINP] = {0x6EA0AC00, FORMAT_REGISTERS},
    [A64_UMINV] = {0x6EB1A800, FORMAT_REGISTERS},
    [A64_ZIP1] = {0x4E803800, FORMAT_SIZED},
    [A64_ZIP2] = {0x4E807800, FORMAT_SIZED},
    [A64_UZP1] = {0x4E801800, FORMAT_SIZED},
    [A64_UZP2] = {0x4E805800, FORMAT_SIZED},
    [A64_TRN1] = {0x4E802800, FORMAT_SIZED},
    [A64_TRN2] = {0x4E806800, FORMAT_SIZED},
    [A64_REV64] = {0x4EA00800, FORMAT_REGISTERS},
    [A64_EXT] = {0x6E000000, FORMAT_EXTRACT},
    [A64_TBL] = {0x4E000000, FORMAT_REGISTERS},
    [A64_TBX] = {0x4E001000, FORMAT_REGISTERS},
    [A64_DUP] = {0x4E000400, FORMAT_FROM_LANE},
    [A64_INS] = {0x6E000400, FORMAT_LANE_TO_LANE},
    [A64_UMOV] = {0x0E003C00, FORMAT_LANE_TO_WORD},
    [A64_LOAD_LANE] = {0x0D408000, FORMAT_LANE_TRANSFER},
    [A64_STORE_LANE] = {0x0D008000, FORMAT_LANE_TRANSFER},
    [A64_LOAD] = {0x3C400000, FORMAT_VECTOR_TRANSFER},
    [A64_STORE] = {0x3C000000, FORMAT_VECTOR_TRANSFER},
    [A64_LOAD_WORD] = {0xF8400000, FORMAT_WORD_TRANSFER},
    [A64_STORE_WORD] = {0xF8000000, FORMAT_WORD_TRANSFER},
    [A64_PREFETCH] = {0xF8800002, FORMAT_WORD_TRANSFER}, /* into the second cache */
    [A64_LOAD_PAIR] = {0x2D400000, FORMAT_PAIR},
    [A64_STORE_PAIR] = {0x2D000000, FORMAT_PAIR},
    [A64_STREAM_PAIR] = {0x2C000000, FORMAT_PAIR},
    [A64_ADD_IMMEDIATE] = {0x91000000, FORMAT_IMMEDIATE},
    [A64_SUB_IMMEDIATE] = {0xD1000000, FORMAT_IMMEDIATE},
    [A64_SUBS_IMMEDIATE] = {0xF1000000, FORMAT_IMMEDIATE},
    [A64_ADD] = {0x8B000000, FORMAT_SHIFTED},
    [A64_SUBS] = {0xEB000000, FORMAT_SHIFTED},
    [A64_MADD] = {0x9B000000, FORMAT_ACCUMULATE},
    [A64_MOVZ] = {0xD2800000, FORMAT_HALFWORD},
    [A64_MOVN] = {0x92800000, FORMAT_HALFWORD},
    [A64_MOVK] = {0xF2800000, FORMAT_HALFWORD},
    [A64_B] = {0x14000000, FORMAT_FAR_BRANCH},
    [A64_B_IF] = {0x54000000, FORMAT_NEAR_BRANCH},
    [A64_CBZ] = {0xB4000000, FORMAT_NEAR_BRANCH},
    [A64_CBNZ] = {0xB5000000, FORMAT_NEAR_BRANCH},
    [A64_BLR] = {0xD63F0000, FORMAT_REGISTERS},
    [A64_RET] = {0xD65F03C0, FORMAT_REGISTERS},
    [A64_BTI_C] = {0xD503245F, FORMAT_REGISTERS},
    [A64_PACIASP] = {0xD503233F, FORMAT_REGISTERS},
    [A64_AUTIASP] = {0xD50323BF, FORMAT_REGISTERS},
};

/* Units are powers of two. */
static bool is_unsigned(int64_t value, int unit, int bits) {
    return (value & (unit - 1)) == 0 && value >= 0 && value < (int64_t)unit << bits;
}

static bool is_signed(int64_t value, int unit, int bits) {
    return is_unsigned(value + ((int64_t)unit << (bits - 1)), unit, bits);
}

static uint32_t field(int64_t value, int bits, int position) {
    return ((uint32_t)value & ((1U << bits) - 1)) << position;
}

bool a64_fits(A64 in) {
    switch (encodings[in.mnemonic].format) {
    case FORMAT_VECTOR_TRANSFER:
    case FORMAT_WORD_TRANSFER: return is_unsigned(in.immediate, in.bytes, 12) || is_signed(in.immediate, 1, 9);
    case FORMAT_LANE_TRANSFER: return in.immediate == 0;
    case FORMAT_PAIR: return is_signed(in.immediate, in.bytes, 7);
    case FORMAT_IMMEDIATE: return is_unsigned(in.immediate, 1, 12) || is_unsigned(in.immediate, 1 << 12, 12);
    case FORMAT_FAR_BRANCH: return is_signed(in.immediate, INSTRUCTION_BYTES, 26);
    case FORMAT_NEAR_BRANCH: return is_signed(in.immediate, INSTRUCTION_BYTES, 19);
    default: return true;
    }
}

static int log_bytes(A64 in) { return __builtin_ctz((unsigned)in.bytes); }

static uint32_t address_fields(A64 in) {
    enum { INDEXED = 0x206800, SCALED = 1 << 24 };
    if (in.is_indexed) return INDEXED | field(in.m, 5, 16);
    if (is_unsigned(in.immediate, in.bytes, 12)) return SCALED | field(in.immediate >> log_bytes(in), 12, 10);
    return field(in.immediate, 9, 12);
}

/* The lowest bit that is set tells the size. */
static uint32_t lane_field(int64_t lane, int bytes) { return field((2 * lane + 1) * bytes, 5, 16); }

/* All but d and n. */
static uint32_t other_fields(A64 in) {
    uint32_t m = field(in.m, 5, 16);
    int at = in.lane * in.bytes, wide = in.bytes == 8;
    switch (encodings[in.mnemonic].format) {
    case FORMAT_REGISTERS: return m;
    case FORMAT_SIZED: return m | field(wide, 1, 22);
    case FORMAT_BY_ELEMENT: return m | field(wide, 1, 22) | field(at >> 3, 1, 11) | field(at >> 2, 1, 21);
    case FORMAT_EXTRACT: return m | field(in.immediate, 4, 11);
    case FORMAT_FROM_LANE: return lane_field(in.lane, in.bytes);
    case FORMAT_LANE_TO_WORD: return lane_field(in.lane, in.bytes) | field(wide, 1, 30);
    case FORMAT_LANE_TO_LANE: return lane_field(in.immediate, in.bytes) | field(at, 4, 11);
    case FORMAT_LANE_TRANSFER: return field(at >> 3, 1, 30) | field(at >> 2, 1, 12) | field(wide, 1, 10);
    case FORMAT_VECTOR_TRANSFER: return address_fields(in) | field(log_bytes(in), 2, 30) | field(in.bytes >> 4, 1, 23);
    case FORMAT_WORD_TRANSFER: return address_fields(in);
    case FORMAT_PAIR:
        return field(log_bytes(in) - 2, 2, 30) | field(in.immediate / in.bytes, 7, 15) | field(in.m, 5, 10);
    case FORMAT_IMMEDIATE:
        return in.immediate >> 12 ? field(in.immediate >> 12, 12, 10) | 1U << 22 : field(in.immediate, 12, 10);
    case FORMAT_SHIFTED: return m | field(in.shift, 6, 10);
    case FORMAT_ACCUMULATE: return m | field(in.d, 5, 10);
    case FORMAT_HALFWORD: return field(in.shift / 16, 2, 21) | field(in.immediate, 16, 5);
    case FORMAT_FAR_BRANCH: return field(in.immediate / INSTRUCTION_BYTES, 26, 0);
    case FORMAT_NEAR_BRANCH: return field(in.immediate / INSTRUCTION_BYTES, 19, 5);
    }
    return 0;
}

void a64_rewrite(Text *code, size_t at, A64 in) {
    if (!a64_fits(in) && in.mnemonic == A64_B)
        context_fail(code->context, WHORL_TOO_LARGE, "a loop has more than 128 MiB of machine code");
    if (!a64_fits(in)) context_fail(code->context, WHORL_INTERNAL, "internal error: an immediate is out of range");
    uint32_t word = encodings[in.mnemonic].bits | field(in.d, 5, 0) | field(in.n, 5, 5) | other_fields(in);
    const uint8_t bytes[] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16), (uint8_t)(word >> 24)};
    memcpy(code->bytes + at, bytes, sizeof bytes);
}

void a64_write(Text *code, A64 instruction) {
    text_append(code, &(uint32_t){0}, INSTRUCTION_BYTES);
    a64_rewrite(code, code->length - INSTRUCTION_BYTES, instruction);
}
