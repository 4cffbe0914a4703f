#include "emit/x86/block.h"

#include "base/integers.h"
#include "kernel/registers.h"

/* k1 holds a mask from a table; the others remember fixed masks. */
enum { TABLE_MASK = 1, FIRST_FIXED_MASK = 2, FIXED_MASKS = 6 };

typedef struct {
    Emitter *emitter;
    Text *code;
    const Block *block;
    const Pointer *streams;
    const Instruction *instructions;
    bool evex;
    Registers registers;
    unsigned fixed_mask_words[FIXED_MASKS];
    int masks_made, table_mask; /* the latter is the value in k1 */
} Writer;

Operand x86_address(Text *code, Gpr base, int64_t offset) {
    if (offset >= INT32_MIN && offset <= INT32_MAX) return at_address(base, (int32_t)offset);
    encode_constant(code, RAX, offset);
    return (Operand){.in_memory = true, .base = base, .index = RAX};
}

static Operand address_of(Writer *w, const Access *access) {
    Pointer pointer = w->streams[access->stream];
    Operand address = x86_address(w->code, (Gpr)pointer.reg, pointer.offset + access->offset);
    address.broadcast = access->broadcast;
    if (access->index_stream == NONE) return address;
    /* An index table moves with a loop, so it has a register of its own and a short offset. */
    Gpr reg = (Gpr)w->streams[access->index_stream].reg;
    Operand index =
        access->index_offset == NONE ? in_register((int)reg) : at_address(reg, (int32_t)access->index_offset);
    encode_integer(w->code, address.index == RAX ? INTEGER_ADD : INTEGER_MOV, RAX, index);
    address.index = RAX;
    return address;
}

static Holding *holding(Writer *w, int value) { return &w->registers.values[value]; }
static bool is_in_register(Writer *w, int value) { return holding(w, value)->reg != NONE; }
static bool is_last_use(Writer *w, int value) { return holding(w, value)->next_use == NONE; }

static Operand pooled_constant(Writer *w, int value) {
    return x86_address(w->code, TABLES_BASE, -(w->instructions[value].immediate + INT64_C(1)) * MAX_VECTOR_BYTES);
}

static Operand operand_of(Writer *w, int value) {
    const Instruction *definition = &w->instructions[value];
    if (is_in_register(w, value)) return in_register(holding(w, value)->reg);
    if (definition->shape == SHAPE_RESIDENT) return address_of(w, definition->access);
    if (definition->shape == SHAPE_CONSTANT) return pooled_constant(w, value);
    int64_t below = emitter_need_slots(w->emitter, holding(w, value)->slot + 1, block_vector_bytes(w->block));
    return x86_address(w->code, SCRATCH_BASE, -below);
}

static void write(Writer *w, VectorInstruction instruction) {
    if (!instruction.bytes) instruction.bytes = block_vector_bytes(w->block);
    instruction.real_bytes = w->block->real_bytes;
    encode_vector(w->code, w->evex, instruction);
}

static int take_register(Writer *w) {
    int spilled = NONE, reg = registers_take(&w->registers, &spilled);
    if (spilled != NONE) write(w, (VectorInstruction){VMOVUPS_STORE, reg, .last = operand_of(w, spilled)});
    return reg;
}

static void copy_to(Writer *w, int reg, int value) {
    Operand from = operand_of(w, value);
    Mnemonic mnemonic = from.in_memory ? VMOVUPS_LOAD : VMOVAPS;
    if (from.broadcast)
        mnemonic = w->block->real_bytes == sizeof(float) ? VBROADCASTSS
                   : w->block->lanes == 2                ? VMOVDDUP
                                                         : VBROADCASTSD;
    from.broadcast = false;
    write(w, (VectorInstruction){mnemonic, reg, .last = from});
}

static int register_of(Writer *w, int value) {
    if (!is_in_register(w, value)) {
        int reg = take_register(w);
        copy_to(w, reg, value);
        registers_assign(&w->registers, value, reg);
    }
    return holding(w, value)->reg;
}

static bool is_broadcast(const Writer *w, int value) {
    return w->instructions[value].shape == SHAPE_RESIDENT && w->instructions[value].access->broadcast;
}

