#include "gen/c/dialect.h"

#include <math.h>
#include <string.h>

const char *real_literal(Context *context, int real_bytes, double value) {
    if (is_fixed_point(real_bytes)) return formatted(context, "%d", q15_factor(value));
    bool is_single = real_bytes == sizeof(float);
    if (!isfinite(value))
        context_fail(context, WHORL_INVALID, "a number of the formula or its data is not finite as a %s",
                     real_type(real_bytes));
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

const char *index_at(Context *context, int real_bytes, Place place) {
    Speech s = {context};
    if (!is_fixed_point(real_bytes)) return element_at(s, place, 0);
    return formatted(context, "%s + (ptrdiff_t)%d * %s", element_at(s, place, 0), Q15_ONE, element_at(s, place, 1));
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

const char *shuffle_of_pairs(Speech s, const Dialect *floats, const char *first, const char *second,
                             const int *pattern) {
    Speech wide = {s.context, floats, sizeof(float), s.lanes / 2};
    int pairs[MAX_LANES];
    for (int i = 0; i < s.lanes; i += 2) {
        int pair = pairs[i / 2] = pattern[i] != NONE       ? pattern[i] / 2
                                  : pattern[i + 1] != NONE ? pattern[i + 1] / 2
                                                           : NONE;
        if (!pattern_fits(pattern + i, (int[]){2 * pair, 2 * pair + 1}, 2)) return NULL;
    }
    const char *sources[] = {first, second};
    for (int k = 0; k < 2 && sources[k]; k++)
        sources[k] = formatted(s.context, "(%s)%s", floats->type(wide), sources[k]);
    return formatted(s.context, "(%s)%s", s.dialect->type(s), floats->shuffle(wide, sources[0], sources[1], pairs));
}

bool pattern_fits(const int *pattern, const int *form, int lanes) {
    for (int i = 0; i < lanes; i++)
        if (pattern[i] != NONE && pattern[i] != form[i]) return false;
    return true;
}
