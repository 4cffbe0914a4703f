#include "gpu/transfers.h"

#include "gen/c/statements.h"

static const char *const arrays[TRANSFER_SORTS] = {"x", "w", "y"};

static const Op *first_op(const Pass *pass) { return pass->block.ops.items; }
static const Op *end_of_ops(const Pass *pass) { return pass->block.ops.items + pass->block.ops.count; }

static bool *masks_of(Context *context, const Pass *pass) {
    bool *is_mask = NEW(context, bool, pass->block.ops.count);
    for (const Op *op = first_op(pass); op < end_of_ops(pass); op++)
        if (is_access(op) && op->operand[0] != NONE) is_mask[op->operand[0]] = true;
    return is_mask;
}

static TransferSort sort_of(const Pass *pass, const Op *op) {
    return op->opcode == OP_STORE                ? RESULT_STORES
           : op->opcode != OP_LOAD               ? TRANSFER_SORTS
           : holds_data(pass, op->access.stream) ? DATA_LOADS
                                                 : FACTOR_LOADS;
}

int transfer_count(const Pass *pass, TransferSort sort) {
    int count = 0;
    for (const Op *op = first_op(pass); op < end_of_ops(pass); op++) count += sort_of(pass, op) == sort;
    return count;
}

static const DeviceTable *table_in(const Transfers *t, int stream) {
    return table_for(t->tables, &t->pass->kernel->streams[stream]);
}

static int64_t offset_of(const Transfers *t, int stream, int64_t bytes) {
    return holds_data(t->pass, stream) ? bytes / t->tables->real_bytes
                                       : place_in_record(t->tables, table_in(t, stream), bytes);
}

static const char *word_in_table(const Transfers *t, const char *type, int stream, int64_t bytes) {
    return formatted(t->text->context, "*(GLOBAL const %s *)(tables + s%d + %lld)", type, stream,
                     (long long)offset_of(t, stream, bytes));
}

static const char *address_of(const Transfers *t, const Access *access) {
    Context *context = t->text->context;
    const char *index = access->index_stream == NONE ? ""
                        : access->index_offset == NONE
                            ? formatted(context, " + s%d", access->index_stream)
                            : formatted(context, " + (place)(%s >> %d)",
                                        word_in_table(t, "wide", access->index_stream, access->index_offset),
                                        __builtin_ctz((unsigned)t->tables->real_bytes));
    return formatted(context, "%s + (s%d%s + %lld)", t->memory[access->stream], access->stream, index,
                     (long long)offset_of(t, access->stream, access->offset));
}

/* For each record, whether the access happens; NULL if always. */
static const bool *presence_of(const Transfers *t, const Op *op) {
    if (op->operand[0] == NONE) return NULL;
    const Access *mask = &first_op(t->pass)[op->operand[0]].access;
    const Column *column = column_at(table_in(t, mask->stream), mask->offset);
    return column->field->present[column->slot];
}

static bool starts_a_pair(const Transfers *t, const Access *access) {
    if (!t->is_even[access->stream] || access->offset / t->tables->real_bytes % 2) return false;
    if (access->index_stream == NONE || access->index_offset == NONE)
        return access->index_stream == NONE || t->is_even[access->index_stream];
    const DeviceTable *table = table_in(t, access->index_stream);
    const Column *indices = column_at(table, access->index_offset);
    int64_t bits = 0;
    for (int64_t r = 0; r < table->layout.records; r++) bits |= column_integer(indices, r);
    return bits % 2 == 0;
}

static uint64_t key_of(const Transfers *t, const Op *op, int64_t offset) {
    const Access *a = &op->access;
    int64_t fields[] = {a->stream, a->index_stream, a->index_stream == NONE ? 0 : a->index_offset, offset,
                        (intptr_t)presence_of(t, op)};
    return hash_bytes(0, fields, sizeof fields);
}

typedef struct {
    const Op *op;
    int slot;
    bool is_done;
} Movement;