/* Loads the sources that the instruction cannot read from memory, and those that are worth a register. */
static void load_early(Writer *w, const Instruction *instruction) {
    enum { SPARE_REGISTERS_KEPT = 2 };
    bool takes_broadcast = w->evex && mnemonic_facts(instruction->mnemonic).follows_precision;
    for (int k = 0; k < MAX_OPERANDS; k++) {
        int value = instruction->source[k];
        bool is_mask = k == 0 && instruction->access && w->evex; /* it goes to a mask register */
        if (value == NONE || is_mask || is_in_register(w, value)) continue;
        bool only_duplicated = instruction->mnemonic >= VMOVDDUP && instruction->mnemonic <= VMOVSHDUP;
        bool pays = !is_last_use(w, value) && !only_duplicated && registers_spare(&w->registers) > SPARE_REGISTERS_KEPT;
        if (pays || (is_broadcast(w, value) && !takes_broadcast)) register_of(w, value);
    }
}

static bool can_overwrite(Writer *w, int value) {
    return value != NONE && is_in_register(w, value) && is_last_use(w, value);
}

/* For an instruction that reads all its sources before it writes. */
static int result_register(Writer *w, const Instruction *instruction) {
    for (int k = 0; k < MAX_OPERANDS; k++)
        if (can_overwrite(w, instruction->source[k])) return holding(w, instruction->source[k])->reg;
    return take_register(w);
}

static int fixed_mask(Writer *w, unsigned words) {
    for (int m = 0; m < FIXED_MASKS; m++)
        if (w->fixed_mask_words[m] == words) return FIRST_FIXED_MASK + m;
    int m = w->masks_made++ % FIXED_MASKS;
    w->fixed_mask_words[m] = words;
    encode_constant(w->code, RAX, words);
    encode_kmov(w->code, FIRST_FIXED_MASK + m, RAX);
    return FIRST_FIXED_MASK + m;
}

static int write_access(Writer *w, const Instruction *instruction) {
    bool stores = instruction->shape == SHAPE_STORE;
    unsigned words = accessed_words(w->block, instruction->access);
    int bytes = 4 * (32 - __builtin_clz(words)), mask = instruction->source[0];
    bool is_known = w->evex && mask == w->table_mask;
    int mask_register = mask == NONE || is_known ? NONE : register_of(w, mask);
    VectorInstruction move = {instruction->mnemonic, stores ? register_of(w, instruction->source[1]) : take_register(w),
                              .bytes = (int)max64(next_power_of_two(bytes), MIN_VECTOR_BYTES)};
    if (mask != NONE && w->evex) {
        if (!is_known)
            write(w, (VectorInstruction){VPTESTMD, TABLE_MASK, mask_register, .last = in_register(mask_register)});
        w->table_mask = mask;
        move.mask = TABLE_MASK;
    } else if (mask != NONE) {
        move.mnemonic = stores ? VMASKMOVPS_STORE : VMASKMOVPS_LOAD;
        move.second = mask_register;
    } else if (!is_plain_width(words)) {
        move.mask = fixed_mask(w, words);
    } else if (bytes < MIN_VECTOR_BYTES) {
        move.mnemonic =
            bytes == sizeof(float) ? (stores ? VMOVSS_STORE : VMOVSS_LOAD) : (stores ? VMOVSD_STORE : VMOVSD_LOAD);
    }
    if (w->streams[instruction->access->stream].bypasses) move.mnemonic = VMOVNTPS;
    move.last = address_of(w, instruction->access);
    write(w, move);
    return stores ? NONE : move.reg;
}

static int write_plain(Writer *w, const Instruction *instruction) {
    int first = instruction->source[0], last = instruction->source[instruction->shape != SHAPE_UNARY];
    if (instruction->shape == SHAPE_COMMUTATIVE && !is_in_register(w, first) && !is_broadcast(w, last)) {
        first = last;
        last = instruction->source[0];
    }
    int second = instruction->shape == SHAPE_UNARY ? 0 : register_of(w, first), reg = result_register(w, instruction);
    write(w, (VectorInstruction){instruction->mnemonic, reg, second, operand_of(w, last),
                                 .immediate = instruction->immediate});
    return reg;
}

