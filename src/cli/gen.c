/* whorl gen, with or without --codelet */
#include "cli/gen.h"

#include "base/clock.h"
#include "base/integers.h"
#include "cli/drafts.h"
#include "cli/files.h"
#include "gen/codelet.h"
#include "gen/names.h"
#include "gen/order.h"
#include "gen/targets.h"
#include "plan/problem.h"
#include "plan/wisdom.h"

#include <stdio.h>
#include <string.h>

Style style_of(const Options *o) {
    return (Style){dialects[o->target], o->avoids_fma, (Order)o->schedule, o->temporaries != 0};
}

Target c_target_of(const Invocation *call, whorl_type type) {
    return target_for(dialects[call->options.target], call->described ? &call->described->machine : NULL,
                      type == WHORL_F32 ? sizeof(float) : sizeof(double));
}

Request c_request_of(Invocation *call, const Term *formula) {
    const Options *o = &call->options;
    whorl_problem given = problem_for(call, "");
    given.exact_threads = true;
    size_t bytes = 0;
    const Problem *checked = problem_read(call->context, &given, sizeof given, &bytes);
    Request request = {.target = c_target_of(call, o->type),
                       .formula = formula,
                       .arrays = standalone_arrays(call->context, formula, o->in_place, o->is_split),
                       .threads = checked->threads,
                       .exact_threads = true,
                       .keeps_imports = true,
                       .memory_limit = checked->memory_limit,
                       .effort = o->effort,
                       .deadline = seconds_now() + checked->time_limit};
    request.wisdom = wisdom_for(&call->terms, &request);
    return request;
}

static Generated whole_formula(Invocation *call, const Term *formula, const Wishes *wishes) {
    Request request = c_request_of(call, formula);
    Isa isa = request.target.machine.isa;
    if (request.effort != WHORL_ESTIMATE && (isa == ISA_INTERPRETER || isa_to_run(isa) != isa || formula->has_imports))
        context_fail(
            call->context, WHORL_INVALID,
            "--effort times only avx2 and avx512 code that runs here and imports nothing; whorl search --cc times any");
    return generate_standalone(&call->terms, &request, pipeline_rewrite(&call->terms, &request), wishes);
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
    size_t length = strlen(o->output);
    if (length < 2 || strcmp(o->output + length - 2, ".c") != 0)
        fail_on_file(context, o->output, "the name must end with .c");
    const char *paths[] = {o->output, formatted(context, "%.*sh", (int)length - 1, o->output)};
    const Text *texts[] = {&code.source, &code.header};
    for (int i = 0; i < LENGTH(paths); i++) check_is_no_input(call, paths[i]);
    for (int i = 0; i < LENGTH(paths); i++)
        replace_file(context, paths[i], &(Part){texts[i]->bytes, texts[i]->length}, 1);
}

void command_gen(Invocation *call) {
    const Options *o = &call->options;
    Wishes wishes = {o->name ? o->name : "transform", style_of(o), o->is_split};
    check_function_name(call->context, "--name", wishes.name);
    const Term *formula = parse_given(call, NULL);
    if (o->rotation) formula = rotated(&call->terms, formula, o->rotation);
    if (o->reversed_radix == 1)
        context_fail(call->context, WHORL_INVALID, "--digit-reversed takes a radix of at least 2");
    if (o->reversed_radix) formula = digit_reversed(&call->terms, formula, o->reversed_radix);
    Generated code = (o->makes_codelet ? one_codelet : whole_formula)(call, formula, &wishes);
    if (o->output)
        write_files(call, code);
    else
        fputs(code.source.bytes, stdout);
}
