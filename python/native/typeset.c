#include "typeset.h"

#include "formula/atoms.h"
#include "formula/operands.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 120, MOST_ENTRIES_IN_A_ROW = 8 };

typedef struct {
    Text text;
    int terms_left;
} Page;

static void set_name(Text *text, const char *font, const char *name) {
    text_print(text, "\\%s{", font);
    for (; *name; name++) text_print(text, *name == '_' ? "\\%c" : "%c", *name);
    text_print(text, "}");
}

static const char *decimal(Context *context, double value) {
    const char *digits = formatted(context, "%.4g", value), *e = strchr(digits, 'e');
    return e ? formatted(context, "%.*s \\cdot 10^{%ld}", (int)(e - digits), digits, strtol(e + 1, NULL, 10)) : digits;
}

static void set_number(Text *text, const Number *number) {
    long long n = number->n, k = number->k;
    double re = (double)number->value.re, im = (double)number->value.im;
    if (number->form == NUMBER_RATIO)
        text_print(text, "\\tfrac{%lld}{%lld}", k, n);
    else if (number->form == NUMBER_ROOT)
        text_print(text, "\\omega_{%lld}^{%lld}", n, k);
    else if (im == 0 || re == 0)
        text_print(text, "%s%s", decimal(text->context, re + im), im == 0 ? "" : "i");
    else
        text_print(text, "%s%s%si", decimal(text->context, re), im < 0 ? "" : "+", decimal(text->context, im));
}

static void set_entries(Text *text, const Term *term) {
    bool is_matrix = term->kind == TERM_MATRIX;
    int64_t rows = is_matrix ? term->rows : 1;
    if (!is_matrix) set_name(text, "operatorname", spelling_of(term->kind)->name);
    text_print(text, is_matrix ? "\\begin{bmatrix}" : "(");
    for (int64_t i = 0; i < rows && i <= MOST_ENTRIES_IN_A_ROW; i++)
        for (int64_t j = 0; j < term->columns && j <= MOST_ENTRIES_IN_A_ROW; j++) {
            text_print(text, "%s", j ? (is_matrix ? " & " : ", ") : i ? " \\\\ " : "");
            if (i == MOST_ENTRIES_IN_A_ROW || j == MOST_ENTRIES_IN_A_ROW)
                text_print(text, "\\cdots");
            else if (term->kind == TERM_PERMUTATION)
                text_print(text, "%lld", (long long)term->indices[j]);
            else
                set_number(text, &term->numbers[i * term->columns + j]);
        }
    text_print(text, is_matrix ? "\\end{bmatrix}" : ")");
}

/* L and T have their size above, as in the textbooks. */
static void set_atom(Text *text, const Term *atom) {
    int first = atom->kind == TERM_STRIDE || atom->kind == TERM_TWIDDLE;
    set_name(text, "mathrm", spelling_of(atom->kind)->name);
    if (first) text_print(text, "^{%lld}", (long long)atom->param[0]);
    for (int i = first; i < integers_written(atom); i++)
        text_print(text, "%s%lld", i > first ? "," : "_{", (long long)atom->param[i]);
    text_print(text, "}");
}

static const char *operator_of(const Term *term) {
    return term->kind == TERM_PRODUCT      ? " \\, "
           : term->kind == TERM_KRONECKER  ? " \\otimes "
           : term->kind == TERM_DIRECT_SUM ? " \\oplus "
                                           : NULL;
}

static void set_term(Page *page, const Term *term);

static void set_children(Page *page, const Term *term) {
    Text *text = &page->text;
    const char *between = operator_of(term);
    if (!between) set_name(text, "operatorname", spelling_of(term->kind)->name);
    int integers = leading_integers(term) + trailing_integers(term);
    for (int i = 0; i < integers; i++)
        text_print(text, "%s%lld%s", i ? "," : "_{", (long long)term->param[i], i == integers - 1 ? "}" : "");
    if (!between) text_print(text, "\\left(");
    for (int64_t i = 0; i < term->count; i++) {
        if (i) text_print(text, "%s", between ? between : ", ");
        if (page->terms_left <= 0) {
            text_print(text, "\\cdots");
            break;
        }
        bool is_enclosed = between && operator_of(term->child[i]) && term->child[i]->kind != term->kind;
        if (is_enclosed) text_print(text, "\\left(");
        set_term(page, term->child[i]);
        if (is_enclosed) text_print(text, "\\right)");
    }
    if (!between) text_print(text, "\\right)");
}

static void set_term(Page *page, const Term *term) {
    page->terms_left--;
    if (has_children(term))
        set_children(page, term);
    else if (term->kind == TERM_DATA)
        set_name(&page->text, "mathit", data_name(term));
    else
        (term->kind < TERM_PERMUTATION ? set_atom : set_entries)(&page->text, term);
}

const char *typeset(Context *context, const Term *formula) {
    Page page = {text_create(context), MOST_TERMS};
    set_term(&page, formula);
    return page.text.bytes;
}
