/* The order of building is the schedule: a formula's own recursion keeps few values alive.
 * Everything else hangs on that order. */
#include "kernel/block.h"

typedef struct {
    const Block *from;
    Block to;
    int *new_index, *stack;
    /* For each value: how many of its users are still to be placed, and the sum of their indices. */
    int *users, *some_user;
    int64_t *user_sum;
    int *freeing, freeing_count; /* operations that are the last users of some value, or the first of two that are */
} Scheduler;

/* It can be read at any time, so holding it takes no register. */
static bool is_fixed(const Op *op) {
    return op->opcode == OP_CONSTANT || (op->opcode == OP_LOAD && op->access.stream >= STREAM_TABLE);
}

static void append(Scheduler *s, int index) {
    Op op = s->from->ops.items[index];
    for (int k = 0; k < MAX_OPERANDS; k++) {
        int operand = op.operand[k];
        if (operand == NONE) continue;
        s->user_sum[operand] -= index;
        if (--s->users[operand] == 1 && !is_fixed(&s->from->ops.items[operand]))
            s->freeing[s->freeing_count++] = (int)s->user_sum[operand];
        op.operand[k] = s->new_index[operand];
    }
    const Op *user = &s->from->ops.items[s->some_user[index]];
    bool in_transpose =
        s->users[index] == 2 && op.opcode == OP_SHUFFLE && user->opcode == OP_SHUFFLE && user->operand[1] != NONE;
    if (in_transpose || (s->users[index] == 1 && op.opcode == OP_MUL))
        s->freeing[s->freeing_count++] = s->some_user[index];
    s->new_index[index] = s->to.ops.count;
    s->to.ops.items[s->to.ops.count++] = op;
}

static bool can_go_early(const Scheduler *s, int index) {
    const Op *op = &s->from->ops.items[index];
    bool is_ready = op->on_demand && op->opcode != OP_STORE && s->new_index[index] == NONE;
    for (int k = 0; k < MAX_OPERANDS; k++)
        is_ready &= op->operand[k] == NONE || s->new_index[op->operand[k]] != NONE ||
                    is_fixed(&s->from->ops.items[op->operand[k]]);
    return is_ready;
}

/* Depth first, with a stack of its own, because a chain of operations can be long. An operation that would wait for its
 * first use goes at once if that frees a register: half a transpose holds twice as many as a whole one. */
static void place(Scheduler *s, int root) {
    int top = 0;
    s->stack[top++] = root;
    while (top > 0) {
        int index = s->stack[top - 1], waiting = NONE;
        const int *operands = s->from->ops.items[index].operand;
        for (int k = MAX_OPERANDS - 1; k >= 0; k--)
            if (operands[k] != NONE && s->new_index[operands[k]] == NONE) waiting = operands[k];
        if (waiting != NONE) {
            s->stack[top++] = waiting;
            continue;
        }
        top--;
        if (s->new_index[index] == NONE) append(s, index);
        for (; s->freeing_count > 0; s->freeing_count--)
            if (can_go_early(s, s->freeing[s->freeing_count - 1])) s->stack[top++] = s->freeing[s->freeing_count - 1];
    }
}

static void count_users(Scheduler *s, const bool *live) {
    for (int i = 0; i < s->from->ops.count; i++) {
        for (int k = 0; live[i] && k < MAX_OPERANDS; k++) {
            int operand = s->from->ops.items[i].operand[k];
            if (operand == NONE) continue;
            s->users[operand]++;
            s->some_user[operand] = i;
            s->user_sum[operand] += i;
        }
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
    Scheduler s = {.from = block, .to = *block};
    s.to.ops.items = NEW(context, Op, count);
    s.to.ops.count = 0;
    s.to.ops.capacity = count;

    ArenaMark mark = context->arena;
    s.new_index = NEW(context, int, count);
    s.stack = NEW(context, int, 3 * count + 1);
    s.users = NEW(context, int, count);
    s.some_user = NEW(context, int, count);
    s.user_sum = NEW(context, int64_t, count);
    s.freeing = NEW(context, int, MAX_OPERANDS + 1);
    for (int i = 0; i < count; i++) s.new_index[i] = NONE;
    const bool *live = live_ops(context, block);
    count_users(&s, live);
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
