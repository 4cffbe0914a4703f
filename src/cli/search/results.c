#include "cli/search/results.h"

#include "formula/atoms.h"
#include "formula/syntax.h"
#include "gen/embedded.h"

#include <limits.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { MOST_IN_DETAIL = 64, LONGEST_CODE = 96 << 10, MOST_TYPESET = 1500 };

/* A file's name need not be UTF-8, but JSON must. */
static void print_json_string(Text *text, const char *string) {
    locale_t previous = uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
    text_print(text, "\"");
    for (const char *c = string, *end = strchr(string, '\0'); c < end;) {
        size_t length = *c & 0x80 ? mbrlen(c, (size_t)(end - c), &(mbstate_t){0}) : 1;
        if (length > MB_LEN_MAX)
            text_print(text, "\\ufffd");
        else if (*c == '\n')
            text_print(text, "\\n");
        else if ((unsigned char)*c < ' ' || strchr("\"\\<>&", *c))
            text_print(text, "\\u%04x", *c);
        else
            text_append(text, c, length);
        c += length > MB_LEN_MAX ? 1 : length;
    }
    text_print(text, "\"");
    locale_t own = uselocale(previous);
    if (own != previous) freelocale(own);
}

static void print_text_member(Text *text, const char *key, const char *value) {
    text_print(text, "\"%s\": ", key);
    if (value)
        print_json_string(text, value);
    else
        text_print(text, "null");
}

/* [name, [integers], children...], until the budget of terms is spent. */
static void print_tree(Text *text, const Term *term, int *budget) {
    const Spelling *spelling = spelling_of(term->kind);
    const char *name = term->kind == TERM_IMPORT    ? imported_name(term)
                       : term->kind == TERM_PRODUCT ? "*"
                       : spelling->name             ? spelling->name
                                                    : "x";
    bool is_opened = has_children(term) && term->kind != TERM_IMPORT && term->kind != TERM_TABLE &&
                     (*budget -= (int)term->count) > 0;
    text_print(text, "[\"%s\", [",
               is_opened || !has_children(term) || term->kind == TERM_IMPORT || term->kind == TERM_TABLE ? name : "…");
    int count = term->kind < TERM_PERMUTATION ? integers_written(term) : is_opened ? leading_integers(term) : 0;
    for (int i = 0; i < count; i++) text_print(text, "%s%lld", i ? ", " : "", (long long)term->param[i]);
    if (!is_opened && !count) text_print(text, "%lld", (long long)term->rows);
    text_print(text, "]");
    for (int64_t i = 0; is_opened && i < term->count; i++) {
        text_print(text, ", ");
        print_tree(text, term->child[i], budget);
    }
    text_print(text, "]");
}

typedef struct {
    Text *text;
    const Workbench *bench;
    const Candidate *candidate;
} Details;

static void print_details(Context *context, void *argument) {
    const Details *d = argument;
    Terms terms = terms_extending(context, &d->bench->call->terms);
    Request request = request_with(d->bench, formula_parse(&terms, d->candidate->finished));
    Compilation compiled = pipeline_compile(&terms, &request);
    Wishes wishes = d->bench->wishes;
    wishes.omits_tables = true;
    Text code = generate_standalone(&terms, &d->bench->request, compiled, &wishes).source, flow = text_create(context);
    if (code.length > LONGEST_CODE) {
        const char *loops = strstr(code.bytes, formatted(context, "static int %s_run(", wishes.name));
        code.bytes = (char *)formatted(context, "%.*s\n\n/* ... %zu more bytes of kernels ... */\n\n%s", LONGEST_CODE,
                                       code.bytes, code.length - LONGEST_CODE, loops);
    }
    print_data_flow(&flow, compiled.formula, &compiled.program);
    text_print(d->text, ", \"flow\": %s, ", flow.bytes);
    print_text_member(d->text, "code", code.bytes);
}

static void print_candidate(Text *text, const Workbench *bench, int rank, bool with_details) {
    const Candidate *c = &bench->candidates.items[rank];
    text_print(text, "%s\n  {\"rank\": %d, ", rank ? "," : "", rank + 1);
    print_text_member(text, "name", c->name);
    text_print(text, ", ");
    print_text_member(text, "failure", c->failure);
    if (!c->failure) {
        text_print(text,
                   ", \"seconds\": %.6g, \"bound_seconds\": %s, \"roundings\": %.3g, \"operations\": %.0f, "
                   "\"table_bytes\": %lld, \"workspace_bytes\": %lld, ",
                   c->seconds, c->bound > 0 ? formatted(text->context, "%.6g", c->bound) : "null", c->roundings,
                   c->work.total.operations, (long long)c->table_bytes, (long long)c->workspace_bytes);
        print_text_member(text, "rules", c->rules);
    }
    if (!c->failure && !with_details) {
        text_print(text, ", ");
        print_text_member(text, "formula", c->finished);
    }
    if (with_details) {
        text_print(text, ", \"tree\": ");
        print_tree(text, c->readable, &(int){MOST_TYPESET});
    }
    if (with_details && !c->failure && rank < MOST_IN_DETAIL)
        context_run_nested(text->context, print_details, &(Details){text, bench, c});
    text_print(text, "}");
}

void print_results_as_json(Text *text, const Workbench *bench, bool with_details) {
    const Target *target = &bench->request.target;
    Text problem = text_create(text->context);
    formula_print_outline(&problem, bench->request.formula, 3);
    const char *members[][2] = {{"problem", problem.bytes},
                                {"file", bench->call->options.formula_file},
                                {"machine", target->machine.name},
                                {"target", code_name(&target->machine)},
                                {"type", type_name(target->real_bytes)},
                                {"compiler", bench->toolchain ? bench->toolchain->compiler : NULL}};
    text_print(text, "{");
    for (int i = 0; i < LENGTH(members); i++) {
        print_text_member(text, members[i][0], members[i][1]);
        text_print(text, ", ");
    }
    text_print(text, "\"threads\": %d, \"in_place\": %s, \"complete\": %s, \"candidates\": [", bench->request.threads,
               bench->request.arrays.in_place ? "true" : "false", bench->is_complete ? "true" : "false");
    for (int i = 0; i < bench->candidates.count; i++) print_candidate(text, bench, i, with_details);
    text_print(text, "]}\n");
}

void print_results_as_page(Text *text, const Workbench *bench) {
    Text json = text_create(text->context);
    print_results_as_json(&json, bench, true);
    TEMPLATE(text, "report.html", json.bytes);
}