/* Which of the first few sources the result overwrites: one that dies, or else one that has to be loaded anyway. */
static int choose_tied(Writer *w, const Instruction *instruction, int candidates) {
    for (int k = candidates - 1; k >= 0; k--)
        if (can_overwrite(w, instruction->source[k])) return k;
    for (int k = candidates - 1; k >= 0; k--)
        if (!is_in_register(w, instruction->source[k])) return k;
    return candidates - 1;
}

static int write_tied(Writer *w, const Instruction *instruction) {
    const int *source = instruction->source;
    bool fused = instruction->shape == SHAPE_FUSED;
    int tied = choose_tied(w, instruction, fused ? 3 : 2), second = tied == 0, last = tied == 2 ? 1 : 2;
    if (fused && !is_in_register(w, source[second])) {
        int other = second;
        second = last;
        last = other;
    }
    Mnemonic mnemonic = tied == 0 ? VPERMI2PS : VPERMT2PS;
    if (fused) mnemonic = instruction->mnemonic + (tied == 2 ? FORM_231 : last == 2 ? FORM_213 : FORM_132);
    int second_register = register_of(w, source[second]), reg = holding(w, source[tied])->reg;
    if (!can_overwrite(w, source[tied])) {
        reg = take_register(w);
        copy_to(w, reg, source[tied]);
    }
    write(w, (VectorInstruction){mnemonic, reg, second_register, .last = operand_of(w, source[last])});
    return reg;
}

/* Returns the register of the result, or NONE. */
static int write_instruction(Writer *w, const Instruction *instruction) {
    load_early(w, instruction);
    switch (instruction->shape) {
    case SHAPE_CONSTANT:
    case SHAPE_RESIDENT: break;
    case SHAPE_LOAD:
    case SHAPE_STORE: return write_access(w, instruction);
    case SHAPE_UNARY:
    case SHAPE_BINARY:
    case SHAPE_COMMUTATIVE: return write_plain(w, instruction);
    case SHAPE_FUSED:
    case SHAPE_PERMUTE_TWO: return write_tied(w, instruction);
    }
    return NONE;
}

/* Gives the registers that the block never needs to its most used constants. */
static void pin_constants(Writer *w) {
    enum { SPARE_REGISTERS_KEPT = 3 };
    int needed = registers_most_live(&w->registers) + SPARE_REGISTERS_KEPT;
    for (int constant; (constant = registers_pin_constant(&w->registers, needed)) != NONE;) {
        Operand pooled = pooled_constant(w, constant);
        write(w, (VectorInstruction){VMOVUPS_LOAD, holding(w, constant)->reg, .last = pooled});
    }
}

size_t x86_emit_block(Emitter *emitter, const Kernel *kernel, const Pointer *streams, bool in_loop) {
    Context *context = emitter->code.context;
    const Block *block = &kernel->block;
    bool evex = emitter->isa == ISA_AVX512;
    Selector selector = {
        .context = context, .pool = &emitter->pool, .evex = evex, .words = block_vector_bytes(block) / 4};
    select_block(&selector, block);
    int count = selector.instructions.count;
    int(*sources)[MAX_OPERANDS] = arena_allocate(context, count, sizeof *sources);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < MAX_OPERANDS; k++) sources[i][k] = selector.instructions.items[i].source[k];

    Writer w = {emitter,
                &emitter->code,
                block,
                streams,
                selector.instructions.items,
                evex,
                .table_mask = NONE,
                .registers = registers_create(context, (const int(*)[MAX_OPERANDS])sources, count, evex ? 32 : 16)};
    for (int i = 0; i < count; i++) {
        Shape shape = w.instructions[i].shape;
        holding(&w, i)->keeping = shape == SHAPE_CONSTANT   ? KEPT_AS_CONSTANT
                                  : shape == SHAPE_RESIDENT ? KEPT_IN_MEMORY
                                                            : KEPT_IN_REGISTER;
    }
    if (in_loop) pin_constants(&w);
    size_t top = emitter->code.length;
    Prefetches prefetches = prefetches_of(context, streams);
    for (int i = 0; i < count; i++) {
        for (const Access *line; (line = prefetch_due(&prefetches, i, count)) != NULL;)
            encode_prefetch(w.code, address_of(&w, line));
        registers_enter(&w.registers, i);
        int reg = write_instruction(&w, &w.instructions[i]);
        registers_retire(&w.registers);
        if (reg != NONE) registers_assign(&w.registers, i, reg);
    }
    return top;
}
