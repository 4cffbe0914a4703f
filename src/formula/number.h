/* An entry of a literal matrix. It remembers how it was written, so that printing loses nothing and stays short. */
#pragma once

#include "base/roots.h"
#include "base/text.h"

typedef enum {
    NUMBER_DECIMAL,
    NUMBER_RATIO,          /* k/n */
    NUMBER_ROOT,           /* w(n,k) = exp(-2πi·k/n) */
    NUMBER_ROOT_REAL,      /* wre(n,k), its real part */
    NUMBER_ROOT_IMAGINARY, /* wim(n,k), its imaginary part times i */
    NUMBER_FORM_COUNT,
} NumberForm;

typedef struct {
    Complex value;
    NumberForm form;
    int64_t n, k;
} Number;

Number number_decimal(long double re, long double im);
Number number_symbolic(NumberForm form, int64_t n, int64_t k);

/* The function's name for the three root forms, or NULL. */
const char *number_form_name(NumberForm form);

bool number_equal(const Number *a, const Number *b);
uint64_t number_hash(const Number *number);
void number_print(Text *text, const Number *number);

/* strtold, whatever locale the program has set. */
long double decimal_parse(Context *context, const char *start, const char **end);
