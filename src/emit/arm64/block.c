#include "emit/arm64/block.h"

#include "emit/arm64/lanes.h"
#include "emit/arm64/select.h"
#include "kernel/registers.h"

#include <string.h>

enum {
    SPARE_REGISTERS_KEPT = 3, /* from pinned constants, for what an instruction has to load */
    SOON = 12,                /* instructions: a load this early is worth a register even where they are scarce */
};

typedef struct {
    Emitter *emitter;
    Text *code;
    const Block *block;
    const NeonInstruction *instructions;
    Registers registers;
    Addresser addresser;
    bool is_roomy; /* the block's values all fit the registers */
} Writer;

static Holding *holding(Writer *w, int value) { return &w->registers.values[value]; }
static bool is_in_register(Writer *w, int value) { return holding(w, value)->reg != NONE; }

/* The allocator hands out its lowest numbers first, so those that must be saved come last. */
static int vector(Writer *w, int reg) {
    enum { UNSAVED = MAX_REGISTERS - SAVED_VECTORS };
    int actual = reg < FIRST_SAVED_VECTOR ? reg
                 : reg < UNSAVED          ? reg + SAVED_VECTORS
                                          : reg - UNSAVED + FIRST_SAVED_VECTOR;
    w->emitter->vector_registers_used |= 1U << actual;
    return actual;
}

static Access slot_of(Writer *w, int value) {
    int slot = holding(w, value)->slot;
    emitter_need_slots(w->emitter, slot + 1, NEON_BYTES);
    return (Access){STREAM_FRAME, .index_stream = NONE, .offset = (int64_t)slot * NEON_BYTES};
}

static int take_register(Writer *w) {
    int spilled = NONE, reg = registers_take(&w->registers, &spilled);
    if (spilled == NONE) return reg;
    Access slot = slot_of(w, spilled);
    addresser_transfer(&w->addresser, (A64){A64_STORE, vector(w, reg), .bytes = NEON_BYTES}, &slot);
    return reg;
}

/* From its spill slot if it has one, or else from where it first came. */
static void load_into(Writer *w, int reg, int value) {
    const NeonInstruction *origin = &w->instructions[value];
    bool is_spilled = holding(w, value)->slot != NONE;
    Access from = is_spilled ? slot_of(w, value) : origin->access;
    addresser_transfer(&w->addresser,
                       (A64){A64_LOAD, vector(w, reg), .bytes = is_spilled ? NEON_BYTES : origin->form.bytes}, &from);
}

/* How many instructions from now a neighbour is needed, if it is still to be loaded; otherwise INT32_MAX. In place, all
 * loads come before the first store, so any of them may be done early. */
static int wait_for(Writer *w, int neighbour) {
    if (neighbour == NONE || is_in_register(w, neighbour)) return INT32_MAX;
    const Holding *held = holding(w, neighbour);
    if (w->instructions[neighbour].role == ROLE_LOAD && (neighbour < w->registers.now || held->slot != NONE))
        return INT32_MAX;
    return registers_is_source(&w->registers, neighbour) ? 0
           : held->next_use == NONE                      ? INT32_MAX
                                                         : held->next_use - w->registers.now;
}

/* Loads the value, which has its register, together with a neighbour if that can have one too. */
static bool load_with_neighbour(Writer *w, int value) {
    const int *neighbours = w->instructions[value].neighbour;
    if (holding(w, value)->slot != NONE || registers_spare(&w->registers) == 0) return false;
    int waits[] = {wait_for(w, neighbours[0]), wait_for(w, neighbours[1])}, side = waits[1] <= waits[0];
    bool has_room = w->is_roomy && registers_spare(&w->registers) > SPARE_REGISTERS_KEPT;
    if (waits[side] == INT32_MAX || (waits[side] > SOON && !has_room)) return false;
    int lower = side ? value : neighbours[0], upper = side ? neighbours[1] : value;
    A64 pair = {A64_LOAD_PAIR, .bytes = w->instructions[value].form.bytes};
    if (!addresser_reach_pair(&w->addresser, &pair, &w->instructions[lower].access)) return false;
    registers_assign(&w->registers, neighbours[side], take_register(w));
    pair.d = vector(w, holding(w, lower)->reg);
    pair.m = vector(w, holding(w, upper)->reg);
    a64_write(w->code, pair);
    return true;
}

/* The actual register that holds the value; 0 for NONE. */
static int fetch(Writer *w, int value) {
    if (value == NONE) return 0;
    if (!is_in_register(w, value)) {
        registers_assign(&w->registers, value, take_register(w));
        if (!load_with_neighbour(w, value)) load_into(w, holding(w, value)->reg, value);
    }
    return vector(w, holding(w, value)->reg);
}

/* With its masks fetched, and no register for the data yet. */
static LaneTransfer lane_transfer(Writer *w, const NeonInstruction *in) {
    LaneTransfer transfer = {in->role == ROLE_LOAD, w->block->real_bytes, &in->access, .mask = NONE, .all_set = NONE};
    if (in->source[0] != NONE) transfer.mask = fetch(w, in->source[0]);
    if (in->source[2] != NONE) transfer.all_set = fetch(w, in->source[2]);
    return transfer;
}

/* Returns the register of the result, or NONE if it already has its place. */
static int write_load(Writer *w, int value) {
    const NeonInstruction *in = &w->instructions[value];
    if (in->form.bytes) {
        if (holding(w, value)->slot == NONE) fetch(w, value);
        return NONE;
    }
    LaneTransfer transfer = lane_transfer(w, in);
    int reg = take_register(w);
    transfer.data = vector(w, reg);
    neon_transfer_lanes(&w->addresser, transfer);
    return reg;
}

