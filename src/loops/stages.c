#include "loops/stages.h"

#include "base/integers.h"

typedef struct {
    Terms *terms;
    Stages stages;
    Stage open;    /* the last stage, if it has a body */
    Moves waiting; /* those since its body, or since the last boundary */
    int scatters;  /* how many of them belong to the open stage, whatever follows */
    Shape shape;   /* of the data so far */
} Cutter;

/* The waiting moves become the open stage's scatter, or with no stage open, a copy's gather. */
static void close_stage(Cutter *c, const Term *boundary) {
    *(c->open.body ? &c->open.scatter : &c->open.gather) = c->waiting;
    c->open.boundary = boundary;
    c->open.result = c->shape;
    PUSH(c->terms->context, c->stages, c->open);
    c->open = (Stage){0};
    c->waiting = (Moves){0};
    c->scatters = 0;
}

static bool can_fuse(const Stage *first, Moves between, const Term *second) {
    if (!first->boundary || first->boundary->kind != TERM_FUSED || !first->body || first->second_body ||
        first->scatter.count)
        return false;
    for (int i = 0; i < between.count; i++)
        if (!term_is(between.items[i].term, IS_DIAGONAL) || term_is(between.items[i].term, IS_SELECTION)) return false;
    Repeated a = outermost_loop(first->body), b = outermost_loop(second);
    return a.in_front && b.in_front && a.copies == b.copies && a.copies->kind == TERM_IDENTITY &&
           between.count <= MAX_DIAGONALS;
}

static void add_body(Cutter *c, const Term *body, Shape result) {
    if (!c->open.body && c->stages.count && can_fuse(&c->stages.items[c->stages.count - 1], c->waiting, body)) {
        c->open = c->stages.items[--c->stages.count];
        c->open.between = c->waiting;
        c->open.second_body = body;
        c->open.boundary = NULL;
        c->open.result = result;
        c->waiting = (Moves){0};
        return;
    }
    Moves gather = c->waiting;
    if (c->open.body) {
        c->open.scatter = (Moves){gather.items, c->scatters, c->scatters};
        if (c->scatters) gather = (Moves){gather.items + c->scatters, gather.count - c->scatters};
        c->open.result = gather.count ? gather.items[0].input : c->shape;
        PUSH(c->terms->context, c->stages, c->open);
    }
    c->open = (Stage){.gather = gather, .body = body, .result = result};
    c->waiting = (Moves){0};
    c->scatters = 0;
}

/* A product of selections is one map, unless digits can do it all. */
static bool is_one_map(const Term *term) {
    return term_is(term, IS_SELECTION | IS_PASS_FREE) && !term_is(term, IS_DIGITWISE);
}

static void add(Cutter *c, const Term *term, int64_t outer, int64_t inner) {
    Context *context = c->terms->context;
    if (term->kind == TERM_PRODUCT && !is_one_map(term)) {
        for (int64_t i = term->count - 1; i >= 0; i--) add(c, term->child[i], outer, inner);
        if (c->open.body && (is_streaming(term->child[0]) || folds(term->child[0], true)))
            c->scatters = c->waiting.count;
    } else if (term->kind == TERM_KRONECKER && term_is(term, IS_MOVE)) {
        const Term *left = term->child[0], *right = term->child[1];
        add(c, right, checked_product(context, outer, left->columns), inner);
        add(c, left, outer, checked_product(context, inner, right->rows));
    } else if (term->kind == TERM_KRONECKER && !as_repeated(term).body) {
        add(c, kron_as_product(c->terms, term), outer, inner);
    } else if (is_boundary(term)) {
        if (outer * inner == 1) close_stage(c, term);
    } else if (!is_repetition(term)) {
        Shape result = {checked_product(context, checked_product(context, outer, term->rows), inner),
                        result_is_real(term, c->shape.is_real)};
        if (term_is(term, IS_MOVE))
            PUSH(context, c->waiting, (Move){term, outer, c->shape});
        else
            add_body(c, term, result);
        c->shape = result;
    }
}

Stages stages_of(Terms *t, const Term *term, bool input_is_real) {
    Cutter cutter = {.terms = t, .shape = {term->columns, input_is_real}};
    add(&cutter, term, 1, 1);
    if (cutter.open.body || cutter.waiting.count || cutter.stages.count == 0) close_stage(&cutter, NULL);
    return cutter.stages;
}
