#include "emit/arm64/integer.h"

#include <stdlib.h>

void a64_set(Text *code, int reg, int64_t value) {
    enum { HALFWORD = 0xFFFF };
    uint64_t rest = value < 0 ? ~(uint64_t)value : (uint64_t)value; /* the bits that differ from the sign */
    int shift = rest ? __builtin_ctzll(rest) / 16 * 16 : 0;
    a64_write(code, (A64){value < 0 ? A64_MOVN : A64_MOVZ, reg, .immediate = (int64_t)(rest >> shift & HALFWORD),
                          .shift = shift});
    while ((shift += 16) < 64)
        if (rest >> shift & HALFWORD)
            a64_write(code, (A64){A64_MOVK, reg, .immediate = (int64_t)((uint64_t)value >> shift & HALFWORD),
                                  .shift = shift});
}

void a64_point(Text *code, int reg, int base, int64_t offset) {
    int64_t low = llabs(offset) & 0xFFF, high = llabs(offset) - low;
    A64 step = {offset < 0 ? A64_SUB_IMMEDIATE : A64_ADD_IMMEDIATE, reg, base, .immediate = high};
    if (!a64_fits(step)) {
        int addend = reg == base ? TEMPORARY : reg;
        a64_set(code, addend, offset);
        a64_write(code, (A64){A64_ADD, reg, base, addend});
        return;
    }
    if (high) {
        a64_write(code, step);
        step.n = reg;
    }
    step.immediate = low;
    if (low || step.n != reg) a64_write(code, step);
}

void a64_transfer_word(Text *code, A64Mnemonic mnemonic, int reg, int base, int64_t offset) {
    A64 transfer = {mnemonic, reg, base, .bytes = sizeof(int64_t), .immediate = offset};
    if (!a64_fits(transfer)) {
        a64_set(code, TEMPORARY, offset);
        transfer = (A64){mnemonic, reg, base, TEMPORARY, sizeof(int64_t), .is_indexed = true};
    }
    a64_write(code, transfer);
}
