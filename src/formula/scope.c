/* Definitions, their calls, and ranges of indices. */
#include "formula/parser.h"

#include "base/integers.h"

#include <string.h>

/* A few tenths of a second. */
enum { MAX_WORK = 1 << 24, LEAST_WORK = 8, MAX_ARGUMENTS = 16 };

struct Binding {
    Word name; /* empty for a parameter that is a fixed integer */
    int64_t value;
    const Binding *outer;
};

typedef struct {
    Binding parameters[MAX_ARGUMENTS];
    int fixed; /* how many of them */
    const char *body;
} Clause;

typedef struct Named {
    Word name;
    int arity;
    Meaning meaning; /* if that is 0 */
    LIST(Clause) clauses;
    struct Named *same_hash;
} Named;

typedef struct Call {
    const Named *named;
    Integers arguments;
    Meaning meaning;
    const struct Call *same_hash;
} Call;

void parser_descend(Parser *p) {
    if (++p->depth > MAX_TERM_DEPTH)
        context_fail(p->context, WHORL_TOO_LARGE, "the formula is nested more than %d deep%s", MAX_TERM_DEPTH,
                     p->context->within ? "; does the recursion end?" : "");
}

void parser_charge(Parser *p, int64_t work) {
    p->work += min64(max64(work, LEAST_WORK), MAX_WORK + 1);
    if (p->work > MAX_WORK)
        context_fail(p->context, WHORL_TOO_LARGE, "the formula's calls and ranges take more than 2^24 steps to expand");
}

static bool same_word(Word a, Word b) { return a.length == b.length && memcmp(a.start, b.start, a.length) == 0; }

static uint64_t name_hash(Word name) { return hash_bytes(0, name.start, name.length); }

static Named *named(const Parser *p, Word name) {
    Named *found = map_find(&p->definitions, name_hash(name));
    while (found && !same_word(found->name, name)) found = found->same_hash;
    return found;
}

static const Binding *binding_of(const Parser *p, Word name) {
    const Binding *found = name.length ? p->bindings : NULL;
    while (found && !same_word(found->name, name)) found = found->outer;
    return found;
}

bool is_defined(const Parser *p, Word name) { return named(p, name) != NULL; }

bool names_integer(const Parser *p, Word name) {
    const Named *found = named(p, name);
    return binding_of(p, name) || (found && !found->arity && !found->meaning.term);
}

/* That of the first operand, which a call or a choice only shows when it is expanded. */
static Sort sort_of_next(Parser *p) {
    Context *c = p->context;
    const char *start = c->cursor;
    while (scan_symbol(c, "(")) continue;
    Word name = scan_word(c);
    bool is_integer = name.length ? is_integer_function(p, name) : *c->cursor && strchr("-!0123456789", *c->cursor);
    parser_descend(p);
    if (word_is(name, "if") && scan_symbol(c, "("))
        is_integer = !parse_choice(p, WANTS_EITHER).term;
    else if (name.length && (named(p, name) || binding_of(p, name)))
        is_integer = !parse_use(p, name, WANTS_EITHER).term;
    parser_ascend(p);
    if (word_is(name, "if")) parser_charge(p, c->cursor - start);
    point_at(p, start);
    return is_integer ? WANTS_INTEGER : WANTS_FORMULA;
}

static Meaning parse_as(Parser *p, Sort sort) {
    if (sort == WANTS_NUMBER) {
        Number number = parse_number(p);
        return (Meaning){.number = COPY(p->context, Number, &number, 1)};
    }
    if (sort == WANTS_EITHER) sort = sort_of_next(p);
    return sort == WANTS_FORMULA ? (Meaning){.term = parse_product(p)} : (Meaning){.integer = parse_integer(p)};
}

static bool is_assignment(const char *at) { return at[0] == '=' && at[1] != '='; }

/* Up to a closing bracket, a lone = or one of the stops, outside all brackets. */
static void skip_to(Parser *p, const char *stops) {
    Context *c = p->context;
    for (int64_t open = 0; *scan_space(c); c->cursor++) {
        char next = *c->cursor;
        if (open == 0 && (strchr(")]", next) || strchr(stops, next) || is_assignment(c->cursor))) return;
        open += (next == '(' || next == '[') - (next == ')' || next == ']');
        c->cursor += strchr("=<>!", next) && c->cursor[1] == '=';
    }
}

