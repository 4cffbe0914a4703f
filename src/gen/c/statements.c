#include "gen/c/statements.h"

#include "base/integers.h"
#include "gen/scalar.h"
#include "kernel/fixed_point.h"

#include <stdlib.h>

typedef struct {
    Text *text;
    Speech speech;
    Style style;
    const Block *block;
    Addressing *addressing;
    int indent;
} Printer;

const char *const order_names[ORDER_COUNT + 1] = {"depth", "blocked", "breadth"};

int64_t take_multiple(int64_t *offset, int64_t stand_in) {
    int64_t count = (*offset + (*offset < 0 ? -stand_in : stand_in) / 2) / stand_in;
    *offset -= count * stand_in;
    return count;
}

void print_includes(Text *text, const Dialect *dialect) {
    text_print(text, "#include <stddef.h>\n#include <stdint.h>\n%s", dialect->include);
}

typedef struct {
    int stretch, level, index;
} Rank;

static int compare_ranks(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    return a->stretch != b->stretch ? a->stretch - b->stretch
           : a->level != b->level   ? a->level - b->level
                                    : a->index - b->index;
}

/* Loads and constants have the lowest level and stores do not, so what was safe in place still is. */
static Block by_levels(Context *context, const Block *block, int stretch) {
    int count = block->ops.count, *new_index = NEW(context, int, count);
    Rank *ranks = NEW(context, Rank, count);
    for (int i = 0; i < count; i++) {
        const Op *op = &block->ops.items[i];
        ranks[i] = (Rank){i / stretch, op->opcode > OP_LOAD, i};
        for (int k = 0; k < MAX_OPERANDS && op->opcode != OP_LOAD; k++)
            if (op->operand[k] >= i / stretch * stretch)
                ranks[i].level = (int)max64(ranks[i].level, ranks[op->operand[k]].level + 1);
    }
    qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);
    Block ordered = *block;
    ordered.ops.items = NEW(context, Op, count);
    for (int i = 0; i < count; i++) {
        Op *op = &ordered.ops.items[new_index[ranks[i].index] = i];
        *op = block->ops.items[ranks[i].index];
        for (int k = 0; k < MAX_OPERANDS; k++)
            op->operand[k] = op->operand[k] == NONE ? NONE : new_index[op->operand[k]];
    }
    return ordered;
}

Block block_in_style(Context *context, const Block *block, Style style) {
    enum { OPERATIONS_IN_A_STRETCH = 32 };
    Block result = style.dialect->vector_bytes ? *block : block_scalarised(context, block, !style.avoids_fma);
    if (style.order == ORDER_DEPTH) return result;
    return by_levels(context, &result, style.order == ORDER_BLOCKED ? OPERATIONS_IN_A_STRETCH : INT32_MAX);
}

static const char *name_of(const Printer *p, int value) {
    return value == NONE ? NULL : formatted(p->speech.context, p->style.has_array ? "v[%d]" : "v%d", value);
}

static bool are_signs(const Printer *p, int value) {
    return p->speech.dialect->with_signs && holds_signs(p->block, value);
}

static const char *constant_of(Speech s, const double *lanes, bool as_signs) {
    const char *reals[MAX_LANES] = {NULL};
    bool is_uniform = true;
    for (int i = 0; i < s.lanes; i++) {
        reals[i] =
            as_signs ? formatted(s.context, "%d", (int)lanes[i]) : real_literal(s.context, s.real_bytes, lanes[i]);
        is_uniform &= lanes[i] == lanes[0];
    }
    return is_uniform ? s.dialect->splat(s, reals[0]) : s.dialect->assemble(s, reals);
}

static Transfer transfer_of(const Printer *p, const Op *op) {
    Addressing *a = p->addressing;
    Transfer transfer = {a->locate(a, p->block, &op->access), .lanes = op->access.lanes, .bypasses = a->bypasses};
    if (op->operand[0] != NONE) transfer.mask = a->locate(a, p->block, &p->block->ops.items[op->operand[0]].access);
    return transfer;
}

static const char *load_of(const Printer *p, const Op *op) {
    Speech s = p->speech;
    Transfer from = transfer_of(p, op);
    if (op->access.broadcast) return s.dialect->splat(s, element_at(s, from.place, 0));
    const char *whole = s.dialect->load ? s.dialect->load(s, from) : NULL, *reals[MAX_LANES];
    if (whole) return whole;
    for (int i = 0; i < s.lanes; i++) {
        reals[i] = from.lanes >> i & 1 ? element_at(s, from.place, i) : "0";
        if (from.mask.pointer && from.lanes >> i & 1)
            reals[i] = formatted(s.context, "%s ? %s : 0", element_at(s, from.mask, i), reals[i]);
    }
    return s.dialect->assemble(s, reals);
}

