#include "formula/atoms.h"
#include "formula/operands.h"
#include "formula/syntax.h"

typedef struct {
    int uses;
    int number; /* of its name, once it is defined */
    bool visited;
} Sharing;

typedef struct {
    Text *text;
    Map sharing;
    int kernels, others;
} Printer;

static void print_term(Printer *p, const Term *term, int depth);

static void print_atom(Text *text, const Term *term) {
    const Spelling *spelling = spelling_of(term->kind);
    int count = integers_written(term);
    const char *name = spelling->name;
    if (term->kind == TERM_WINDOW && count == 2) name = term->rows > term->columns ? "pad" : "trunc";
    text_print(text, "%s", name);
    for (int i = 0; i < count; i++) text_print(text, "%c%lld", i ? ',' : '(', (long long)term->param[i]);
    text_print(text, ")");
}

static void print_entries(Text *text, const Term *term) {
    bool has_rows = term->kind == TERM_MATRIX;
    for (int64_t i = 0; i < term->count; i++) {
        if (i > 0) text_print(text, ",");
        if (has_rows && i % term->columns == 0) text_print(text, "[");
        if (term->kind == TERM_PERMUTATION)
            text_print(text, "%lld", (long long)term->indices[i]);
        else
            number_print(text, &term->numbers[i]);
        if (has_rows && (i + 1) % term->columns == 0) text_print(text, "]");
    }
}

static char name_letter(const Term *term) { return term->kind == TERM_KERNEL ? 'k' : 'a'; }

static int name_number(const Printer *p, const Term *term) {
    const Sharing *sharing = map_find(&p->sharing, (uint64_t)term->id);
    return sharing ? sharing->number : 0;
}

static bool is_infix(const Term *term) { return term->kind == TERM_PRODUCT || term->kind == TERM_KRONECKER; }

static void print_children(Printer *p, const Term *term, int depth) {
    const char *separator = term->kind == TERM_PRODUCT ? " * " : term->kind == TERM_KRONECKER ? " x " : ", ";
    if (term->kind == TERM_IMPORT) text_print(p->text, "%s, ", imported_name(term));
    for (int i = 0; i < leading_integers(term); i++) text_print(p->text, "%lld, ", (long long)term->param[i]);
    for (int64_t i = 0; i < term->count; i++) {
        const Term *child = term->child[i];
        bool parenthesised = is_infix(term) && is_infix(child) && !name_number(p, child);
        text_print(p->text, "%s%s", i ? separator : "", parenthesised ? "(" : "");
        print_term(p, child, depth - 1);
        if (parenthesised) text_print(p->text, ")");
    }
    for (int i = 0; i < trailing_integers(term); i++) text_print(p->text, ", %lld", (long long)term->param[i]);
}

static void print_body(Printer *p, const Term *term, int depth) {
    if (term->kind < TERM_PERMUTATION) {
        print_atom(p->text, term);
        return;
    }
    if (term->kind == TERM_DATA) {
        text_print(p->text, "%sdata(%s,%lld)", term_is(term, KEEPS_REAL) ? "" : "c", data_name(term),
                   (long long)term->rows);
        return;
    }
    if (!is_infix(term)) text_print(p->text, "%s(", spelling_of(term->kind)->name);
    if (depth <= 0)
        text_print(p->text, "...");
    else if (has_children(term))
        print_children(p, term, depth);
    else
        print_entries(p->text, term);
    if (!is_infix(term)) text_print(p->text, ")");
}

static void print_term(Printer *p, const Term *term, int depth) {
    int number = name_number(p, term);
    if (number)
        text_print(p->text, "%c%d", name_letter(term), number);
    else
        print_body(p, term, depth);
}

static void count_uses(Printer *p, const Term *term) {
    void **place = map_place(p->text->context, &p->sharing, (uint64_t)term->id);
    if (!*place) *place = NEW(p->text->context, Sharing, 1);
    if (((Sharing *)*place)->uses++ > 0 || !has_children(term)) return;
    for (int64_t i = 0; i < term->count; i++) count_uses(p, term->child[i]);
}

static void define_names_within(Printer *p, const Term *term) {
    for (int64_t i = 0; has_children(term) && i < term->count; i++) {
        const Term *child = term->child[i];
        Sharing *sharing = map_find(&p->sharing, (uint64_t)child->id);
        if (sharing->visited) continue;
        sharing->visited = true;
        define_names_within(p, child);
        if (child->kind != TERM_KERNEL && (sharing->uses == 1 || child->kind < TERM_PERMUTATION)) continue;
        sharing->number = child->kind == TERM_KERNEL ? ++p->kernels : ++p->others;
        text_print(p->text, "%c%d = ", name_letter(child), sharing->number);
        print_body(p, child, MAX_TERM_DEPTH);
        text_print(p->text, ";\n");
    }
}

void formula_print(Text *text, const Term *term) {
    Printer printer = {.text = text};
    count_uses(&printer, term);
    define_names_within(&printer, term);
    print_body(&printer, term, MAX_TERM_DEPTH);
}

void formula_print_outline(Text *text, const Term *term, int depth) {
    print_body(&(Printer){.text = text}, term, depth);
}
