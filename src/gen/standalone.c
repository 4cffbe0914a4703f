#include "gen/standalone.h"

#include "base/integers.h"
#include "gen/c/unit.h"
#include "gen/embedded.h"
#include "gen/names.h"
#include "gen/preamble.h"
#include "plan/memory_limit.h"
#include "plan/plan.h"

#include <string.h>

/* malloc maps one this large afresh for each call. */
enum { HUGE_WORKSPACE_BYTES = 32 << 20 };

/* Further than any sum of a few true offsets. */
static int64_t gap_for(const Term *formula) {
    enum { ARRAYS = 32 };
    return ARRAYS * next_power_of_two(max64(formula->rows, formula->columns) + MAX_VECTOR_BYTES);
}

Arrays standalone_arrays(Context *context, const Term *formula, bool in_place, bool is_split) {
    Arrays arrays = contiguous_arrays(context, formula, in_place);
    Layout *layouts[] = {&arrays.in, &arrays.out};
    if (is_split && in_place && !arrays.in.imaginary != !arrays.out.imaginary)
        context_fail(context, WHORL_INVALID, "in place, --split needs an input and an output that are both complex");
    for (int i = 0; i < LENGTH(layouts) && is_split; i++)
        if (layouts[i]->imaginary)
            *layouts[i] = (Layout){COPY(context, Axis, (&(Axis){layouts[i]->axes[0].size, 1}), 1), 1, gap_for(formula)};
    return arrays;
}

/* Two pointers have no distance in C. So where a loop or an index would go from one part to the other, that end of the
 * formula gets a copy. */
static Program lower_apart(Terms *t, const Request *request, Compilation compiled) {
    const Term *formula = compiled.formula;
    const Target *target = &request->target;
    int64_t gap = gap_for(request->formula) * target->real_bytes;
    bool has_copy[2] = {false, false};
    for (Program program = compiled.program;; program = lower_within_limit(t, request, formula, compiled.cost)) {
        bool in_mixes = request->arrays.in.imaginary > 1 &&
                        !keeps_parts_apart(&program, request->arrays.in_place ? MEMORY_OUTPUT : MEMORY_INPUT, gap);
        bool out_mixes = request->arrays.out.imaginary > 1 && !keeps_parts_apart(&program, MEMORY_OUTPUT, gap);
        if (!in_mixes && !out_mixes) return program;
        int end = in_mixes && !has_copy[STREAM_IN] ? STREAM_IN : STREAM_OUT;
        if (has_copy[end])
            context_fail(t->context, WHORL_INTERNAL, "internal error: the parts of a split array stay mixed");
        has_copy[end] = true;
        int64_t n = end == STREAM_IN ? formula->columns : formula->rows;
        const Term *copy = kron(t, kernel(t, identity(t, 1)), lanes(t, n, vector_elements(target))),
                   *buffer = boundary(t, TERM_BUFFER, n);
        formula = end == STREAM_IN ? PRODUCT(t, formula, buffer, copy) : PRODUCT(t, copy, buffer, formula);
    }
}

static void check_imports(Context *context, const Term *term, const char *name) {
    if (term->kind == TERM_IMPORT) {
        const char *function = imported_name(term);
        check_function_name(context, "the imported function", function);
        if (strncmp(function, name, strlen(name)) == 0 && strchr("_", function[strlen(name)]))
            context_fail(context, WHORL_INVALID,
                         "the imported function '%s' clashes with the names that --name %.40s gives", function, name);
    }
    for (int64_t i = 0; term->has_imports && term->kind != TERM_IMPORT && i < term->count; i++)
        check_imports(context, term->child[i], name);
}

static const char *array_text(Context *context, int64_t length, Layout layout) {
    return formatted(context, "%lld %s", (long long)length,
                     layout.imaginary == 0   ? "reals"
                     : layout.imaginary == 1 ? "interleaved complex numbers"
                                             : "split complex numbers");
}

static const char *description_of(const Unit *unit, const Request *request, const Compilation *compiled) {
    enum { LONGEST_DERIVATION = 4000 };
    Context *context = unit->file->terms->context;
    Text lines = text_create(context), rules = text_create(context);
    text_print(&lines, "From %s to %s, %s, in %s for the target %s",
               array_text(context, request->formula->columns, request->arrays.in),
               array_text(context, request->formula->rows, request->arrays.out),
               unit->in_place ? "in place" : "out of place", type_name(unit->target->real_bytes),
               unit->file->style.dialect->name);
    if (unit->program->threads) text_print(&lines, ", on %d threads with OpenMP", unit->program->threads);
    SecondArray second = request->formula->second;
    if (second.length)
        text_print(&lines, ". The second array has %s",
                   array_text(context, second.length, (Layout){.imaginary = !second.is_real}));
    text_print(&lines, ".\n%s%s\n", scaling_line(context, request),
               operations_line(context, unit->program->first, unit->file->style));
    search_print_derivation(&rules, compiled->search);
    if (rules.length && rules.length <= LONGEST_DERIVATION) text_print(&lines, "%s\n", rules.bytes);
    return lines.bytes;
}

