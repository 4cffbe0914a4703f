#include "cli/operands.h"

#include "base/files.h"
#include "cli/npy.h"
#include "formula/operands.h"
#include "formula/parser.h"
#include "formula/syntax.h"
#include "plan/plan.h"

#include <ctype.h>
#include <string.h>

static Data read_data(Invocation *call, const char *given, ArrayShape *shape) {
    Context *context = call->context;
    size_t length = 0;
    while (isalnum((unsigned char)given[length]) || given[length] == '_') length++;
    if (!length || isdigit((unsigned char)*given) || given[length] != '=')
        context_fail(context, WHORL_INVALID, "--data takes NAME=FILE.npy, not '%.60s'", given);
    if (is_reserved((Word){given, length}) || data_named(&call->terms, given, length))
        context_fail(context, WHORL_INVALID, "--data: '%.*s' is %s", (int)length, given,
                     is_reserved((Word){given, length}) ? "a word of the language; choose another name"
                                                        : "given twice");
    ArrayFile file = npy_open(context, given + length + 1);
    Array array = array_in(context, &file);
    if (!array.count) fail_on_file(context, file.path, "it is empty");
    *shape = array_shape(&array);
    array.type = WHORL_F64;
    array_read(context, &file, &array);
    return (Data){formatted(context, "%.*s", (int)length, given), array.data, array.count, !array.is_real};
}

static Data samples_for(Context *context, const Term *term) {
    double *values = NEW(context, double, 2 * term->rows);
    Data data = {data_name(term), values, term->rows, !term_is(term, KEEPS_REAL)};
    for (int64_t i = 0; i < term->rows; i++) {
        *values++ = (double)data_entry(term, i).re;
        if (data.is_complex) *values++ = (double)data_entry(term, i).im;
    }
    return data;
}

void load_data(Invocation *call, bool takes_samples) {
    Context *context = call->context;
    ArrayShape shape = {0};
    for (int i = 0; i < call->options.data_files.count; i++) {
        Data data = read_data(call, call->options.data_files.items[i], &shape);
        PUSH(context, call->terms.data, data);
    }
    /* With one file, it is plain whose kernel that is. */
    const Term *formula = call->options.data_files.count == 1 && shape.rank > 1 ? parse_given(call, NULL) : NULL;
    if (formula && formula->has_data)
        check_operand_shape(&call->terms, formula, &shape, call->options.data_files.items[0]);
    /* The word is looked for first, since the text may be bare kinds, and parsing a long one takes time. */
    while (takes_samples && strstr(call->formula, "data")) {
        Terms scratch = {context, .data = call->terms.data};
        context->source = call->options.formula_file;
        const Term *missing = missing_data(formula_parse(&scratch, call->formula));
        if (!missing) return;
        Data data = samples_for(context, missing);
        PUSH(context, call->terms.data, data);
    }
}

const whorl_data *data_as(const Invocation *call, whorl_type type) {
    DataList all = call->terms.data;
    whorl_data *list = all.count ? NEW(call->context, whorl_data, all.count + 1) : NULL;
    for (int i = 0; i < all.count; i++) {
        Data data = all.items[i];
        int64_t reals = data.count * (data.is_complex ? 2 : 1);
        float *narrowed = type == WHORL_F32 ? NEW(call->context, float, reals) : NULL;
        for (int64_t j = 0; narrowed && j < reals; j++) narrowed[j] = (float)data.values[j];
        list[i] = (whorl_data){data.name, narrowed ? (const void *)narrowed : data.values, data.count, data.is_complex};
    }
    return list;
}

void *read_second(Invocation *call, const Term *formula, whorl_type type) {
    Context *context = call->context;
    const char *path = call->options.second_file;
    SecondArray wanted = formula ? formula->second : (SecondArray){0};
    if (!path != !wanted.length)
        context_fail(context, WHORL_INVALID,
                     path ? "--second is given, but the formula has no second array"
                          : "the formula has a second array; name its file with --second");
    if (!path) return NULL;
    ArrayFile file = npy_open(context, path);
    Array array = array_in(context, &file);
    if (array.count != wanted.length || (wanted.is_real && !array.is_real))
        fail_on_file(context, path,
                     formatted(context, "it has %lld %s values, but the second array has %lld %s ones",
                               (long long)array.count, array.is_real ? "real" : "complex", (long long)wanted.length,
                               wanted.is_real ? "real" : "complex"));
    check_operand_shape(&call->terms, formula, (ArrayShape[]){array_shape(&array)}, path);
    array.type = type;
    array.is_real = wanted.is_real;
    array_read(context, &file, &array);
    return array.data;
}

void execute_once(Context *context, const whorl_plan *plan, const void *in, const void *second, void *out) {
    if (whorl_state_bytes(plan))
        whorl_execute_stream(plan, in, NEW(context, char, (int64_t)whorl_state_bytes(plan)), out);
    else if (plan->executable.second_bytes)
        whorl_execute_pair(plan, in, second, out);
    else
        whorl_execute(plan, in, out);
}
