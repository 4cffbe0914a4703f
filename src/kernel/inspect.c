/* The printer and the verifier of blocks. */
#include "kernel/block.h"

static const struct {
    const char *name;
    unsigned required, allowed; /* bit k stands for operand k */
} signatures[OP_COUNT] = {
    [OP_CONSTANT] = {"constant", 0, 0}, [OP_LOAD] = {"load", 0, 1},         [OP_STORE] = {"store", 2, 3},
    [OP_SHUFFLE] = {"shuffle", 1, 3},   [OP_ADD] = {"add", 3, 3},           [OP_SUB] = {"sub", 3, 3},
    [OP_MUL] = {"mul", 3, 3},           [OP_FMA] = {"fma", 7, 7},           [OP_FNMA] = {"fnma", 7, 7},
    [OP_FMS] = {"fms", 7, 7},           [OP_FMADDSUB] = {"fmaddsub", 7, 7}, [OP_FMSUBADD] = {"fmsubadd", 7, 7},
};

static const char *fault_of(const Block *block, int index, bool after_store) {
    const Op *op = &block->ops.items[index];
    for (int k = 0; k < MAX_OPERANDS; k++) {
        int operand = op->operand[k];
        if (operand == NONE ? signatures[op->opcode].required >> k & 1 : !(signatures[op->opcode].allowed >> k & 1))
            return "has the wrong operands";
        if (operand != NONE && (operand < 0 || operand >= index || block->ops.items[operand].opcode == OP_STORE))
            return "uses a value that is not defined";
    }
    for (int i = 0; op->opcode == OP_SHUFFLE && i < block->lanes; i++)
        if (op->pattern[i] < NONE || op->pattern[i] >= block->lanes * (op->operand[1] == NONE ? 1 : 2))
            return "picks a lane that does not exist";
    if (!is_access(op)) return NULL;
    const Access *access = &op->access;
    if (!access->lanes || access->lanes > all_lanes(block) || access->stream >= MAX_STREAMS) return "is out of range";
    if ((op->opcode == OP_STORE) != (access->stream == STREAM_OUT)) return "uses the wrong stream";
    return block->in_place && after_store && access->stream == STREAM_IN ? "loads what may be overwritten" : NULL;
}

void block_verify(Context *context, const Block *block) {
    bool after_store = false;
    for (int i = 0; i < block->ops.count; i++) {
        const char *fault = fault_of(block, i, after_store);
        if (fault) context_fail(context, WHORL_INTERNAL, "internal error: operation %d of a kernel %s", i, fault);
        after_store |= block->ops.items[i].opcode == OP_STORE;
    }
}

static void print_access(Text *text, const Block *block, const Op *op) {
    const Access *access = &op->access;
    if (access->stream >= STREAM_TABLE)
        text_print(text, " table%d", access->stream - STREAM_TABLE);
    else
        text_print(text, " %s", access->stream == STREAM_IN ? "in" : "out");
    text_print(text, "[%lld", (long long)access->offset);
    if (access->index_stream != NONE && access->index_offset == NONE)
        text_print(text, " + index%d", access->index_stream - STREAM_TABLE);
    else if (access->index_stream != NONE)
        text_print(text, " + table%d[%lld]", access->index_stream - STREAM_TABLE, (long long)access->index_offset);
    text_print(text, "]");
    if (access->broadcast)
        text_print(text, " broadcast");
    else if (access->lanes != all_lanes(block))
        text_print(text, " lanes 0x%X", access->lanes);
    if (op->operand[0] != NONE) text_print(text, " where v%d", op->operand[0]);
}

void block_print(Text *text, const Block *block, int indent) {
    for (int i = 0; i < block->ops.count; i++) {
        const Op *op = &block->ops.items[i];
        text_print(text, "%*s", indent, "");
        if (op->opcode != OP_STORE) text_print(text, "v%d = ", i);
        text_print(text, "%s", signatures[op->opcode].name);
        for (int k = is_access(op); k < MAX_OPERANDS; k++)
            if (op->operand[k] != NONE) text_print(text, " v%d", op->operand[k]);
        if (is_access(op)) print_access(text, block, op);
        for (int lane = 0; lane < block->lanes; lane++) {
            if (op->opcode == OP_CONSTANT) text_print(text, " %.4g", op->constant[lane]);
            if (op->opcode == OP_SHUFFLE && op->pattern[lane] == NONE)
                text_print(text, " _");
            else if (op->opcode == OP_SHUFFLE)
                text_print(text, " %d", op->pattern[lane]);
        }
        text_print(text, "\n");
    }
}
