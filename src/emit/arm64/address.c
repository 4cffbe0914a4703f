#include "emit/arm64/address.h"

#include <string.h>

enum { PAGE = 1 << 12 }; /* an addition's immediate is less than this, or a multiple of it */

Addresser addresser_create(Text *code, const Pointer *streams, int stream_count) {
    Addresser a = {code, {[STREAM_POOL] = {.reg = POOL_BASE}, [STREAM_FRAME] = {.reg = FRAME_BASE}}};
    memcpy(a.streams, streams, MAX_STREAMS * sizeof *streams);
    a.anchors[a.anchor_count++].reg = SECOND_TEMPORARY;
    for (int s = stream_count; s < MAX_STREAMS; s++) a.anchors[a.anchor_count++].reg = FIRST_STREAM_REGISTER + s;
    addresser_reset(&a);
    return a;
}

void addresser_reset(Addresser *a) {
    for (int i = 0; i < a->anchor_count; i++) a->anchors[i].place.stream = NONE;
}

/* With its offset from the stream's register. */
static Access place_of(const Addresser *a, const Access *access) {
    Access place = *access;
    place.offset += a->streams[access->stream].offset;
    return place;
}

static bool moves_alike(const Access *a, const Access *b) {
    return a->stream == b->stream && a->index_stream == b->index_stream &&
           (a->index_stream == NONE || a->index_offset == b->index_offset);
}

/* Fills in the transfer's address, if a register is near enough. */
static bool is_in_reach(Addresser *a, A64 *transfer, const Access *place) {
    transfer->n = a->streams[place->stream].reg;
    transfer->immediate = place->offset;
    if (place->index_stream == NONE && a64_fits(*transfer)) return true;
    for (Anchor *anchor = a->anchors; anchor < a->anchors + a->anchor_count; anchor++) {
        transfer->n = anchor->reg;
        transfer->immediate = place->offset - anchor->place.offset;
        if (!moves_alike(&anchor->place, place) || !a64_fits(*transfer)) continue;
        anchor->last_used = ++a->clock;
        return true;
    }
    return false;
}

static int index_register(Addresser *a, const Access *place) {
    Pointer table = a->streams[place->index_stream];
    if (place->index_offset == NONE) return table.reg;
    a64_transfer_word(a->code, A64_LOAD_WORD, TEMPORARY, table.reg, table.offset + place->index_offset);
    return TEMPORARY;
}

/* Moves the anchor that has been idle longest to `rest` bytes before the place, and addresses the transfer by it. */
static void drop_anchor(Addresser *a, A64 *transfer, const Access *place, int64_t rest) {
    Anchor *anchor = a->anchors;
    for (int i = 1; i < a->anchor_count; i++)
        if (a->anchors[i].last_used < anchor->last_used) anchor = &a->anchors[i];
    *anchor = (Anchor){anchor->reg, *place, ++a->clock};
    anchor->place.offset -= rest;
    int base = a->streams[place->stream].reg;
    if (place->index_stream != NONE) {
        int index = index_register(a, place);
        a64_write(a->code, (A64){A64_ADD, anchor->reg, base, index});
        base = anchor->reg;
    }
    a64_point(a->code, anchor->reg, base, anchor->place.offset);
    transfer->n = anchor->reg;
    transfer->immediate = rest;
}

void addresser_transfer(Addresser *a, A64 transfer, const Access *access) {
    Access place = place_of(a, access);
    bool is_far = !is_in_reach(a, &transfer, &place);
    if (is_far && place.index_stream != NONE && place.offset == 0) {
        int base = a->streams[place.stream].reg, index = index_register(a, &place);
        transfer = (A64){transfer.mnemonic, transfer.d, base, index, transfer.bytes, .is_indexed = true};
    } else if (is_far) {
        drop_anchor(a, &transfer, &place, place.offset & (PAGE - 1) * transfer.bytes);
    }
    a64_write(a->code, transfer);
}

bool addresser_reach_pair(Addresser *a, A64 *pair, const Access *access) {
    Access place = place_of(a, access);
    if (is_in_reach(a, pair, &place)) return true;
    /* One addition gets to any offset in the first page, and to the start of any page. */
    int64_t nearest_page = (place.offset + PAGE / 2) & -(int64_t)PAGE;
    pair->immediate = place.offset - nearest_page;
    bool is_near_page = a64_fits(*pair);
    if (!is_near_page && (place.offset <= -PAGE || place.offset >= PAGE)) return false;
    drop_anchor(a, pair, &place, is_near_page ? pair->immediate : 0);
    return true;
}

int addresser_approach(Addresser *a, const Access *access, int64_t *offset) {
    Access place = place_of(a, access);
    A64 addition = {A64_LOAD, .bytes = 1}; /* which has an addition's reach */
    if (!is_in_reach(a, &addition, &place)) drop_anchor(a, &addition, &place, place.offset & (PAGE - 1));
    *offset = addition.immediate;
    return addition.n;
}
