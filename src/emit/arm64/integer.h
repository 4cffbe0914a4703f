/* The roles of the general registers, and constants and offsets of any size. The code leaves x18, which belongs to the
 * platform, and those above it alone. */
#pragma once

#include "emit/arm64/encode.h"

enum {
    INPUT_BASE, /* the four arguments of an Entry */
    OUTPUT_BASE,
    SCRATCH_BASE,
    TABLES_BASE,
    SHARED_BASE,
    FRAME_BASE, /* the lowest address of each, since only positive offsets reach far */
    POOL_BASE,
    TRIP_COUNTER,
    FIRST_STREAM_REGISTER,
    TEMPORARY = 16,
    SECOND_TEMPORARY,
    FRAME_POINTER = 29,
    LINK_REGISTER,
};

void a64_set(Text *code, int reg, int64_t value);

/* reg ← base + offset. May use TEMPORARY, which must not be both. */
void a64_point(Text *code, int reg, int base, int64_t offset);

/* Of 64 bits. May use TEMPORARY. */
void a64_transfer_word(Text *code, A64Mnemonic mnemonic, int reg, int base, int64_t offset);
