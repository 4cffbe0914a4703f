#include "gpu/passes.h"

#include "gen/scalar.h"

static int buffer_of(const Program *program, const Stream *stream) {
    int low = 0;
    for (int high = program->buffers.count; high - low > 1;)
        *(program->buffers.items[(low + high) / 2].offset <= stream->offset ? &low : &high) = (low + high) / 2;
    return stream->memory == MEMORY_SCRATCH ? low : NONE;
}

static void note_use(Passes *all, Pass *pass, const Op *op) {
    int stream = op->access.stream, index = all->passes.count;
    pass->uses[stream] = true;
    if (op->access.index_stream != NONE) pass->uses[op->access.index_stream] = true;
    pass->data_loads += op->opcode == OP_LOAD && holds_data(pass, stream);
    if (pass->buffer[stream] == NONE) return;
    Life *life = &all->lives[pass->buffer[stream]];
    if (life->first == NONE) life->first = index;
    life->first_reads |= life->first == index && op->opcode == OP_LOAD;
    life->last_writes = (life->last == index && life->last_writes) || op->opcode == OP_STORE;
    life->last = index;
}

static void collect(Context *context, Passes *all, const Node *node, const Node *const *loops, int depth) {
    for (; node; node = node->next) {
        if (node->kind == NODE_LOOP) {
            const Node **inner = NEW(context, const Node *, depth + 1);
            for (int d = 0; d <= depth; d++) inner[d] = d < depth ? loops[d] : node;
            collect(context, all, node->loop.body, inner, depth + 1);
            continue;
        }
        Pass pass = {node->kernel, block_scalarised(context, &node->kernel->block, true), loops, depth};
        for (int s = 0; s < node->kernel->stream_count; s++)
            pass.buffer[s] = buffer_of(all->program, &node->kernel->streams[s]);
        for (const Op *op = pass.block.ops.items; op < pass.block.ops.items + pass.block.ops.count; op++)
            if (is_access(op)) note_use(all, &pass, op);
        if (pass.uses[STREAM_OUT]) PUSH(context, all->passes, pass);
    }
}

Passes distributed_loops(Context *context, const Target *target, const Program *program) {
    Passes all = {program, target, .lives = NEW(context, Life, program->buffers.count)};
    for (int b = 0; b < program->buffers.count; b++) all.lives[b] = (Life){NONE, NONE};
    collect(context, &all, program->first, NULL, 0);
    return all;
}

int64_t trips_between(const Pass *pass, int first, int end) {
    int64_t trips = 1;
    for (int loop = first; loop < end; loop++) trips *= trips_of(pass, loop);
    return trips;
}
