/* An entry of a literal: arithmetic on complex numbers, in long double. A root or a ratio that stands alone keeps its
 * form. */
#include "formula/parser.h"

#include "base/integers.h"

#include <float.h>
#include <math.h>

static Number of_value(Complex z) { return number_decimal(z.re, z.im); }
static Number negative(Number x) { return number_decimal(-x.value.re, -x.value.im); }

static bool is_integer(Number x) {
    return x.form == NUMBER_DECIMAL && x.value.im == 0 && fabsl(x.value.re) <= (long double)MAX_SIZE &&
           x.value.re == floorl(x.value.re);
}

static Number parse_root(Parser *p, NumberForm form) {
    const char *start = scan_space(p->context);
    int64_t order = parse_integer(p);
    if (order == 0) FAIL_AT(p, start, "expected an integer other than zero");
    expect_symbol(p->context, ",");
    return number_symbolic(form, order, parse_integer(p));
}

static Number parse_square_root(Parser *p) {
    const char *start = scan_space(p->context);
    Complex z = parse_number(p).value;
    if (z.im != 0 || z.re < 0) FAIL_AT(p, start, "sqrt needs a real number that is not negative");
    return number_decimal(sqrtl(z.re), 0);
}

/* An index named i hides the imaginary unit, which is then 1i. */
static Number parse_base(Parser *p) {
    Context *c = p->context;
    Word name = scan_word(c);
    NumberForm form = 0;
    while (form < NUMBER_FORM_COUNT && !word_is(name, number_form_name(form))) form++;
    bool is_own = !name.length || form < NUMBER_FORM_COUNT || word_is(name, "sqrt") || word_is(name, "if");
    if (!is_own || !scan_symbol(c, "(")) {
        bool is_named = name.length && (names_integer(p, name) || *scan_space(c) == '(');
        point_at(p, name.start);
        return is_named ? number_decimal((long double)parse_factor(p), 0) : of_value(scan_decimal(c));
    }
    Number value = form < NUMBER_FORM_COUNT ? parse_root(p, form)
                   : word_is(name, "sqrt")  ? parse_square_root(p)
                   : name.length            ? *parse_choice(p, WANTS_NUMBER).number
                                            : parse_number(p);
    expect_symbol(c, ")");
    return value;
}

static Number parse_power(Parser *p) {
    parser_descend(p);
    Number base = scan_symbol(p->context, "-") ? negative(parse_power(p)) : parse_base(p);
    parser_ascend(p);
    if (!scan_symbol(p->context, "^")) return base;
    int64_t exponent = parse_factor(p);
    Complex power = {1, 0}, square = exponent < 0 ? complex_reciprocal(base.value) : base.value;
    for (; exponent != 0; exponent /= 2, square = complex_product(square, square))
        if (exponent % 2) power = complex_product(power, square);
    return of_value(power);
}

static Number parse_term(Parser *p) {
    Context *c = p->context;
    for (Number left = parse_power(p);;) {
        int64_t integer = is_integer(left) ? (int64_t)left.value.re : 0;
        if (is_integer(left) && parse_integer_operator(p, &integer)) {
            left = number_decimal((long double)integer, 0);
            continue;
        }
        bool divides = scan_symbol(c, "/");
        if (!divides && !scan_symbol(c, "*")) return left;
        const char *start = scan_space(c);
        Number right = parse_power(p);
        if (divides && complex_equal(right.value, (Complex){0, 0})) FAIL_AT(p, start, "division by zero");
        left = divides && is_integer(left) && is_integer(right)
                   ? number_symbolic(NUMBER_RATIO, (int64_t)right.value.re, integer)
                   : of_value(complex_product(left.value, divides ? complex_reciprocal(right.value) : right.value));
    }
}

Number parse_number(Parser *p) {
    Context *c = p->context;
    const char *start = scan_space(c);
    scan_symbol(c, "+");
    Number sum = parse_term(p);
    while (scan_symbol(c, "+") || *c->cursor == '-') sum = of_value(complex_sum(sum.value, parse_term(p).value));
    if (!(fabsl(sum.value.re) <= DBL_MAX && fabsl(sum.value.im) <= DBL_MAX))
        FAIL_AT(p, start, "this number is too large for a double");
    return sum;
}
