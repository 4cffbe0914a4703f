/* Loads and stores at any distance. Offsets are short, so the general registers that a kernel's streams leave free hold
 * anchors: addresses within the streams, each of which serves the accesses near it. */
#pragma once

#include "emit/arm64/integer.h"
#include "emit/native/function.h"

/* Two more streams, which only the emitter knows. */
enum { STREAM_POOL = MAX_STREAMS, STREAM_FRAME, ALL_STREAMS };

typedef struct {
    int reg;
    Access place; /* its stream is NONE while it holds nothing */
    int last_used;
} Anchor;

typedef struct {
    Text *code;
    Pointer streams[ALL_STREAMS];
    Anchor anchors[MAX_STREAMS + 1];
    int anchor_count, clock;
} Addresser;

Addresser addresser_create(Text *code, const Pointer *streams, int stream_count);

/* Forgets the anchors, as the top of a loop must. */
void addresser_reset(Addresser *a);

/* Writes a transfer of one register or a prefetch, with the access's address. */
void addresser_transfer(Addresser *a, A64 transfer, const Access *access);

/* Gives a transfer of two registers the address of the lower one, unless that costs more than it saves. */
bool addresser_reach_pair(Addresser *a, A64 *pair, const Access *access);

/* Returns a register, and sets *offset to the short way from there to the access. */
int addresser_approach(Addresser *a, const Access *access, int64_t *offset);
