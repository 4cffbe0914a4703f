#include "gen/c/dialect.h"

#include <math.h>
#include <string.h>

const char *real_literal(Context *context, int real_bytes, double value) {
    bool is_single = real_bytes == sizeof(float);
    if (!isfinite(value))
        context_fail(context, WHORL_INVALID, "a constant of the formula overflows a %s", real_type(real_bytes));
    const char *digits = formatted(context, "%.*g", is_single ? 9 : 17, value);
    return formatted(context, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", is_single ? "f" : "");
}

const char *element_at(Speech s, Place place, int lane) {
    int length = (int)strlen(place.terms);
    long long offset = place.offset + lane;
    if (length && offset <= 0)
        return formatted(s.context, offset ? "%s[%.*s - %lld]" : "%s[%.*s]", place.pointer, length - (int)strlen(" + "),
                         place.terms, -offset);
    return formatted(s.context, "%s[%s%lld]", place.pointer, place.terms, offset);
}

const char *comma_separated(Context *context, const char *const *items, int count) {
    Text text = text_create(context);
    for (int i = 0; i < count; i++) text_print(&text, "%s%s", i ? ", " : "", items[i]);
    return text.bytes;
}

const char *compound_literal(Speech s, const char *const *reals) {
    return formatted(s.context, "((%s){%s})", s.dialect->type(s), comma_separated(s.context, reals, s.lanes));
}

const char *alternating_signs(Speech s, double even) {
    const char *signs[MAX_LANES];
    for (int i = 0; i < s.lanes; i++) signs[i] = real_literal(s.context, s.real_bytes, i % 2 ? -even : even);
    return s.dialect->assemble(s, signs);
}

bool pattern_fits(const int *pattern, const int *form, int lanes) {
    for (int i = 0; i < lanes; i++)
        if (pattern[i] != NONE && pattern[i] != form[i]) return false;
    return true;
}