static const char *declarations_of(const Unit *unit, const char *macro, int64_t workspace_bytes) {
    const char *arrays = unit_arrays(unit, true), *name = unit->name;
    Context *context = unit->file->terms->context;
    const char *state = unit->program->has_state
                            ? formatted(context,
                                        "/* The state goes from each call to the next, and starts as this many zero "
                                        "bytes. */\n#define %s_STATE_BYTES %lld\n",
                                        macro, (long long)unit->program->second_bytes)
                            : "";
    return formatted(context,
                     "%s#define %s_WORKSPACE_BYTES %lld\n\n"
                     "/* The arrays need only the alignment of their type, and must %s. Returns 0, or else -1 if they "
                     "are not so%s. */\n"
                     "int %s(%s);\n\n"
                     "/* The same in a workspace of that many bytes, at any alignment. It uses no heap. */\n"
                     "int %s_with(%s, void *workspace);\n",
                     state, macro, (long long)workspace_bytes, unit->in_place ? "be the same" : "be apart",
                     workspace_bytes > STACK_WORKSPACE_BYTES ? "\n * or there is no memory" : "", name, arrays, name,
                     arrays);
}

static void print_entries(const Unit *unit, const char *macro, int64_t workspace_bytes, bool fills) {
    Text *text = unit->file->text;
    const char *name = unit->name, *arrays = unit_arrays(unit, true), *arguments = unit_arrays(unit, false);
    const char *in = unit->is_split[STREAM_IN] ? "in_re" : "in", *out = unit->is_split[STREAM_OUT] ? "out_re" : "out";
    const char *relation = unit->in_place ? "!=" : "==";
    text_print(text, "\nint %s_with(%s, void *workspace) {\n    if (%s %s %s", name, arrays, in, relation, out);
    if (unit->is_split[STREAM_IN] && unit->is_split[STREAM_OUT]) text_print(text, " || in_im %s out_im", relation);
    text_print(text, ") return -1;\n");
    text_print(text, workspace_bytes
                         ? "    char *const work = (char *)workspace + (64 - (uintptr_t)workspace %% 64) %% 64;\n"
                         : "    char *const work = (char *)workspace;\n");
    if (fills) TEMPLATE(text, "once.in", name);
    text_print(text, "    return %s_run(%s, work);\n}\n", name, arguments);
    if (workspace_bytes > STACK_WORKSPACE_BYTES) {
        Text advice = text_create(text->context);
        if (workspace_bytes > HUGE_WORKSPACE_BYTES) TEMPLATE(&advice, "huge_pages.in", macro);
        TEMPLATE(text, "heap.in", name, arrays, arguments, macro, advice.bytes);
        return;
    }
    const char *real = real_type(unit->target->real_bytes);
    text_print(text, "\nint %s(%s) {\n", name, arrays);
    if (workspace_bytes) text_print(text, "    %s workspace[%s_WORKSPACE_BYTES / sizeof(%s)];\n", real, macro, real);
    text_print(text, "    return %s_with(%s, %s);\n}\n", name, arguments, workspace_bytes ? "workspace" : "NULL");
}

Generated generate_standalone(Terms *t, const Request *request, Compilation compiled, const Wishes *wishes) {
    Context *context = t->context;
    check_imports(context, compiled.formula, wishes->name);
    Program program = lower_apart(t, request, compiled);
    Text body = text_create(context);
    SourceFile file = {t, &body, wishes->name, wishes->style, wishes->omits_tables};
    const Arrays *arrays = &request->arrays;
    Unit unit = {&file,
                 wishes->name,
                 &request->target,
                 &program,
                 gap_for(request->formula),
                 {arrays->in.imaginary > 1, arrays->out.imaginary > 1},
                 arrays->in_place};
    Needs needs = print_unit(&unit);
    int64_t bytes = round_up(max64(needs.to_run, needs.to_fill), MAX_VECTOR_BYTES);
    if (needs.to_fill) bytes = max64(bytes, STACK_WORKSPACE_BYTES); /* filling needs memory that has no declared type */
    if (bytes) bytes += MAX_VECTOR_BYTES;
    const char *macro = macro_prefix(context, wishes->name), *declarations = declarations_of(&unit, macro, bytes);
    print_entries(&unit, macro, bytes, needs.to_fill > 0);

    Text source = opening_comment(context, request->formula, description_of(&unit, request, &compiled));
    Text header = header_with(context, &source, wishes->name, declarations);
    text_print(&source, "\n%s", file.has_filler ? "#include <math.h>\n" : "");
    if (bytes > STACK_WORKSPACE_BYTES)
        text_print(&source, "#ifndef %s_NO_HEAP\n#include <stdlib.h>\n%s#endif\n", macro,
                   bytes > HUGE_WORKSPACE_BYTES ? "#ifdef __linux__\n#include <sys/mman.h>\n#endif\n" : "");
    if (program.calls_blas) text_print(&source, "#include <cblas.h>\n");
    print_includes(&source, wishes->style.dialect);
    text_print(&source, "\n%s", declarations);
    text_append(&source, body.bytes, body.length);
    return (Generated){source, header};
}
