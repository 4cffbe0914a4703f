/* What a formula takes beside its input: data that the caller supplies while planning, and a second array at each run.
 * Both are diagonals, so a rule treats a fixed kernel and a second array alike. No rule reads their values. */
#pragma once

#include "formula/term.h"

enum { MAX_DATA_NAME = 23 };

/* NULL if t has none of that name. */
const Data *data_named(const Terms *t, const char *name, size_t length);
/* Without such data its entries are samples, which serve to check and time a formula. */
const Term *supplied(Terms *t, const char *name, size_t length, int64_t n, bool is_complex);
static inline const char *data_name(const Term *data) { return (const char *)data->param; }
Complex data_entry(const Term *data, int64_t i);
/* Some data term in it that has only samples, or NULL. */
const Term *missing_data(const Term *term);

/* The term itself; it fails if there is any. */
const Term *with_its_data(Terms *t, const Term *term);

/* Exact in f32. Series 0 is the second array that evaluate() takes. */
Complex sample_entry(uint64_t series, int64_t i);

/* That array, of floats or doubles. */
void *sample_second(Context *context, const Term *formula, size_t real_bytes);

const Term *second_diagonal(Terms *t, const Term *preparation);
const Term *with_second(Terms *t, const Term *preparation, const Term *body);

/* The diagonal whose entries are the map's result on those of the operand. */
const Term *derived(Terms *t, const Term *map, const Term *operand);
/* Fails unless derived() can take it. */
void check_operand(Terms *t, const char *role, const Term *operand);
