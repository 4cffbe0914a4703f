#include "emit/arm64/lanes.h"

/* A branch whose target is still to come. */
typedef struct {
    A64 branch;
    size_t at;
} Skip;

static Skip skip(Text *code, A64 branch) {
    a64_write(code, branch);
    return (Skip){branch, code->length - INSTRUCTION_BYTES};
}

static Skip skip_by_lane(Text *code, A64Mnemonic branch, int vector, int lane, int bytes) {
    a64_write(code, (A64){A64_UMOV, TEMPORARY, vector, .bytes = bytes, .lane = lane});
    return skip(code, (A64){branch, TEMPORARY});
}

static void land(Text *code, Skip from) {
    from.branch.immediate = (int64_t)(code->length - from.at);
    a64_rewrite(code, from.at, from.branch);
}

/* No anchor may move here, since this may be skipped. */
static void write_near(Text *code, A64 transfer) {
    if (!a64_fits(transfer)) {
        a64_point(code, TEMPORARY, transfer.n, transfer.immediate);
        transfer.n = TEMPORARY;
        transfer.immediate = 0;
    }
    a64_write(code, transfer);
}

/* plain has the address of the first lane. */
static void write_each_lane(Text *code, LaneTransfer t, A64 plain) {
    if (t.loads) a64_write(code, (A64){A64_CLEAR, t.data});
    plain.bytes = t.real_bytes;
    for (int lane = 0; t.access->lanes >> lane; lane++) {
        if (!(t.access->lanes >> lane & 1)) continue;
        Skip clear = t.mask == NONE ? (Skip){0} : skip_by_lane(code, A64_CBZ, t.mask, lane, t.real_bytes);
        A64 one = {t.loads ? A64_LOAD_LANE : A64_STORE_LANE,           t.data,      plain.n, .bytes = t.real_bytes,
                   .immediate = plain.immediate + lane * t.real_bytes, .lane = lane};
        write_near(code, lane == 0 ? plain : one);
        if (t.mask != NONE) land(code, clear);
    }
}

void neon_transfer_lanes(Addresser *a, LaneTransfer t) {
    A64 plain = {t.loads ? A64_LOAD : A64_STORE, t.data, .bytes = __builtin_popcount(t.access->lanes) * t.real_bytes};
    plain.n = addresser_approach(a, t.access, &plain.immediate);
    if (t.all_set == NONE) {
        write_each_lane(a->code, t, plain);
        return;
    }
    Skip whole = skip_by_lane(a->code, A64_CBNZ, t.all_set, 0, sizeof(int32_t));
    write_each_lane(a->code, t, plain);
    Skip done = skip(a->code, (A64){A64_B});
    land(a->code, whole);
    write_near(a->code, plain);
    land(a->code, done);
}
