#include "gen/preamble.h"

#include "formula/syntax.h"
#include "gen/embedded.h"
#include "gen/scalar.h"

#include <ctype.h>
#include <string.h>

static void print_as_comment(Text *text, const char *lines) {
    enum { WIDTH = 112 };
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        if (length > WIDTH)
            for (length = WIDTH; lines[length] && !strchr(" ,\n", lines[length - 1]);) length++;
        text_print(text, "//%s%.*s\n", length ? " " : "", (int)length - (length && strchr(" \n", lines[length - 1])),
                   lines);
        lines += length + (lines[length] == '\n');
    }
}

/* Nothing in it is the user's own text: the formula is printed from its terms. */
Text opening_comment(Context *context, const Term *formula, const char *lines) {
    enum { LONGEST_FORMULA = 4000, OUTLINE_DEPTH = 2 };
    Text comment = text_create(context), text = text_create(context);
    formula_print(&text, formula);
    if (text.length > LONGEST_FORMULA) {
        text = text_create(context);
        formula_print_outline(&text, formula, OUTLINE_DEPTH);
    }
    if (text.length > LONGEST_FORMULA) memcpy(text.bytes + LONGEST_FORMULA - sizeof "...", "...", sizeof "...");
    print_as_comment(&comment,
                     formatted(context, "%s\n\n%s" GENERATED_BY " %s. This code is yours, under no licence terms.\n",
                               text.bytes, lines, whorl_version()));
    return comment;
}

const char *macro_prefix(Context *context, const char *name) {
    char *copy = COPY(context, char, name, (int64_t)strlen(name) + 1);
    for (char *c = copy; *c; c++) *c = (char)toupper(*c);
    return copy;
}

Text header_with(Context *context, const Text *comment, const char *name, const char *declarations) {
    Text header = text_create(context);
    TEMPLATE(&header, "header.in", comment->bytes, name, declarations);
    return header;
}

const char *scaling_line(Context *context, const Request *request) {
    if (!is_fixed_point(request->target.real_bytes)) return "";
    return formatted(context, "The output is the formula's divided by %lld. No input overflows.\n",
                     (long long)request->divisor);
}

static void count_operations(Context *context, const Node *node, Style style, double times, double *counts) {
    for (; node; node = node->next) {
        if (node->kind == NODE_LOOP) {
            count_operations(context, node->loop.body, style, times * (double)node->loop.trips, counts);
            continue;
        }
        Block block = block_in_style(context, &node->kernel->block, style);
        for (const Op *op = block.ops.items; op < block.ops.items + block.ops.count; op++) {
            bool is_fused = op->opcode >= OP_FMA, parts = is_fused && (style.avoids_fma || !style.dialect->has_fma);
            counts[OP_ADD] += op->opcode == OP_ADD || op->opcode == OP_SUB || parts ? times : 0;
            counts[OP_MUL] += (op->opcode == OP_MUL && !is_negation(&block, op)) || parts ? times : 0;
            counts[OP_FMA] += is_fused && !parts ? times : 0;
        }
    }
}

const char *operations_line(Context *context, const Node *first, Style style) {
    double counts[OP_COUNT] = {0};
    count_operations(context, first, style, 1, counts);
    return formatted(context, "%s operations: %.0f additions, %.0f multiplications, %.0f multiply-adds.\n",
                     style.dialect->vector_bytes ? "Vector" : "Real", counts[OP_ADD], counts[OP_MUL], counts[OP_FMA]);
}
