/* whorl gen, with or without --codelet */
#include "cli/gen.h"

#include "base/clock.h"
#include "base/drafts.h"
#include "base/files.h"
#include "base/integers.h"
#include "base/reals.h"
#include "cli/dma.h"
#include "cli/gpu.h"
#include "cli/ranks/ranks.h"
#include "formula/syntax.h"
#include "gen/codelet.h"
#include "gen/names.h"
#include "gen/order.h"
#include "gen/preamble.h"
#include "gen/targets.h"
#include "plan/problem.h"
#include "plan/wisdom/use.h"
#include "rules/fixed_point.h"

#include <stdio.h>
#include <string.h>

static const Dialect *dialect_of(const Invocation *call) {
    const Dialect *named = dialects[call->options.target];
    return call->options.is_q15 ? fixed_point_dialect(call->context, named) : named;
}

Style style_of(const Invocation *call) {
    const Options *o = &call->options;
    return (Style){dialect_of(call), o->avoids_fma, (Order)o->schedule, o->temporaries != 0};
}

Target c_target_of(const Invocation *call, whorl_type type) {
    int real_bytes = call->options.is_q15 ? (int)sizeof(int16_t) : real_bytes_of(type);
    return target_for(dialect_of(call), call->described ? &call->described->machine : NULL, real_bytes);
}

void aim_at_c_target(Invocation *call, Request *request) {
    request->target = c_target_of(call, call->options.type);
    request->is_printed = true;
    if (call->options.is_q15) request->divisor = fixed_point_divisor(&call->terms, request->formula);
    wisdom_consult(&call->terms, request);
}

Request c_request_of(Invocation *call, const Term *formula) {
    const Options *o = &call->options;
    whorl_problem given = problem_for(call, "");
    given.exact_threads = true;
    size_t bytes = 0;
    const Problem *checked = problem_read(call->context, &given, sizeof given, &bytes);
    Request request = {.formula = formula,
                       .arrays = standalone_arrays(call->context, formula, o->in_place, o->is_split),
                       .threads = checked->threads,
                       .exact_threads = true,
                       .memory_limit = checked->memory_limit,
                       .effort = o->effort,
                       .deadline = seconds_now() + checked->time_limit};
    aim_at_c_target(call, &request);
    return request;
}

static Generated whole_formula(Invocation *call, const Term *formula, const Wishes *wishes) {
    Request request = c_request_of(call, formula);
    Isa isa = request.target.machine.isa;
    if (request.effort != WHORL_ESTIMATE && (isa == ISA_INTERPRETER || isa_to_run(isa) != isa || formula->has_imports))
        context_fail(call->context, WHORL_INVALID,
                     "--effort times only avx2, avx512 and neon code that runs here and imports nothing; whorl search "
                     "--cc times any");
    Compilation compiled = pipeline_compile(&call->terms, &request);
    Generated code = generate_standalone(&call->terms, &request, compiled, wishes);
    if (call->options.wisdom_file && !compiled.search->recalled.count)
        fprintf(stderr, "whorl: note: the wisdom has nothing for this formula with --target %s --type %s, %s\n",
                wishes->style.dialect->name, type_name(request.target.real_bytes),
                request.memory_limit      ? "under --memory"
                : request.arrays.in_place ? "in place"
                                          : "out of place");
    return code;
}

static void read_pair(Context *context, const char *option, IntegerList given, int64_t *pair) {
    if (given.count > 2)
        context_fail(context, WHORL_INVALID, "--%s takes one integer, or the input's and the output's", option);
    for (int i = 0; i < 2 && given.count; i++) pair[i] = checked_sum(context, given.items[i % given.count], 0);
}

static Generated one_codelet(Invocation *call, const Term *formula, const Wishes *wishes) {
    const Options *o = &call->options;
    CodeletForm form = {
        .twiddles = (Twiddling)o->twiddles, .loops = o->loops || o->distances.count, .in_place = o->in_place};
    read_pair(call->context, "strides", o->strides, form.strides);
    read_pair(call->context, "distances", o->distances, form.distances);
    Target target = c_target_of(call, o->type);
    return generate_codelet(&call->terms, &target, formula, form, wishes);
}

static void write_files(Invocation *call, Generated code) {
    Context *context = call->context;
    const Options *o = &call->options;
    const char *ending = o->platform == PLATFORM_CUDA ? ".cu" : ".c", *dot = strrchr(o->output, '.');
    if (!dot || strcmp(dot, ending) != 0)
        fail_on_file(context, o->output, formatted(context, "the name must end with %s", ending));
    const char *paths[] = {o->output, formatted(context, "%.*s.h", (int)(dot - o->output), o->output)};
    const Text *texts[] = {&code.source, &code.header};
    for (int i = 0; i < LENGTH(paths); i++) check_is_no_input(call, paths[i]);
    /* The user named only the C file. */
    const char *old = text_to_be_replaced(context, paths[1], MAX_FORMULA_BYTES);
    if (*old && !strstr(old, GENERATED_BY))
        fail_on_file(context, paths[1], "it was not generated by Whorl, so it is not replaced");
    for (int i = 0; i < LENGTH(paths); i++)
        replace_file(context, paths[i], &(Part){texts[i]->bytes, texts[i]->length}, 1);
}

void command_gen(Invocation *call) {
    const Options *o = &call->options;
    Wishes wishes = {o->name ? o->name : "transform", style_of(call), o->is_split};
    check_function_name(call->context, "--name", wishes.name);
    const Term *formula = parse_given(call, NULL);
    if (o->rotation) formula = rotated(&call->terms, formula, o->rotation);
    if (o->reversed_radix && (o->reversed_radix == 1 || formula->rows % o->reversed_radix))
        context_fail(call->context, WHORL_INVALID, "--digit-reversed takes a radix above 1 that divides %lld",
                     (long long)formula->rows);
    if (o->is_split && term_is(formula, TAKES_REAL | GIVES_REAL))
        context_fail(call->context, WHORL_INVALID, "--split needs a complex input or output");
    if (o->reversed_radix) formula = digit_reversed(&call->terms, formula, o->reversed_radix);
    Generated code = is_for_a_gpu(o)              ? generate_for_gpu(call, formula, wishes.name)
                     : o->makes_codelet           ? one_codelet(call, formula, &wishes)
                     : is_for_local_stores(call)  ? generate_for_local_stores(call, formula, &wishes)
                     : is_for_several_ranks(call) ? generate_for_ranks(call, &wishes)
                                                  : whole_formula(call, formula, &wishes);
    if (o->output)
        write_files(call, code);
    else
        fputs(code.source.bytes, stdout);
    if (o->output && o->platform == PLATFORM_DMA) write_dma_support(call);
}
