#include "emit/x86/select.h"

int select_instruction(Selector *s, Instruction instruction) {
    PUSH(s->context, s->instructions, instruction);
    return s->instructions.count - 1;
}

int select_constant(Selector *s, const Words *words) {
    int index = pool_index(s->context, s->pool, words);
    void **place = map_place(s->context, &s->constants, (uint64_t)index);
    if (!*place) {
        int value =
            select_instruction(s, (Instruction){SHAPE_CONSTANT, .source = {NONE, NONE, NONE}, .immediate = index});
        *place = COPY(s->context, int, &value, 1);
    }
    return *(const int *)*place;
}

unsigned accessed_words(const Block *block, const Access *access) {
    unsigned words = 0;
    for (int i = 0; i < block_vector_bytes(block) / 4; i++)
        words |= (access->lanes >> i * 4 / block->real_bytes & 1) << i;
    return words;
}

static int select_mask(Selector *s, unsigned words) {
    Words mask = {0};
    for (int i = 0; i < s->words; i++) mask.word[i] = words >> i & 1 ? -1 : 0;
    return select_constant(s, &mask);
}

static bool is_resident(const Block *block, const Op *load) {
    const Access *access = &load->access;
    bool plain = access->lanes == all_lanes(block) && access->index_stream == NONE && load->operand[0] == NONE;
    return plain && can_be_read_again(block, access);
}

static int select_op(Selector *s, const Block *block, const Op *op, const int *selected) {
    static const struct {
        Shape shape;
        Mnemonic mnemonic;
    } forms[OP_COUNT] = {
        [OP_LOAD] = {SHAPE_LOAD, VMOVUPS_LOAD},      [OP_STORE] = {SHAPE_STORE, VMOVUPS_STORE},
        [OP_ADD] = {SHAPE_COMMUTATIVE, VADD},        [OP_SUB] = {SHAPE_BINARY, VSUB},
        [OP_MUL] = {SHAPE_COMMUTATIVE, VMUL},        [OP_FMA] = {SHAPE_FUSED, VFMADD132},
        [OP_FNMA] = {SHAPE_FUSED, VFNMADD132},       [OP_FMS] = {SHAPE_FUSED, VFMSUB132},
        [OP_FMADDSUB] = {SHAPE_FUSED, VFMADDSUB132}, [OP_FMSUBADD] = {SHAPE_FUSED, VFMSUBADD132},
    };
    Instruction instruction = {.shape = forms[op->opcode].shape, .mnemonic = forms[op->opcode].mnemonic};
    for (int k = 0; k < MAX_OPERANDS; k++)
        instruction.source[k] = op->operand[k] == NONE ? NONE : selected[op->operand[k]];
    if (op->opcode == OP_CONSTANT) {
        Words words = constant_words(block, op->constant);
        return select_constant(s, &words);
    }
    if (op->opcode == OP_SHUFFLE) {
        Words pattern = pattern_words(block, op->pattern);
        return select_shuffle(s, instruction.source[0], instruction.source[1], &pattern);
    }
    if (is_access(op)) instruction.access = &op->access;
    if (instruction.access && !s->evex && op->operand[0] == NONE && !is_plain_width(op->access.lanes))
        instruction.source[0] = select_mask(s, accessed_words(block, &op->access));
    if (op->opcode == OP_LOAD && is_resident(block, op)) instruction.shape = SHAPE_RESIDENT;
    return select_instruction(s, instruction);
}

void select_block(Selector *s, const Block *block) {
    int *selected = NEW(s->context, int, block->ops.count);
    for (int i = 0; i < block->ops.count; i++) selected[i] = select_op(s, block, &block->ops.items[i], selected);
}
