/* Register allocation for straight-line code, driven by an emitter as it walks its instructions.
 * When no register is free, the value whose next use is furthest gives up its own. */
#pragma once

#include "kernel/block.h"

enum { MAX_REGISTERS = 32 };

/* What it costs to take a value's register away. */
typedef enum {
    KEPT_IN_REGISTER, /* a store to a spill slot */
    KEPT_IN_MEMORY,   /* a later load */
    KEPT_AS_CONSTANT, /* next to nothing: an instruction can read it where it lies */
} Keeping;

typedef struct {
    Keeping keeping;
    int reg, slot; /* NONE if it has none */
    int next_use;  /* an instruction's index, or NONE after the last */
    int uses;
} Holding;

typedef struct {
    Context *context;
    Holding *values;
    const int (*sources)[MAX_OPERANDS];
    int (*use_after)[MAX_OPERANDS];
    int owner[MAX_REGISTERS], register_count;
    int count, now;
    LIST(int) free_slots;
    int slot_count;
} Registers;

/* Instruction i reads sources[i] and defines value i. */
Registers registers_create(Context *context, const int (*sources)[MAX_OPERANDS], int count, int register_count);

/* Once each value's keeping is set: the most that are alive at once, without constants and what is read only once. */
int registers_most_live(const Registers *r);

/* Before the first instruction: takes the highest register out of use, to hold the most used constant for good. Returns
 * that for the caller to load, or NONE if there is no other or only `needed` registers are left. */
int registers_pin_constant(Registers *r, int needed);

/* From here on, next_use looks past the given instruction. */
void registers_enter(Registers *r, int instruction);
/* Frees what the current instruction used for the last time. */
void registers_retire(Registers *r);

bool registers_is_source(const Registers *r, int value);

/* How many can be had without spilling or reloading. */
int registers_spare(const Registers *r);

/* A register that holds no source of the current instruction. If *spilled is not NONE, the caller must first store the
 * register to that value's slot. */
int registers_take(Registers *r, int *spilled);
void registers_assign(Registers *r, int value, int reg);