static void print_one(const Transfers *t, TransferSort sort, const Movement *first, const Movement *second,
                      int indent) {
    const Access *access = &first->op->access;
    const char *address = address_of(t, access), *space = t->is_shared[access->stream] ? "SHARED" : "GLOBAL",
               *array = arrays[sort];
    text_print(t->text, "%*s", indent, "");
    if (first->op->operand[0] != NONE) {
        const Access *mask = &first_op(t->pass)[first->op->operand[0]].access;
        if (sort != RESULT_STORES && second) text_print(t->text, "%s[%d] = ", array, second->slot);
        if (sort != RESULT_STORES) text_print(t->text, "%s[%d] = 0; ", array, first->slot);
        text_print(t->text, "if (%s) ", word_in_table(t, "int", mask->stream, mask->offset));
    }
    if (second)
        text_print(t->text, "%s_PAIR(%s, %s, %s[%d], %s[%d]);\n", sort == RESULT_STORES ? "STORE" : "LOAD", space,
                   address, array, first->slot, array, second->slot);
    else if (sort == RESULT_STORES)
        text_print(t->text, "*(%s) = %s[%d];\n", address, array, first->slot);
    else
        text_print(t->text, "%s[%d] = *(%s);\n", array, first->slot, address);
}

static bool follows(const Transfers *t, const Op *first, const Op *second) {
    const Access *a = &first->access, *b = &second->access;
    return a->stream == b->stream && a->index_stream == b->index_stream &&
           (a->index_stream == NONE || a->index_offset == b->index_offset) &&
           b->offset == a->offset + t->tables->real_bytes && presence_of(t, first) == presence_of(t, second);
}

void print_transfers(const Transfers *t, TransferSort sort, int indent) {
    Context *context = t->text->context;
    const bool *is_mask = masks_of(context, t->pass);
    Movement *all = NEW(context, Movement, transfer_count(t->pass, sort)), *end = all;
    Map by_place = {0};
    for (const Op *op = first_op(t->pass); op < end_of_ops(t->pass); op++) {
        if (sort_of(t->pass, op) != sort) continue;
        *end = (Movement){op, (int)(end - all), is_mask[op - first_op(t->pass)]};
        if (!end->is_done) *map_place(context, &by_place, key_of(t, op, op->access.offset)) = end;
        end++;
    }
    for (Movement *first = all; first < end; first++) {
        Movement *second =
            first->is_done
                ? NULL
                : map_find(&by_place, key_of(t, first->op, first->op->access.offset + t->tables->real_bytes));
        if (!second || second->is_done || !follows(t, first->op, second->op) || !starts_a_pair(t, &first->op->access))
            continue;
        print_one(t, sort, first, second, indent);
        first->is_done = second->is_done = true;
    }
    for (const Movement *single = all; single < end; single++)
        if (!single->is_done) print_one(t, sort, single, NULL, indent);
}

static Place in_array(Addressing *self, const Block *block, const Access *access) {
    return (Place){arrays[access->stream == STREAM_IN    ? DATA_LOADS
                          : access->stream == STREAM_OUT ? RESULT_STORES
                                                         : FACTOR_LOADS],
                   "", access->offset / block->real_bytes};
}

void print_arithmetic(const Transfers *t, int indent) {
    static const int streams[TRANSFER_SORTS] = {STREAM_IN, STREAM_TABLE, STREAM_OUT};
    Block block = t->pass->block;
    block.in_place = false;
    block.ops.items = COPY(t->text->context, Op, block.ops.items, block.ops.count);
    int64_t slots[TRANSFER_SORTS] = {0};
    for (Op *op = block.ops.items; op < block.ops.items + block.ops.count; op++) {
        TransferSort sort = sort_of(t->pass, op);
        if (sort == TRANSFER_SORTS) continue;
        op->access = (Access){streams[sort], 1, .index_stream = NONE, .offset = slots[sort]++ * block.real_bytes};
        op->operand[0] = NONE;
    }
    print_statements(t->text, &block, (Style){&plain_dialect}, &(Addressing){in_array}, indent);
}
