#include "formula/scanner.h"

#include "base/integers.h"

#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

const char *scan_space(Context *context) {
    for (;;) {
        context->cursor += strspn(context->cursor, " \t\r\n");
        if (*context->cursor != '#') return context->cursor;
        context->cursor += strcspn(context->cursor, "\r\n");
    }
}

bool scan_symbol(Context *context, const char *symbol) {
    size_t length = strlen(symbol);
    if (strncmp(scan_space(context), symbol, length) != 0) return false;
    context->cursor += length;
    return true;
}

void fail_expecting(Context *context, const char *wanted) {
    const char *found = scan_space(context);
    if (!*found) context_fail(context, WHORL_INVALID, "expected %s, but the formula ends", wanted);
    int length = 1;
    while ((found[length] & 0xC0) == 0x80) length++;
    if (length > 1 && length == __builtin_clz(~((unsigned)(unsigned char)*found << 24)))
        context_fail(context, WHORL_INVALID, "expected %s, not '%.*s'", wanted, length, found);
    if (strncmp(found, "//", 2) == 0 || strncmp(found, "/*", 2) == 0)
        context_fail(context, WHORL_INVALID, "expected %s; comments start with #", wanted);
    if (*found < ' ' || *found > '~')
        context_fail(context, WHORL_INVALID, "expected %s, not the byte 0x%02X", wanted, (unsigned char)*found);
    context_fail(context, WHORL_INVALID, "expected %s, not '%c'", wanted, *found);
}

void expect_symbol(Context *context, const char *symbol) {
    if (!scan_symbol(context, symbol)) fail_expecting(context, (const char[]){'\'', *symbol, '\'', '\0'});
}

Word scan_word(Context *context) {
    const char *start = scan_space(context);
    if (is_letter(*start))
        while (is_letter(*context->cursor) || is_digit(*context->cursor)) context->cursor++;
    return (Word){start, (size_t)(context->cursor - start)};
}

bool word_is(Word word, const char *name) {
    return name && strlen(name) == word.length && memcmp(word.start, name, word.length) == 0;
}

int64_t scan_integer(Context *context) {
    bool negative = scan_symbol(context, "-");
    const char *digit = scan_space(context);
    if (!is_digit(*digit)) fail_expecting(context, "an integer");
    int64_t value = 0;
    for (; is_digit(*digit); digit++) {
        value = 10 * value + (*digit - '0');
        if (value > MAX_SIZE) context_fail(context, WHORL_TOO_LARGE, "this integer is past the limit of 2^48");
    }
    context->cursor = digit;
    return negative ? -value : value;
}

Complex scan_decimal(Context *context) {
    const char *start = scan_space(context), *end = start;
    long double value = is_digit(*start) || *start == '.' ? decimal_parse(context, start, &end) : 1;
    bool imaginary = *end == 'i' || *end == 'j';
    if (end + imaginary == start || is_letter(end[imaginary])) fail_expecting(context, "a number");
    context->cursor = end + imaginary;
    return imaginary ? (Complex){0, value} : (Complex){value, 0};
}
