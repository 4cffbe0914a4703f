/* Whether a program can take the parts of a split array as two pointers. */
#include "gen/c/unit.h"

#include "loops/table.h"

#include <stdlib.h>

static bool index_stays(const Program *program, const Kernel *kernel, const Access *access, int64_t gap_bytes) {
    const Table *table = program->tables.items[table_of(program, &kernel->streams[access->index_stream])];
    TableLayout layout = table_layout(table);
    const Column *column = layout.columns.items;
    while (column->offset != access->index_offset) column++;
    for (int64_t r = 0; r < layout.records; r++)
        if (llabs(column_integer(column, r)) * kernel->block.real_bytes >= gap_bytes / 4) return false;
    return true;
}

static bool kernel_keeps_apart(const Program *program, const Kernel *kernel, int depth, Memory memory,
                               int64_t gap_bytes) {
    for (int s = STREAM_IN; s <= STREAM_OUT; s++)
        for (int d = 0; d < depth && kernel->streams[s].memory == memory; d++)
            if (llabs(kernel->streams[s].motion[d].step) >= gap_bytes / 4) return false;
    for (int s = STREAM_IN; s <= STREAM_OUT && (kernel->term->kind == TERM_IMPORT || kernel->matrices); s++)
        if (kernel->streams[s].memory == memory) return false;
    for (const Op *op = kernel->block.ops.items; op < kernel->block.ops.items + kernel->block.ops.count; op++) {
        const Access *access = &op->access;
        if (!is_access(op) || kernel->streams[access->stream].memory != memory) continue;
        int64_t offset = access->offset;
        if ((uint64_t)take_multiple(&offset, gap_bytes) > 1) return false;
        if (access->index_stream != NONE && access->index_offset != NONE &&
            !index_stays(program, kernel, access, gap_bytes))
            return false;
    }
    return true;
}

static bool nodes_keep_apart(const Program *program, const Node *node, int depth, Memory memory, int64_t gap_bytes) {
    for (; node; node = node->next)
        if (node->kind == NODE_LOOP ? !nodes_keep_apart(program, node->loop.body, depth + 1, memory, gap_bytes)
                                    : !kernel_keeps_apart(program, node->kernel, depth, memory, gap_bytes))
            return false;
    return true;
}

bool keeps_parts_apart(const Program *program, Memory memory, int64_t gap_bytes) {
    return nodes_keep_apart(program, program->first, 0, memory, gap_bytes);
}
