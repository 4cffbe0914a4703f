/* NEON has no masks, so a masked or ragged access moves each lane alone. One whose mask is clear is not touched: it may
 * lie in no array. */
#pragma once

#include "emit/arm64/address.h"

typedef struct {
    bool loads;
    int real_bytes;
    const Access *access;
    /* Vector registers; the last two may be NONE. Unless the first word of all_set is 0, one plain transfer will do. */
    int data, mask, all_set;
} LaneTransfer;

void neon_transfer_lanes(Addresser *a, LaneTransfer transfer);
