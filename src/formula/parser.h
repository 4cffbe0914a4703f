/* What the parts of the parser share: parse.c reads formulas, expression.c integers, entry.c numbers, literals.c their
 * lists, and scope.c names. There is no syntax tree: a definition with parameters, or the body of a range, is read
 * again for each value. */
#pragma once

#include "formula/scanner.h"
#include "formula/term.h"

typedef struct Binding Binding;

typedef struct {
    Terms *terms;
    Context *context;
    const char *text, *source; /* where the definitions are */
    Map definitions, calls;
    const Binding *bindings; /* the parameters and indices in scope, innermost first */
    int depth;
    int64_t work;
    bool is_idle; /* behind a && or || that is already decided: integers are read, but not computed */
} Parser;

/* A formula, or if that is NULL an integer. Only an if gives a number. */
typedef struct {
    const Term *term;
    int64_t integer;
    const Number *number;
} Meaning;

typedef LIST(int64_t) Integers;

const Term *parse_product(Parser *p);
int64_t parse_integer(Parser *p);
Integers parse_integers(Parser *p);
/* With no operator outside brackets but a power. */
int64_t parse_factor(Parser *p);
bool is_integer_function(const Parser *p, Word name);
/* One of the operators that only integers have, if it is next. */
bool parse_integer_operator(Parser *p, int64_t *left);
Number parse_number(Parser *p);
/* The arguments of perm, diag or matrix. */
const Term *parse_literal(Parser *p, TermKind kind, Word name);
/* A word that stands for other terms, or has names among its arguments. */
typedef struct {
    const char *name, *synopsis;
    const Term *(*parse)(Parser *p, Word name); /* its arguments */
} Shorthand;

/* NULL if there is none. */
const Shorthand *shorthand_named(Word name);

bool is_reserved(Word name);

/* False, with the cursor where it was, if no definition is next. */
bool parse_definition(Parser *p);
bool is_defined(const Parser *p, Word name);
/* Whether it is a parameter, an index or a defined integer. */
bool names_integer(const Parser *p, Word name);

/* The value of a name that has just been read, and of its arguments. It must be of the wanted sort. */
typedef enum { WANTS_FORMULA, WANTS_INTEGER, WANTS_EITHER, WANTS_NUMBER } Sort;
Meaning parse_use(Parser *p, Word name, Sort sort);

/* The arguments of if. Only the branch that is taken is read. */
Meaning parse_choice(Parser *p, Sort sort);

/* name = first..last, and what follows it once for each value:
 *
 *     for (IndexRange *i = parse_range(p); next_in_range(p, i);) ... */
typedef struct IndexRange IndexRange;
bool is_range_next(Parser *p);
IndexRange *parse_range(Parser *p);
bool next_in_range(Parser *p, IndexRange *range);

/* Each pair of these is a level of nesting. */
void parser_descend(Parser *p);
static inline void parser_ascend(Parser *p) { p->depth--; }

/* Counts against the limit on work that is out of proportion to the text. The unit is reading a byte. */
void parser_charge(Parser *p, int64_t work);

/* Constructors report their errors at the cursor, so it is moved to what they build for as long as they run. */
static inline const char *point_at(Parser *p, const char *place) {
    const char *previous = p->context->cursor;
    p->context->cursor = place;
    return previous;
}

#define FAIL_AT(p, place, ...) (point_at(p, place), context_fail((p)->context, WHORL_INVALID, __VA_ARGS__))
/* For "%.*s". */
#define SHOWN(word) ((word).length > 40 ? 40 : (int)(word).length), (word).start