static void write_store(Writer *w, const NeonInstruction *in) {
    int bytes = in->form.bytes, lower = fetch(w, in->source[1]), upper = fetch(w, in->source[2]);
    if (!bytes) {
        LaneTransfer transfer = lane_transfer(w, in);
        transfer.data = lower;
        neon_transfer_lanes(&w->addresser, transfer);
        return;
    }
    /* Only a pair can be told to bypass the caches. */
    A64 pair = {w->addresser.streams[in->access.stream].bypasses ? A64_STREAM_PAIR : A64_STORE_PAIR, lower, .m = upper,
                .bytes = bytes};
    if (in->source[2] != NONE && addresser_reach_pair(&w->addresser, &pair, &in->access)) {
        a64_write(w->code, pair);
        return;
    }
    Access to = in->access;
    addresser_transfer(&w->addresser, (A64){A64_STORE, lower, .bytes = bytes}, &to);
    to.offset += bytes;
    if (in->source[2] != NONE) addresser_transfer(&w->addresser, (A64){A64_STORE, upper, .bytes = bytes}, &to);
}

static bool is_last_use(Writer *w, int value) { return value != NONE && holding(w, value)->next_use == NONE; }

/* A register with the value, which the result may overwrite. */
static int tied_register(Writer *w, int value) {
    if (is_last_use(w, value)) {
        fetch(w, value);
        return holding(w, value)->reg;
    }
    bool is_wanted_soon = holding(w, value)->next_use - w->registers.now <= SOON;
    if (is_wanted_soon && registers_spare(&w->registers) > 1) fetch(w, value);
    int reg = take_register(w);
    if (is_in_register(w, value))
        a64_write(w->code, (A64){A64_ORR, vector(w, reg), fetch(w, value), fetch(w, value)});
    else
        load_into(w, reg, value);
    return reg;
}

static int write_operation(Writer *w, const NeonInstruction *in) {
    A64 form = in->form;
    form.n = fetch(w, in->source[0]);
    form.m = fetch(w, in->source[1]);
    int reg = in->role == ROLE_TIED           ? tied_register(w, in->source[2])
              : is_last_use(w, in->source[0]) ? holding(w, in->source[0])->reg
              : is_last_use(w, in->source[1]) ? holding(w, in->source[1])->reg
                                              : take_register(w);
    form.d = vector(w, reg);
    a64_write(w->code, form);
    return reg;
}

/* Returns the register of the result, or NONE. */
static int write_instruction(Writer *w, int index) {
    const NeonInstruction *in = &w->instructions[index];
    switch (in->role) {
    case ROLE_NOTHING:
    case ROLE_CONSTANT:
    case ROLE_RESIDENT: break;
    case ROLE_LOAD: return write_load(w, index);
    case ROLE_STORE: write_store(w, in); break;
    case ROLE_PLAIN:
    case ROLE_TIED: return write_operation(w, in);
    }
    return NONE;
}

/* A small block keeps to the registers that need no saving, and a loop's constants get those that it never needs. */
static void divide_registers(Writer *w, bool in_loop) {
    Registers *r = &w->registers;
    int constants = 0;
    for (int i = 0; i < r->count; i++) {
        Role role = w->instructions[i].role;
        constants += role == ROLE_CONSTANT;
        r->values[i].keeping = role == ROLE_CONSTANT   ? KEPT_AS_CONSTANT
                               : role == ROLE_RESIDENT ? KEPT_IN_MEMORY
                                                       : KEPT_IN_REGISTER;
    }
    int needed = registers_most_live(r) + SPARE_REGISTERS_KEPT;
    w->is_roomy = needed <= MAX_REGISTERS;
    if (needed + constants <= MAX_REGISTERS - SAVED_VECTORS) r->register_count -= SAVED_VECTORS;
    for (int constant; in_loop && (constant = registers_pin_constant(r, needed)) != NONE;)
        load_into(w, holding(w, constant)->reg, constant);
    addresser_reset(&w->addresser);
    /* No instruction has an operand in memory, so a constant is as dear to give up as anything else that lies there. */
    for (int i = 0; i < r->count; i++)
        if (r->values[i].keeping == KEPT_AS_CONSTANT) r->values[i].keeping = KEPT_IN_MEMORY;
}

size_t neon_emit_block(Emitter *emitter, const Kernel *kernel, const Pointer *streams, bool in_loop) {
    Context *context = emitter->code.context;
    NeonInstructions selected = neon_select(context, &emitter->pool, &kernel->block);
    int(*sources)[MAX_OPERANDS] = arena_allocate(context, selected.count, sizeof *sources);
    for (int i = 0; i < selected.count; i++) memcpy(sources[i], selected.items[i].source, sizeof *sources);
    Writer w = {emitter,
                &emitter->code,
                &kernel->block,
                selected.items,
                registers_create(context, (const int(*)[MAX_OPERANDS])sources, selected.count, MAX_REGISTERS),
                addresser_create(&emitter->code, streams, kernel->stream_count)};
    divide_registers(&w, in_loop);
    size_t top = emitter->code.length;
    Prefetches prefetches = prefetches_of(context, streams);
    for (int i = 0; i < selected.count; i++) {
        for (const Access *line; (line = prefetch_due(&prefetches, i, selected.count)) != NULL;)
            addresser_transfer(&w.addresser, (A64){A64_PREFETCH, .bytes = sizeof(int64_t)}, line);
        registers_enter(&w.registers, i);
        int reg = write_instruction(&w, i);
        registers_retire(&w.registers);
        if (reg != NONE) registers_assign(&w.registers, i, reg);
    }
    return top;
}
