/* The order of building is the schedule: a formula's own recursion keeps few values alive.
 * Everything else hangs on that order. */
#include "kernel/block.h"

typedef struct {
    Context *context;
    const Block *from;
    Block to;
    int *new_index;
    int *stack;
} Scheduler;

/* Depth first, with a stack of its own, because a chain of operations can be long. */
static void place(Scheduler *s, int root) {
    int top = 0;
    if (s->new_index[root] == NONE) s->stack[top++] = root;
    while (top > 0) {
        Op op = s->from->ops.items[s->stack[top - 1]];
        int waiting = NONE;
        for (int k = MAX_OPERANDS - 1; k >= 0; k--) {
            if (op.operand[k] == NONE) continue;
            if (s->new_index[op.operand[k]] == NONE) waiting = op.operand[k];
            op.operand[k] = s->new_index[op.operand[k]];
        }
        if (waiting != NONE) {
            s->stack[top++] = waiting;
            continue;
        }
        s->new_index[s->stack[--top]] = s->to.ops.count;
        s->to.ops.items[s->to.ops.count++] = op;
    }
}

static bool *live_ops(Context *context, const Block *block) {
    bool *live = NEW(context, bool, block->ops.count);
    for (int i = block->ops.count - 1; i >= 0; i--) {
        const Op *op = &block->ops.items[i];
        live[i] |= op->opcode == OP_STORE;
        for (int k = 0; live[i] && k < MAX_OPERANDS; k++)
            if (op->operand[k] != NONE) live[op->operand[k]] = true;
    }
    return live;
}

/* Links each store behind the last ordered operation that it needs: first[i + 1] starts the list of operation i. */
static void link_stores(Context *context, const Block *block, int *first, int *next) {
    int count = block->ops.count, *ready = NEW(context, int, count);
    for (int i = 0; i < count; i++) {
        const Op *op = &block->ops.items[i];
        ready[i] = op->on_demand ? NONE : i;
        for (int k = 0; k < MAX_OPERANDS; k++)
            if (op->operand[k] != NONE && ready[op->operand[k]] > ready[i]) ready[i] = ready[op->operand[k]];
    }
    for (int i = 0; i <= count; i++) first[i] = NONE;
    for (int i = count - 1; i >= 0; i--) {
        if (block->ops.items[i].opcode != OP_STORE) continue;
        next[i] = first[ready[i] + 1];
        first[ready[i] + 1] = i;
    }
}

static void place_all_input(Scheduler *s, const bool *live) {
    for (int i = 0; i < s->from->ops.count; i++) {
        const Op *op = &s->from->ops.items[i];
        if (live[i] && op->opcode == OP_LOAD && op->access.stream == STREAM_IN) place(s, i);
    }
}

Block block_schedule(Context *context, const Block *block) {
    int count = block->ops.count;
    Scheduler s = {context, block, *block, NULL, NULL};
    s.to.ops.items = NEW(context, Op, count);
    s.to.ops.count = 0;
    s.to.ops.capacity = count;

    ArenaMark mark = context->arena;
    s.new_index = NEW(context, int, count);
    s.stack = NEW(context, int, count);
    for (int i = 0; i < count; i++) s.new_index[i] = NONE;
    const bool *live = live_ops(context, block);
    int *first_store = NEW(context, int, count + 1), *next_store = NEW(context, int, count);
    link_stores(context, block, first_store, next_store);

    bool input_at_risk = block->in_place;
    for (int i = NONE; i < count; i++) {
        if (i != NONE && live[i] && !block->ops.items[i].on_demand) place(&s, i);
        for (int store = first_store[i + 1]; store != NONE; store = next_store[store]) {
            if (input_at_risk) place_all_input(&s, live);
            input_at_risk = false;
            place(&s, store);
        }
    }
    arena_release(context, mark);
    return s.to;
}
