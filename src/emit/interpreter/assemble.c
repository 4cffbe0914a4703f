#include "emit/interpreter/bytecode.h"

#include "base/integers.h"
#include "emit/blas.h"

#include <string.h>

typedef struct {
    Context *context;
    LIST(Step) steps;
    LIST(int64_t) trips; /* of the enclosing loops, whose counters are the first registers */
    Text records;        /* aims and words */
    int registers;
} Assembler;

static void assemble_block(Assembler *a, const Block *block) {
    int *last_use = NEW(a->context, int, block->ops.count), *held_in = NEW(a->context, int, block->ops.count);
    for (int i = 0; i < block->ops.count; i++)
        for (int k = 0; k < MAX_OPERANDS; k++)
            if (block->ops.items[i].operand[k] != NONE) last_use[block->ops.items[i].operand[k]] = i;
    LIST(int) spare = {0};
    int fresh = a->trips.count;
    for (int i = 0; i < block->ops.count; i++) {
        Step step = {STEP_OPERATE, .real_bytes = block->real_bytes, .lanes = block->lanes, .op = block->ops.items[i]};
        if (step.op.opcode != OP_STORE) step.target = held_in[i] = spare.count ? spare.items[--spare.count] : fresh++;
        if (step.op.opcode == OP_CONSTANT) {
            memcpy(step.constant, step.op.constant, (size_t)block->lanes * sizeof(double));
            step.op.constant = NULL;
        }
        for (int k = 0; k < MAX_OPERANDS; k++) {
            int operand = step.op.operand[k];
            if (operand == NONE) continue;
            step.op.operand[k] = held_in[operand];
            if (last_use[operand] == i) PUSH(a->context, spare, held_in[operand]);
            if (last_use[operand] == i) last_use[operand] = NONE;
        }
        PUSH(a->context, a->steps, step);
    }
    a->registers = (int)max64(a->registers, fresh);
}

/* loop is a codelet's own, or NULL. */
static Motion own_motion(const Assembler *a, const Kernel *kernel, int stream, const Node *loop) {
    return loop && stream < kernel->stream_count ? kernel->streams[stream].motion[a->trips.count] : (Motion){0};
}

static void assemble_aim(Assembler *a, const Stream *stream, Motion own) {
    Aim aim = {stream->memory, 0, stream->offset, own.back};
    for (int d = 0; d < a->trips.count; d++) aim.advances += stream->motion[d].step || stream->motion[d].back;
    text_append(&a->records, &aim, sizeof aim);
    for (int d = 0; d < a->trips.count; d++)
        if (stream->motion[d].step || stream->motion[d].back)
            text_append(&a->records, &(Advance){d, a->trips.items[d] - 1, stream->motion[d]}, sizeof(Advance));
}

static void append_word(Assembler *a, int64_t word) { text_append(&a->records, &word, sizeof word); }

static void call_blas(const uintptr_t *at, const int64_t *words, int64_t trips) {
    MatrixCall call;
    memcpy(&call, words, sizeof call);
    memcpy((void *)call.matrices, at, sizeof call.matrices);
    multiply_matrices(&call);
}

static void assemble_kernel(Assembler *a, const Kernel *kernel, const Node *loop) {
    Step step = {STEP_KERNEL,
                 .codelet = kernel->matrices ? call_blas : kernel->codelet,
                 .aims = (int64_t)a->records.length,
                 .own_trips = loop ? loop->loop.trips : 1,
                 .stream_count = kernel->stream_count,
                 .overlaps = loop && loop->loop.overlaps};
    for (int s = 0; s < kernel->stream_count; s++) assemble_aim(a, &kernel->streams[s], own_motion(a, kernel, s, loop));
    step.words = (int64_t)a->records.length;
    PUSH(a->context, a->steps, step);
    if (kernel->matrices) {
        text_append(&a->records, &(MatrixCall){.shape = *kernel->matrices, .real_bytes = kernel->block.real_bytes},
                    sizeof(MatrixCall));
        return;
    }
    if (!kernel->codelet) {
        assemble_block(a, &kernel->block);
        return;
    }
    for (int s = 0; s < MAX_STREAMS; s++) append_word(a, own_motion(a, kernel, s, loop).step);
    for (const Op *op = kernel->block.ops.items; op < kernel->block.ops.items + kernel->block.ops.count; op++)
        if (accesses_data(op)) append_word(a, op->access.offset / kernel->block.real_bytes);
}

static void assemble_nodes(Assembler *a, const Node *node);

static void assemble_loop(Assembler *a, const Node *loop) {
    int counter = a->trips.count;
    bool is_assigned = loop->loop.sharing != LOOP_PRIVATE;
    const Node *body = loop->loop.body;
    if (!is_assigned && body && body->kind == NODE_KERNEL && !body->next && body->kernel->codelet) {
        assemble_kernel(a, body->kernel, loop);
        return;
    }
    a->registers = (int)max64(a->registers, counter + 1);
    PUSH(a->context, a->steps, (Step){STEP_BEGIN_LOOP, counter, .is_assigned = is_assigned});
    int first = a->steps.count;
    PUSH(a->context, a->trips, loop->loop.trips);
    assemble_nodes(a, loop->loop.body);
    a->trips.count--;
    if (loop->loop.sharing == LOOP_IN_TURN) return; /* a call does one trip */
    PUSH(a->context, a->steps,
         (Step){STEP_END_LOOP, counter, .trips = loop->loop.trips, .body = first, .is_assigned = is_assigned});
}

static void assemble_nodes(Assembler *a, const Node *node) {
    for (; node; node = node->next) {
        int begin = a->steps.count;
        if (node->phase) PUSH(a->context, a->steps, (Step){.kind = STEP_BEGIN_PHASE, .target = node->phase});
        switch (node->kind) {
        case NODE_KERNEL: assemble_kernel(a, node->kernel, NULL); break;
        case NODE_LOOP: assemble_loop(a, node); break;
        }
        if (node->phase) a->steps.items[begin].body = a->steps.count;
    }
}

Code emit_for_interpreter(Context *context, const Program *program) {
    Assembler a = {.context = context, .records = text_create(context)};
    assemble_nodes(&a, program->first);
    Code code = {interpret, text_create(context), text_create(context), a.registers * (int64_t)sizeof(Register)};
    size_t step_bytes = (size_t)a.steps.count * sizeof(Step);
    for (int i = 0; i < a.steps.count; i++) {
        Step *step = &a.steps.items[i];
        if (step->kind != STEP_KERNEL) continue;
        step->aims -= (int64_t)a.records.length;
        step->words -= (int64_t)a.records.length;
    }
    static const char padding[MAX_VECTOR_BYTES];
    text_append(&code.pool, padding, -(a.records.length + step_bytes + sizeof(Trailer)) % MAX_VECTOR_BYTES);
    text_append(&code.pool, a.records.bytes, a.records.length);
    if (step_bytes) text_append(&code.pool, a.steps.items, step_bytes);
    text_append(&code.pool, &(Trailer){a.steps.count}, sizeof(Trailer));
    return code;
}
