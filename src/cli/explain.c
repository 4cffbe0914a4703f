/* whorl explain */
#include "base/integers.h"
#include "cli/command.h"
#include "cli/disassemble.h"
#include "cli/gen.h"
#include "cli/ranks/ranks.h"
#include "formula/syntax.h"
#include "gen/preamble.h"
#include "run/executable.h"

#include <stdio.h>
#include <string.h>

static void show_rules(Text *text, const Compilation *c, Isa isa) {
    size_t before = text->length;
    search_print_derivation(text, c->search);
    if (c->thread_search) search_print_derivation(text, c->thread_search);
    if (text->length == before) text_print(text, "no rule applied\n");
}

static void show_formula(Text *text, const Compilation *c, Isa isa) {
    formula_print(text, c->formula);
    text_print(text, "\n");
}

static void show_loops(Text *text, const Compilation *c, Isa isa) { program_print(text, &c->program, false); }
static void show_kernels(Text *text, const Compilation *c, Isa isa) { program_print(text, &c->program, true); }

static void show_assembly(Text *text, const Compilation *c, Isa isa) {
    Code code = emit_program(text->context, isa, &c->program);
    if (code.entry)
        text_print(text, "no machine code: the interpreter runs the kernels\n");
    else
        disassemble(text, &code.instructions);
}

static void show_counts(Text *text, const Compilation *c, Isa isa) {
    Counts counts = program_counts(&c->program);
    const double *n = counts.operations;
    Code code = emit_program(text->context, isa, &c->program);
    text_print(text, "vector operations: %.0f add, %.0f multiply, %.0f FMA, %.0f shuffle, %.0f load, %.0f store\n",
               n[OP_ADD] + n[OP_SUB], n[OP_MUL], n[OP_FMA] + n[OP_FNMA] + n[OP_FMS] + n[OP_FMADDSUB] + n[OP_FMSUBADD],
               n[OP_SHUFFLE], n[OP_LOAD], n[OP_STORE]);
    text_print(text, "flops in all lanes: %.0f\n", counts.flops);
    Executable sizes = executable_outline(&c->program, &code);
    text_print(text, "bytes: %zu of %s code, %zu of tables, %zu of workspace\n", sizes.code_bytes, isa_name(isa),
               sizes.data_bytes, sizes.workspace_bytes);
}

static const struct {
    const char *name;
    bool by_default, needs_lowering;
    void (*show)(Text *, const Compilation *, Isa);
} stages[] = {
    {"rules", true, false, show_rules},     {"formula", true, false, show_formula}, {"loops", true, true, show_loops},
    {"kernels", false, true, show_kernels}, {"asm", false, true, show_assembly},    {"counts", true, true, show_counts},
};

void command_explain(Invocation *call) {
    if (is_for_several_ranks(call)) {
        explain_for_ranks(call);
        return;
    }
    const char *wanted = call->options.stage;
    bool shown[LENGTH(stages)], lowers = false;
    int count = 0;
    for (int s = 0; s < LENGTH(stages); s++) {
        shown[s] = wanted ? strcmp(wanted, "all") == 0 || strcmp(wanted, stages[s].name) == 0 : stages[s].by_default;
        count += shown[s];
        lowers |= shown[s] && stages[s].needs_lowering;
    }
    if (count == 0)
        context_fail(call->context, WHORL_INVALID,
                     "--stage must be rules, formula, loops, kernels, asm, counts or all, not '%s'", wanted);
    bool is_q15 = call->options.is_q15;
    Request request = is_q15 ? c_request_of(call, parse_given(call, NULL)) : *request_for(call, call->formula);
    Compilation compiled = (lowers ? pipeline_compile : pipeline_rewrite)(&call->terms, &request);
    Text text = text_create(call->context);
    if (is_q15 && count > 1) text_print(&text, "== scaling\n%s", scaling_line(call->context, &request));
    for (int s = 0; s < LENGTH(stages); s++) {
        if (!shown[s]) continue;
        if (count > 1) text_print(&text, "%s== %s\n", text.length ? "\n" : "", stages[s].name);
        stages[s].show(&text, &compiled, request.target.machine.isa);
    }
    fputs(text.bytes, stdout);
}
