#include "cli/report.h"

#include "base/q15.h"
#include "formula/syntax.h"

#include <math.h>
#include <stdio.h>

/* Each unit is a thousand of the one before. */
static Quantity in_units(double value, const char *const *units, int count) {
    int unit = 0;
    for (; value >= 999.5 && unit + 1 < count; unit++) value /= 1000;
    Quantity text;
    snprintf(text.bytes, sizeof text.bytes, value < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
    return text;
}

Quantity time_text(double seconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return in_units(1e9 * seconds, units, LENGTH(units));
}

Quantity bytes_text(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return in_units(bytes, units, LENGTH(units));
}

void print_heading(Context *context, const Term *rewritten, const Target *target) {
    Text outline = text_create(context);
    formula_print_outline(&outline, rewritten, 2);
    printf("%-10s%s\n", "formula", outline.bytes);
    printf("%-10s%s, %s, %s\n", "machine", target->machine.name, code_name(&target->machine),
           type_name(target->real_bytes));
}

double nominal_flops(const Term *term) {
    if (is_transform(term)) return (is_dft(term) ? 5 : 2.5) * (double)term->param[0] * log2((double)term->param[0]);
    double flops = 0;
    for (int64_t i = 0; has_children(term) && term->kind != TERM_TABLE && i < term->count; i++)
        flops += nominal_flops(term->child[i]) * (term->kind == TERM_KRONECKER ? (double)term->child[!i]->rows : 1);
    return flops;
}
