/* Prints a program and counts its operations. */
#include "base/q15.h"
#include "loops/program.h"

#include <stdlib.h>

enum { INDENT = 2 };

static void print_stream(Text *text, const Stream *stream, int depth) {
    static const char *const names[MEMORY_COUNT] = {"in", "out", "scratch", "tables", "shared", "second", "index"};
    text_print(text, "%s[%lld", names[stream->memory], (long long)stream->offset);
    for (int d = 0; d < depth; d++) {
        Motion motion = stream->motion[d];
        if (motion.step) text_print(text, " + %lld*i%d", (long long)motion.step, d);
        if (motion.back) text_print(text, " %c %lld*last(i%d)", motion.back > 0 ? '-' : '+', llabs(motion.back), d);
    }
    text_print(text, "]");
    if (stream->bypasses && !stream->prefetches.rows) text_print(text, " bypassing");
    if (stream->prefetches.rows)
        text_print(text, " prefetching %lld x %lld lines", (long long)stream->prefetches.rows,
                   (long long)stream->prefetches.per_row);
}

static void print_kernel(Text *text, const Kernel *kernel, int depth, bool with_block) {
    if (kernel->matrices)
        text_print(text, "gemm %lld x %lld x %lld: ", (long long)kernel->matrices->m, (long long)kernel->matrices->k,
                   (long long)kernel->matrices->n);
    else
        text_print(text, "kernel %lld -> %lld, %d operations on %d x %s: ", (long long)kernel->term->columns,
                   (long long)kernel->term->rows, kernel->block.ops.count, kernel->block.lanes,
                   type_name(kernel->block.real_bytes));
    for (int s = 0; s < kernel->stream_count; s++) {
        text_print(text, "%s", s == STREAM_IN ? "" : s == STREAM_OUT ? " -> " : s == STREAM_TABLE ? " with " : ", ");
        print_stream(text, &kernel->streams[s], depth);
    }
    text_print(text, "\n");
    if (with_block) block_print(text, &kernel->block, INDENT * (depth + 1));
}

static void print_nodes(Text *text, const Node *node, int depth, bool with_kernels) {
    static const char *const sharings[] = {
        [LOOP_PRIVATE] = "", [LOOP_IN_TURN] = ", in turn", [LOOP_DEALT] = ", in parallel"};
    for (; node; node = node->next) {
        text_print(text, "%*s", INDENT * depth, "");
        switch (node->kind) {
        case NODE_KERNEL: print_kernel(text, node->kernel, depth, with_kernels); break;
        case NODE_LOOP:
            text_print(text, "for i%d < %lld%s\n", depth, (long long)node->loop.trips, sharings[node->loop.sharing]);
            print_nodes(text, node->loop.body, depth + 1, with_kernels);
            break;
        }
    }
}

void program_print(Text *text, const Program *program, bool with_kernels) {
    print_nodes(text, program->first, 0, with_kernels);
}

static void count_block(Counts *counts, const Block *block, double times) {
    for (int i = 0; i < block->ops.count; i++) {
        Opcode opcode = block->ops.items[i].opcode;
        counts->operations[opcode] += times;
        double *sort = opcode >= OP_FMA   ? &counts->fused_multiply_adds
                       : opcode == OP_MUL ? &counts->multiplications
                                          : &counts->additions;
        if (opcode >= OP_ADD) *sort += times * block->lanes;
    }
}

static void count_nodes(Counts *counts, const Node *node, double times) {
    for (; node; node = node->next) {
        switch (node->kind) {
        case NODE_KERNEL:
            count_block(counts, &node->kernel->block, times);
            counts->fused_multiply_adds += times * blas_products(node->kernel);
            break;
        case NODE_LOOP: count_nodes(counts, node->loop.body, times * (double)node->loop.trips); break;
        }
    }
}

Counts program_counts(const Program *program) {
    Counts counts = {0};
    count_nodes(&counts, program->first, 1);
    counts.flops = counts.additions + counts.multiplications + 2 * counts.fused_multiply_adds;
    return counts;
}