static void print_store(const Printer *p, const Op *op) {
    Speech s = p->speech;
    Transfer to = transfer_of(p, op);
    const char *value = name_of(p, op->operand[1]), *whole = s.dialect->store ? s.dialect->store(s, to, value) : NULL;
    if (whole) text_print(p->text, "%*s%s;\n", p->indent, "", whole);
    for (int i = 0; !whole && i < s.lanes; i++) {
        if (!(to.lanes >> i & 1)) continue;
        text_print(p->text, "%*s", p->indent, "");
        if (to.mask.pointer) text_print(p->text, "if (%s) ", element_at(s, to.mask, i));
        const char *real = s.dialect->lane ? s.dialect->lane(s, value, i)
                           : s.lanes > 1   ? formatted(s.context, "%s[%d]", value, i)
                                           : value;
        text_print(p->text, "%s = %s;\n", element_at(s, to.place, i), real);
    }
}

static const char *unfused(Speech s, Opcode opcode, const char *const *x) {
    const char *(*spell)(Speech, Opcode, const char *const *) = s.dialect->arithmetic;
    const char *product = spell(s, OP_MUL, x), *addend = x[2];
    if (opcode > OP_FMS)
        addend = spell(s, OP_MUL, (const char *[]){addend, alternating_signs(s, opcode == OP_FMADDSUB ? -1 : 1)});
    if (opcode == OP_FNMA) return spell(s, OP_SUB, (const char *[]){addend, product});
    return spell(s, opcode == OP_FMS ? OP_SUB : OP_ADD, (const char *[]){product, addend});
}

static const char *value_of_op(const Printer *p, const Op *op) {
    Speech s = p->speech;
    const char *x[MAX_OPERANDS];
    for (int k = 0; k < MAX_OPERANDS; k++) x[k] = name_of(p, op->operand[k]);
    if (op->opcode == OP_CONSTANT) return constant_of(s, op->constant, are_signs(p, (int)(op - p->block->ops.items)));
    if (op->opcode == OP_LOAD) return load_of(p, op);
    if (op->opcode == OP_SHUFFLE) return s.dialect->shuffle(s, x[0], x[1], op->pattern);
    if (is_negation(p->block, op)) return formatted(s.context, "-%s", x[0]);
    if (op->opcode == OP_MUL && are_signs(p, op->operand[1])) return s.dialect->with_signs(s, x[0], x[1]);
    bool fuses = s.dialect->has_fma && !p->style.avoids_fma;
    return op->opcode < OP_FMA || fuses ? s.dialect->arithmetic(s, op->opcode, x) : unfused(s, op->opcode, x);
}

/* A mask is read where it is used, and the -1 of a negation not at all. */
static bool *values_named(Context *context, const Block *block) {
    bool *is_named = NEW(context, bool, block->ops.count);
    for (const Op *op = block->ops.items; op < block->ops.items + block->ops.count; op++)
        for (int k = is_access(op); k < (is_negation(block, op) ? 1 : MAX_OPERANDS); k++)
            if (op->operand[k] != NONE) is_named[op->operand[k]] = true;
    return is_named;
}

void print_statements(Text *text, const Block *unstyled, Style style, Addressing *addressing, int indent) {
    Context *context = text->context;
    Block block = block_in_style(context, unstyled, style);
    Printer p = {text, {context, style.dialect, block.real_bytes, block.lanes}, style, &block, addressing, indent};
    const char *type = style.dialect->type(p.speech);
    const bool *is_named = values_named(context, &block);
    int count = block.ops.count, asked = 0, to_ask = style.dialect->vector_bytes ? addressing->prefetch_count : 0;
    if (style.has_array && count) text_print(text, "%*s%s v[%d];\n", indent, "", type, count);
    for (int i = 0; i < count; i++) {
        for (; asked < to_ask && (int64_t)asked * count <= (int64_t)i * to_ask + count - 1; asked++)
            text_print(text, "%*s__builtin_prefetch(&%s, 0, 2);\n", indent, "",
                       element_at(p.speech, addressing->prefetches[asked], 0));
        const Op *op = &block.ops.items[i];
        if (op->opcode == OP_STORE) print_store(&p, op);
        if (!is_named[i]) continue;
        text_print(text, "%*s%s%s%s = %s;\n", indent, "", style.has_array ? "" : type, style.has_array ? "" : " ",
                   name_of(&p, i), value_of_op(&p, op));
    }
}
