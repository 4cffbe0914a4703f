/* whorl gen and whorl explain for a GPU. */
#include "cli/gpu.h"

#include "base/reals.h"
#include "gen/embedded.h"
#include "gen/preamble.h"
#include "gpu/compile.h"
#include "gpu/summary.h"
#include "plan/explanation.h"

#include <stdio.h>
#include <string.h>

static Request request_of(Invocation *call, const Term *formula) {
    const Options *o = &call->options;
    DeviceLimits limits = least_limits(gpu_api_of(o));
    if (o->shared_bytes) limits.shared_bytes = o->shared_bytes;
    return contiguous_request(call->context, device_target(&limits, real_bytes_of(o->type)), formula, o->in_place);
}

void explain_for_gpu(Invocation *call) {
    const char *stage = call->options.stage;
    Request request = request_of(call, parse_given(call, NULL));
    const DeviceCode *code = compile_for_device(&call->terms, request, gpu_api_of(&call->options), "transform");
    Text launches = text_create(call->context);
    schedule_print(&launches, &code->schedule);
    if (!stage || strcmp(stage, "launches") == 0)
        fputs(launches.bytes, stdout);
    else if (strcmp(stage, "rules") == 0 || strcmp(stage, "formula") == 0 || strcmp(stage, "loops") == 0)
        fputs(explained(&call->terms, &(Explanation){&request, stage}), stdout);
    else
        context_fail(call->context, WHORL_INVALID,
                     "for a GPU the stage must be rules, formula, loops or launches, not '%.60s'", stage);
}

/* As words, since they hold indices and masks beside the reals. */
static const char *table_words(Context *context, const DeviceTables *tables) {
    enum { MOST_BYTES = 32 << 20, WORDS_IN_A_LINE = 10 };
    if (tables->size > MOST_BYTES)
        context_fail(
            context, WHORL_TOO_LARGE,
            "the tables have %lld bytes, and a file for a GPU holds at most 32 MiB; libwhorl_gpu has no such limit",
            (long long)tables->size);
    Text text = text_create(context);
    for (int64_t i = 0; i < tables->size / (int64_t)sizeof(uint32_t); i++)
        text_print(&text, "%s%#x,", i % WORDS_IN_A_LINE ? "" : "\n    ",
                   ((const uint32_t *)(const void *)tables->bytes)[i]);
    return formatted(context, "%s%s", text.bytes, text.length ? "" : "0");
}

/* C promises only short literals, so each line is one. */
static const char *quoted_lines(Context *context, const char *source) {
    Text text = text_create(context);
    for (const char *c = source; *c; c++)
        text_print(&text, "%s%s%.*s%s", c == source || c[-1] == '\n' ? "\n    \"" : "",
                   *c == '"' || *c == '\\' ? "\\" : "", *c != '\n', c, *c == '\n' ? "\\n\"," : "");
    return text.bytes;
}

static const char *launch_list(Context *context, const Schedule *schedule, const char *name, bool is_cuda) {
    Text text = text_create(context);
    for (int l = 0; l < schedule->launches.count; l++) {
        const Launch *launch = &schedule->launches.items[l];
        text_print(&text, is_cuda ? "\n    {%s_launch%d, %lld, %d, %lld}," : "\n    {\"%s_launch%d\", %lld, %d, %lld},",
                   name, l + 1, (long long)blocks_of(launch), launch->threads, (long long)launch->shared_bytes);
    }
    return text.bytes;
}

Generated generate_for_gpu(Invocation *call, const Term *formula, const char *name) {
    Context *context = call->context;
    const Options *o = &call->options;
    bool is_cuda = gpu_api_of(o) == WHORL_CUDA;
    Request request = request_of(call, formula);
    const DeviceCode *code = compile_for_device(&call->terms, request, gpu_api_of(o), name);
    if (!code->schedule.launches.count)
        context_fail(context, WHORL_INVALID, "in place, that formula leaves nothing to do");
    const char *real = real_type(request.target.real_bytes), *macro = macro_prefix(context, name);
    Text about = text_create(context), declarations = text_create(context);
    text_print(&about,
               "From %lld %s to %lld %s, %s place, in %s. The launches, with each pass's tasks and their lengths:\n",
               (long long)formula->columns, request.arrays.in.imaginary ? "complex numbers" : "reals",
               (long long)formula->rows, request.arrays.out.imaginary ? "complex numbers" : "reals",
               o->in_place ? "in" : "out of", type_name(request.target.real_bytes));
    schedule_print(&about, &code->schedule);
    text_print(&about, "\n");
    bool has_second = takes_third_pointer(formula);
    const char *third = formula->has_state ? "state" : "second";
    const char *parameter = !has_second ? ""
                            : is_cuda
                                ? formatted(context, "%s%s *%s, ", formula->has_state ? "" : "const ", real, third)
                                : formatted(context, "cl_mem %s, ", third);
    if (formula->has_state)
        text_print(&declarations, "#define %s_STATE_BYTES %lld\n", macro,
                   (long long)code->compiled.program.second_bytes);
    const char *arguments[] = {name,
                               macro,
                               real,
                               parameter,
                               has_second ? third : "0",
                               formatted(context, "%lld", (long long)code->schedule.workspace_bytes),
                               o->in_place ? "!=" : "==",
                               table_words(context, &code->tables),
                               launch_list(context, &code->schedule, name, is_cuda),
                               is_cuda ? code->source.bytes : quoted_lines(context, code->source.bytes)};
    print_template(&declarations, is_cuda ? "cuda_declarations.in" : "opencl_declarations.in", arguments);
    Text source = opening_comment(context, formula, about.bytes), header = text_create(context);
    text_print(&header, "%s\n#ifndef %s_H_INCLUDED\n#define %s_H_INCLUDED\n%s#endif\n", source.bytes, macro, macro,
               declarations.bytes);
    text_print(&source, "\n%s", declarations.bytes);
    print_template(&source, is_cuda ? "cuda.in" : "opencl.in", arguments);
    return (Generated){source, header};
}