Meaning parse_choice(Parser *p, Sort sort) {
    bool holds = parse_integer(p) != 0;
    Meaning meaning = {0};
    for (int branch = 0; branch < 2; branch++) {
        expect_symbol(p->context, ",");
        if (holds == (branch == 0))
            meaning = parse_as(p, sort);
        else
            skip_to(p, ",;");
    }
    return meaning;
}

static Named *add_name(Parser *p, Named definition) {
    void **place = map_place(p->context, &p->definitions, name_hash(definition.name));
    definition.same_hash = *place;
    return *place = COPY(p->context, Named, &definition, 1);
}

/* Whether the clause serves all that the given values ask: their fixed ones are its own. */
static bool matches(const Clause *clause, const Binding *given, int count) {
    for (int i = 0; i < count; i++)
        if (!clause->parameters[i].name.length &&
            (given[i].name.length || given[i].value != clause->parameters[i].value))
            return false;
    return true;
}

static int parse_parameters(Parser *p, Clause *clause) {
    int count = 0;
    do {
        Binding parameter = {scan_word(p->context)};
        if (count == MAX_ARGUMENTS)
            FAIL_AT(p, parameter.name.start, "there are more than %d parameters", MAX_ARGUMENTS);
        if (!parameter.name.length) parameter.value = scan_integer(p->context);
        for (int i = 0; i < count && parameter.name.length; i++)
            if (same_word(clause->parameters[i].name, parameter.name))
                FAIL_AT(p, parameter.name.start, "two parameters have this name");
        clause->fixed += !parameter.name.length;
        clause->parameters[count++] = parameter;
    } while (scan_symbol(p->context, ","));
    expect_symbol(p->context, ")");
    return count;
}

static void parse_clause(Parser *p, Word name) {
    Clause clause = {0};
    int arity = parse_parameters(p, &clause);
    expect_symbol(p->context, "=");
    clause.body = p->context->cursor;
    skip_to(p, ";");
    Named *definition = named(p, name);
    if (!definition) definition = add_name(p, (Named){name, arity});
    if (definition->arity != arity)
        FAIL_AT(p, name.start, "%.*s was defined with %d parameters, not %d", SHOWN(name), definition->arity, arity);
    parser_charge(p, definition->clauses.count);
    for (const Clause *other = definition->clauses.items; other < definition->clauses.items + definition->clauses.count;
         other++)
        if (other->fixed == clause.fixed && matches(other, clause.parameters, arity))
            FAIL_AT(p, name.start, "%.*s is already defined for these arguments", SHOWN(name));
    PUSH(p->context, definition->clauses, clause);
}

bool parse_definition(Parser *p) {
    Context *c = p->context;
    Word name = scan_word(c);
    bool has_parameters = name.length && scan_symbol(c, "(");
    const char *parameters = c->cursor;
    if (has_parameters) skip_to(p, "");
    if (!name.length || (has_parameters && !scan_symbol(c, ")")) || !scan_symbol(c, "=")) {
        point_at(p, name.start);
        return false;
    }
    if (is_reserved(name)) FAIL_AT(p, name.start, "this name is taken by a word of the language");
    if (named(p, name) && !(has_parameters && named(p, name)->arity))
        FAIL_AT(p, name.start, "this name is already taken");
    if (has_parameters) {
        point_at(p, parameters);
        parse_clause(p, name);
    } else {
        add_name(p, (Named){name, .meaning = parse_as(p, WANTS_EITHER)});
        if (*c->cursor == '.')
            FAIL_AT(p, name.start, "only integers and formulas have names; diag(0.5) is a number as a formula");
    }
    expect_symbol(c, ";");
    return true;
}

static const char *call_text(const Parser *p, const Call *call) {
    const char *text = formatted(p->context, "%.*s", SHOWN(call->named->name));
    for (int i = 0, count = call->arguments.count; i < count; i++)
        text = formatted(p->context, "%s%c%lld%s", text, i ? ',' : '(', (long long)call->arguments.items[i],
                         i + 1 < count ? "" : ")");
    return text;
}

/* The one with the most fixed arguments wins, and then the first. */
static const Clause *clause_for(Parser *p, const Call *call, const Binding *given) {
    const Clause *best = NULL;
    parser_charge(p, call->named->clauses.count);
    for (int i = 0; i < call->named->clauses.count; i++) {
        const Clause *clause = &call->named->clauses.items[i];
        if (matches(clause, given, call->arguments.count) && (!best || clause->fixed > best->fixed)) best = clause;
    }
    return best;
}

