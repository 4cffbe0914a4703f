#include "machine/sizes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT_BITS = 10 };
static const char units[] = "KMGT";

double size_parse(const char *text) {
    char *end = NULL;
    double bytes = strtod(text, &end);
    if (end == text) return NAN;
    end += strspn(end, " \t");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) bytes = ldexp(bytes, UNIT_BITS * (int)(unit - units + 1));
    end += unit ? 1 + (end[1] == 'i') : 0;
    return end[*end == 'B'] ? NAN : bytes;
}

void size_print(Text *text, int64_t bytes) {
    int unit = 0;
    for (; bytes > 0 && bytes % (1 << UNIT_BITS) == 0 && units[unit]; unit++) bytes >>= UNIT_BITS;
    text_print(text, "%lld", (long long)bytes);
    if (unit) text_print(text, "%c", units[unit - 1]);
}
