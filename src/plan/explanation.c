#include "plan/explanation.h"

#include "formula/syntax.h"

#include <string.h>

static void show_rules(Text *text, const Compilation *c, const Explanation *e) {
    size_t before = text->length;
    search_print_derivation(text, c->search);
    if (c->thread_search) search_print_derivation(text, c->thread_search);
    if (text->length == before) text_print(text, "no rule applied\n");
}

static void show_formula(Text *text, const Compilation *c, const Explanation *e) {
    formula_print(text, c->formula);
    text_print(text, "\n");
}

static void show_loops(Text *text, const Compilation *c, const Explanation *e) {
    program_print(text, &c->program, false);
}
static void show_kernels(Text *text, const Compilation *c, const Explanation *e) {
    program_print(text, &c->program, true);
}

static void show_assembly(Text *text, const Compilation *c, const Explanation *e) {
    Code code = emit_program(text->context, e->request->target.machine.isa, &c->program);
    if (code.entry)
        text_print(text, "no machine code: the interpreter runs the kernels\n");
    else
        e->disassemble(text, e->request->target.machine.isa, &code.instructions);
}

static void show_counts(Text *text, const Compilation *c, const Explanation *e) {
    Counts counts = program_counts(&c->program);
    const double *n = counts.operations;
    Code code = emit_program(text->context, e->request->target.machine.isa, &c->program);
    text_print(text, "vector operations: %.0f add, %.0f multiply, %.0f FMA, %.0f shuffle, %.0f load, %.0f store\n",
               n[OP_ADD] + n[OP_SUB], n[OP_MUL], n[OP_FMA] + n[OP_FNMA] + n[OP_FMS] + n[OP_FMADDSUB] + n[OP_FMSUBADD],
               n[OP_SHUFFLE], n[OP_LOAD], n[OP_STORE]);
    text_print(text, "flops in all lanes: %.0f\n", counts.flops);
    Executable sizes = executable_outline(&c->program, &code);
    text_print(text, "bytes: %zu of %s code, %zu of tables, %zu of workspace\n", sizes.code_bytes,
               isa_name(e->request->target.machine.isa), sizes.data_bytes, sizes.workspace_bytes);
}

static const struct {
    const char *name;
    bool by_default, needs_lowering;
    void (*show)(Text *, const Compilation *, const Explanation *);
} stages[] = {
    {"rules", true, false, show_rules},     {"formula", true, false, show_formula}, {"loops", true, true, show_loops},
    {"kernels", false, true, show_kernels}, {"asm", false, true, show_assembly},    {"counts", true, true, show_counts},
};

const char *explained(Terms *t, const Explanation *e) {
    bool shown[LENGTH(stages)], lowers = false;
    int count = 0;
    for (int s = 0; s < LENGTH(stages); s++) {
        shown[s] =
            e->stage ? strcmp(e->stage, "all") == 0 || strcmp(e->stage, stages[s].name) == 0 : stages[s].by_default;
        count += shown[s];
        lowers |= shown[s] && stages[s].needs_lowering;
    }
    if (count == 0)
        context_fail(t->context, WHORL_INVALID,
                     "the stage must be rules, formula, loops, kernels, asm, counts or all, not '%.60s'", e->stage);
    Compilation compiled = (lowers ? pipeline_compile : pipeline_rewrite)(t, e->request);
    Text text = text_create(t->context);
    if (e->preface && count > 1) text_print(&text, "%s", e->preface);
    for (int s = 0; s < LENGTH(stages); s++) {
        if (!shown[s]) continue;
        if (count > 1) text_print(&text, "%s== %s\n", text.length ? "\n" : "", stages[s].name);
        stages[s].show(&text, &compiled, e);
    }
    return text.bytes;
}