static Meaning expand(Parser *p, const Call *call, Word use, Sort sort) {
    enum { WORK_OF_A_CALL = 64 };
    Context *c = p->context;
    int count = call->arguments.count;
    Binding *bound = NEW(c, Binding, count);
    for (int i = 0; i < count; i++) bound[i].value = call->arguments.items[i];
    const Clause *clause = clause_for(p, call, bound);
    if (!clause) FAIL_AT(p, use.start, "no definition covers %s", call_text(p, call));
    for (int i = 0; i < count; i++)
        bound[i] = (Binding){clause->parameters[i].name, bound[i].value, i ? &bound[i - 1] : NULL};
    const Binding *outer = p->bindings;
    const char *within = c->within, *text = c->text, *source = c->source, *resume = point_at(p, clause->body);
    c->text = p->text;
    c->source = p->source;
    p->bindings = &bound[count - 1];
    c->within = call_text(p, call);
    parser_descend(p);
    Meaning meaning = parse_as(p, sort);
    parser_ascend(p);
    expect_symbol(c, ";");
    int64_t length = point_at(p, resume) - clause->body;
    c->within = within;
    c->text = text;
    c->source = source;
    p->bindings = outer;
    parser_charge(p, WORK_OF_A_CALL + length);
    return meaning;
}

static Meaning parse_call(Parser *p, const Named *definition, Word name, Sort sort) {
    expect_symbol(p->context, "(");
    Call call = {definition, parse_integers(p)};
    expect_symbol(p->context, ")");
    if (call.arguments.count != definition->arity)
        FAIL_AT(p, name.start, "%.*s takes %d argument%s, not %d", SHOWN(name), definition->arity,
                definition->arity > 1 ? "s" : "", call.arguments.count);
    if (p->is_idle) return (Meaning){0};
    size_t bytes = (size_t)definition->arity * sizeof(int64_t);
    uint64_t hash = hash_bytes(name_hash(name), call.arguments.items, bytes);
    for (const Call *known = map_find(&p->calls, hash); known; known = known->same_hash)
        if (known->named == definition && memcmp(known->arguments.items, call.arguments.items, bytes) == 0)
            return known->meaning;
    call.meaning = expand(p, &call, name, sort);
    void **place = map_place(p->context, &p->calls, hash);
    call.same_hash = *place;
    *place = COPY(p->context, Call, &call, 1);
    return call.meaning;
}

Meaning parse_use(Parser *p, Word name, Sort sort) {
    const Named *definition = named(p, name);
    const Binding *binding = sort != WANTS_FORMULA || !definition ? binding_of(p, name) : NULL;
    if (!binding && !definition) FAIL_AT(p, name.start, "expected an integer, but '%.*s' names none", SHOWN(name));
    Meaning meaning = binding             ? (Meaning){.integer = binding->value}
                      : definition->arity ? parse_call(p, definition, name, sort)
                                          : definition->meaning;
    if (sort == (meaning.term ? WANTS_INTEGER : WANTS_FORMULA))
        FAIL_AT(p, name.start, "'%.*s' is %s", SHOWN(name),
                meaning.term ? "a formula, not an integer" : "an integer, not a formula; scale by diag(c) x I(n)");
    return meaning;
}

struct IndexRange {
    Binding index;
    int64_t last;
    const char *body;
};

bool is_range_next(Parser *p) {
    Word name = scan_word(p->context);
    bool is_range = name.length && is_assignment(scan_space(p->context));
    point_at(p, name.start);
    return is_range;
}

IndexRange *parse_range(Parser *p) {
    Context *c = p->context;
    if (!is_range_next(p)) fail_expecting(c, "a range such as i = 0..7");
    Word name = scan_word(c);
    expect_symbol(c, "=");
    int64_t first = parse_integer(p);
    if (!scan_symbol(c, "..")) fail_expecting(c, "'..'");
    int64_t last = parse_integer(p);
    expect_symbol(c, ",");
    if (last < first) FAIL_AT(p, name.start, "the range from %lld to %lld is empty", (long long)first, (long long)last);
    const char *body = point_at(p, name.start);
    if (last - first >= MAX_WORK / LEAST_WORK) parser_charge(p, MAX_WORK + 1);
    point_at(p, body);
    return COPY(c, IndexRange, (&(IndexRange){{name, first - 1, p->bindings}, last, body}), 1);
}

bool next_in_range(Parser *p, IndexRange *range) {
    if (p->bindings == &range->index) parser_charge(p, p->context->cursor - range->body);
    bool has_next = range->index.value++ < range->last;
    p->bindings = has_next ? &range->index : range->index.outer;
    if (has_next) point_at(p, range->body);
    return has_next;
}
