/* Integer expressions, with C's operators and precedence. But / must be exact, // rounds down, and ^ is a power. */
#include "formula/parser.h"

#include "base/integers.h"

typedef enum {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LESS,
    GREATER,
    PLUS,
    MINUS,
    TIMES,
    FLOOR,
    OVER,
    MODULO,
    POWER,
    OPERATOR_COUNT
} Operator;

enum { UNARY_LEVEL = 5 };

/* A symbol comes before its prefixes. */
static const struct {
    const char *symbol;
    int level;
} operators[OPERATOR_COUNT] = {{"||", 0}, {"&&", 1}, {"==", 2}, {"!=", 2}, {"<=", 2}, {">=", 2}, {"<", 2}, {">", 2},
                               {"+", 3},  {"-", 3},  {"*", 4},  {"//", 4}, {"/", 4},  {"%", 4},  {"^", 6}};

static int64_t power(Context *c, int64_t base, int64_t exponent) {
    if (exponent < 0) context_fail(c, WHORL_INVALID, "the exponent %lld is negative", (long long)exponent);
    if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - exponent % 2;
    int64_t result = 1;
    for (; exponent > 0; exponent--) result = checked_product(c, result, base);
    return result;
}

static int64_t divide(Context *c, Operator which, int64_t a, int64_t b) {
    if (b == 0) context_fail(c, WHORL_INVALID, "division by zero");
    int64_t rest = (a % b + b) % b;
    if (which == OVER && rest)
        context_fail(c, WHORL_INVALID, "%lld is not a multiple of %lld; // rounds down", (long long)a, (long long)b);
    return which == MODULO ? rest : (a - rest) / b;
}

static int64_t apply(Context *c, Operator which, int64_t a, int64_t b) {
    switch (which) {
    case OR: return a || b;
    case AND: return a && b;
    case EQUAL: return a == b;
    case UNEQUAL: return a != b;
    case AT_MOST: return a <= b;
    case AT_LEAST: return a >= b;
    case LESS: return a < b;
    case GREATER: return a > b;
    case PLUS: return checked_sum(c, a, b);
    case MINUS: return checked_sum(c, a, -b);
    case TIMES: return checked_product(c, a, b);
    case POWER: return power(c, a, b);
    default: return divide(c, which, a, b);
    }
}

static int64_t logarithm(int64_t base, int64_t n) {
    int64_t exponent = 0;
    for (; n >= base; n /= base) exponent++;
    return exponent;
}

static const struct {
    const char *name, *synopsis;
    int64_t (*of)(int64_t, int64_t);
    int64_t least[2];
} functions[] = {
    {"min", "min(a, b)", min64, {INT64_MIN, INT64_MIN}},
    {"max", "max(a, b)", max64, {INT64_MIN, INT64_MIN}},
    {"gcd", "gcd(a, b)", gcd, {INT64_MIN, INT64_MIN}},
    {"log", "log(base, n), with a base above 1 and a positive n", logarithm, {2, 1}},
};

/* -1 if there is none. */
static int function_named(const Parser *p, Word name) {
    int f = is_defined(p, name) || names_integer(p, name) ? -1 : LENGTH(functions) - 1;
    while (f >= 0 && !word_is(name, functions[f].name)) f--;
    return f;
}

static int64_t parse_function(Parser *p, int f, Word name) {
    Integers given = parse_integers(p);
    if (p->is_idle) return 0;
    if (given.count != 2 || given.items[0] < functions[f].least[0] || given.items[1] < functions[f].least[1])
        FAIL_AT(p, name.start, "write %s", functions[f].synopsis);
    return functions[f].of(given.items[0], given.items[1]);
}

static int64_t parse_operand(Parser *p) {
    Context *c = p->context;
    Word name = scan_word(c);
    int function = name.length ? function_named(p, name) : -1;
    if (name.length && function < 0 && !word_is(name, "if")) return parse_use(p, name, WANTS_INTEGER).integer;
    if (!name.length && *c->cursor != '(') return scan_integer(c);
    expect_symbol(c, "(");
    int64_t value = function >= 0 ? parse_function(p, function, name)
                    : name.length ? parse_choice(p, WANTS_INTEGER).integer
                                  : parse_integer(p);
    expect_symbol(c, ")");
    return value;
}

/* With the operators of at least this level. */
static int64_t parse_from(Parser *p, int level) {
    Context *c = p->context;
    parser_descend(p);
    int64_t value = scan_symbol(c, "-")   ? -parse_from(p, UNARY_LEVEL)
                    : scan_symbol(c, "!") ? !parse_from(p, UNARY_LEVEL)
                                          : parse_operand(p);
    for (;;) {
        const char *place = scan_space(c);
        Operator which = *place == ',' || *place == ')' ? OPERATOR_COUNT : 0;
        while (which < OPERATOR_COUNT && (operators[which].level < level || !scan_symbol(c, operators[which].symbol)))
            which++;
        if (which == OPERATOR_COUNT) break;
        bool was_idle = p->is_idle;
        p->is_idle |= which == OR ? value != 0 : which == AND && value == 0;
        int64_t right = parse_from(p, operators[which].level + (which != POWER));
        p->is_idle = was_idle;
        const char *end = point_at(p, place);
        if (!was_idle) value = apply(c, which, value, right);
        point_at(p, end);
    }
    parser_ascend(p);
    return value;
}

int64_t parse_integer(Parser *p) { return parse_from(p, 0); }

int64_t parse_factor(Parser *p) { return parse_from(p, UNARY_LEVEL); }

bool parse_integer_operator(Parser *p, int64_t *left) {
    const char *place = scan_space(p->context);
    Operator which = scan_symbol(p->context, "//") ? FLOOR : scan_symbol(p->context, "%") ? MODULO : OPERATOR_COUNT;
    if (which == OPERATOR_COUNT) return false;
    int64_t right = parse_factor(p);
    const char *end = point_at(p, place);
    *left = apply(p->context, which, *left, right);
    point_at(p, end);
    return true;
}

Integers parse_integers(Parser *p) {
    Integers list = {0};
    do {
        int64_t value = parse_integer(p);
        PUSH(p->context, list, value);
    } while (scan_symbol(p->context, ","));
    return list;
}

bool is_integer_function(const Parser *p, Word name) { return function_named(p, name) >= 0; }
