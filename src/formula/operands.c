#include "formula/operands.h"

#include "base/integers.h"
#include "base/reals.h"
#include "formula/atoms.h"

#include <string.h>

const Data *data_named(const Terms *t, const char *name, size_t length) {
    for (int i = 0; i < t->data.count; i++)
        if (strlen(t->data.items[i].name) == length && memcmp(t->data.items[i].name, name, length) == 0)
            return &t->data.items[i];
    return NULL;
}

const Term *supplied(Terms *t, const char *name, size_t length, int64_t n, bool is_complex) {
    Context *context = t->context;
    const Data *data = data_named(t, name, length);
    if (length > MAX_DATA_NAME)
        context_fail(context, WHORL_INVALID, "the name of data has at most %d characters", MAX_DATA_NAME);
    if (checked_sum(context, n, 0) < 1)
        context_fail(context, WHORL_INVALID, "the data '%.*s' is empty", (int)length, name);
    if (data && (data->count != n || data->is_complex > is_complex))
        context_fail(context, WHORL_INVALID, "the formula takes %lld %s values as '%s', but it has %lld %s ones",
                     (long long)n, is_complex ? "complex" : "real", data->name, (long long)data->count,
                     data->is_complex ? "complex" : "real");
    Term draft = {TERM_DATA,       spelling_of(TERM_DATA)->traits | (is_complex ? 0 : KEEPS_REAL), n, n, .data = data,
                  .has_data = true};
    memcpy(draft.param, name, length);
    draft.param[MAX_PARAMETERS - 1] = is_complex;
    return term_intern(t, draft);
}

Complex sample_entry(uint64_t series, int64_t i) {
    uint64_t bits = hash_mix(hash_mix(hash_mix(series, 1), (uint64_t)i), 2);
    return (Complex){(long double)(bits >> 40) * 0x1p-24L - 0.5L, (long double)(bits & 0xFFFFFF) * 0x1p-24L - 0.5L};
}

void *sample_second(Context *context, const Term *formula, size_t real_bytes) {
    int parts = formula->second.is_real ? 1 : 2;
    void *array = arena_allocate(context, parts * formula->second.length, real_bytes);
    for (int64_t i = 0; i < parts * formula->second.length; i++) {
        long double value = i % parts ? sample_entry(0, i / 2).im : sample_entry(0, i / parts).re;
        set_real(array, (int)real_bytes, i, (double)value);
    }
    return array;
}

Complex data_entry(const Term *term, int64_t i) {
    const Data *data = term->data;
    if (data)
        return data->is_complex ? (Complex){data->values[2 * i], data->values[2 * i + 1]}
                                : (Complex){data->values[i], 0};
    Complex sample = sample_entry(hash_bytes(1, term->param, MAX_DATA_NAME), i);
    return (Complex){sample.re, term_is(term, KEEPS_REAL) ? 0 : sample.im};
}

const Term *missing_data(const Term *term) {
    if (term->kind == TERM_DATA) return term->data ? NULL : term;
    const Term *found = NULL;
    for (int64_t i = 0; term->has_data && i < term->count && !found; i++) found = missing_data(term->child[i]);
    return found;
}

const Term *with_its_data(Terms *t, const Term *term) {
    if (missing_data(term))
        context_fail(t->context, WHORL_INVALID, "no data named '%s' is supplied", data_name(missing_data(term)));
    return term;
}

static SecondArray input_of(Terms *t, const Term *preparation) {
    if (takes_third_pointer(preparation) || preparation->has_imports)
        context_fail(t->context, WHORL_INVALID,
                     "what works on the second array can have no state, second array or import of its own");
    return (SecondArray){preparation->columns, term_is(preparation, TAKES_REAL)};
}

const Term *second_diagonal(Terms *t, const Term *preparation) {
    unsigned traits = (preparation->traits & (IS_BROKEN_DOWN | IS_PLACED)) | IS_LINEAR | IS_DIAGONAL | IS_MOVE |
                      IS_SCATTERABLE | IS_PIECEWISE |
                      (result_is_real(preparation, term_is(preparation, TAKES_REAL)) ? KEEPS_REAL : 0);
    return term_intern(t, (Term){TERM_SECOND, traits, preparation->rows, preparation->rows, .count = 1,
                                 .child = &preparation, .second = input_of(t, preparation)});
}

const Term *with_second(Terms *t, const Term *preparation, const Term *body) {
    if (preparation->rows != body->second.length)
        context_fail(t->context, WHORL_INVALID, "with(B, A): B gives %lld values, but A's second array has %lld",
                     (long long)preparation->rows, (long long)body->second.length);
    unsigned traits = body->traits & ((preparation->traits & (IS_BROKEN_DOWN | IS_PLACED)) | IS_LINEAR | KEEPS_REAL |
                                      TAKES_REAL | GIVES_REAL);
    SecondArray second = input_of(t, preparation);
    second.is_real |= body->second.is_real && term_is(preparation, KEEPS_REAL);
    return term_intern(t, (Term){TERM_WITH, traits, body->rows, body->columns, .count = 2,
                                 .child = (const Term *[]){preparation, body}, .second = second});
}

void check_operand(Terms *t, const char *role, const Term *operand) {
    if (!term_is(operand, IS_DIAGONAL) || (operand->second.length && operand->kind != TERM_SECOND))
        context_fail(t->context, WHORL_INVALID,
                     "%s must be a diagonal: supplied data, diag(...), table(A) or second(A)", role);
}

const Term *derived(Terms *t, const Term *map, const Term *operand) {
    if (map->kind == TERM_IDENTITY) return operand;
    if (operand->kind == TERM_COMPACT) return derived(t, map, operand->child[0]);
    if (operand->kind == TERM_SECOND) return second_diagonal(t, PRODUCT(t, map, operand->child[0]));
    return table(t, PRODUCT(t, map, operand->kind == TERM_TABLE ? operand->child[0] : operand));
}
