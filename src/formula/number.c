#include "formula/number.h"

#include "base/map.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* Adding zero turns -0 into 0, so that equal numbers hash and print alike. */
Number number_decimal(long double re, long double im) { return (Number){.value = {re + 0.0L, im + 0.0L}}; }

Number number_symbolic(NumberForm form, int64_t n, int64_t k) {
    Complex value = form == NUMBER_RATIO ? (Complex){(long double)k / (long double)n, 0} : root_of_unity(n, k);
    if (form == NUMBER_ROOT_REAL) value.im = 0;
    if (form == NUMBER_ROOT_IMAGINARY) value.re = 0;
    return (Number){.value = value, .form = form, .n = n, .k = k};
}

const char *number_form_name(NumberForm form) {
    static const char *const names[NUMBER_FORM_COUNT] = {
        [NUMBER_ROOT] = "w", [NUMBER_ROOT_REAL] = "wre", [NUMBER_ROOT_IMAGINARY] = "wim"};
    return names[form];
}

bool number_equal(const Number *a, const Number *b) {
    return a->form == b->form && a->n == b->n && a->k == b->k && complex_equal(a->value, b->value);
}

uint64_t number_hash(const Number *number) {
    double parts[] = {(double)number->value.re, (double)number->value.im};
    return hash_bytes(number->form, parts, sizeof parts);
}

static locale_t enter_c_locale(Context *context) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not open the C locale");
    return uselocale(plain);
}

static void leave_c_locale(locale_t previous) { freelocale(uselocale(previous)); }

long double decimal_parse(Context *context, const char *start, const char **end) {
    locale_t previous = enter_c_locale(context);
    char *stop = NULL;
    long double value = strtold(start, &stop);
    leave_c_locale(previous);
    *end = stop;
    return value;
}

/* As few digits as read back to the same value. */
static void decimal_print(Text *text, long double value) {
    char digits[64];
    locale_t previous = enter_c_locale(text->context);
    snprintf(digits, sizeof digits, "%.*Lg", LDBL_DIG, value);
    if (strtold(digits, NULL) != value) snprintf(digits, sizeof digits, "%.*Lg", LDBL_DECIMAL_DIG, value);
    leave_c_locale(previous);
    text_print(text, "%s", digits);
}

void number_print(Text *text, const Number *number) {
    Complex z = number->value;
    if (number->form == NUMBER_RATIO) {
        text_print(text, "%lld/%lld", (long long)number->k, (long long)number->n);
    } else if (number->form != NUMBER_DECIMAL) {
        text_print(text, "%s(%lld,%lld)", number_form_name(number->form), (long long)number->n, (long long)number->k);
    } else {
        if (z.re != 0 || z.im == 0) decimal_print(text, z.re);
        if (z.im == 0) return;
        if (z.re != 0 && z.im > 0) text_print(text, "+");
        decimal_print(text, z.im);
        text_print(text, "i");
    }
}
