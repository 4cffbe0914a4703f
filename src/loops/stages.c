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

/* Adds to the permutations that nothing has undone yet. False for a move that is no permutation or diagonal. */
static bool follow_order(Terms *t, Moves *open, Moves moves) {
    for (const Move *move = moves.items; move < moves.items + moves.count; move++) {
        const Term *term = move->term;
        if (term_is(term, IS_DIAGONAL)) continue;
        if (!term_is(term, IS_SELECTION | IS_SCATTERABLE) || term->rows != term->columns) return false;
        const Move *last = open->count ? &open->items[open->count - 1] : NULL;
        if (last && last->outer == move->outer && reinterned(t, transposed(t, last->term)) == reinterned(t, term))
            open->count--;
        else
            PUSH(t->context, *open, *move);
    }
    return true;
}

static bool can_fuse(Terms *t, const Stage *first, Moves between) {
    enum { MOST_MOVES = 4 * MAX_DIAGONALS };
    if (!first->boundary || first->boundary->kind != TERM_FUSED || !first->body || first->second_body) return false;
    Moves open = {0};
    return first->scatter.count + between.count <= MOST_MOVES && follow_order(t, &open, first->scatter) &&
           follow_order(t, &open, between) && open.count == 0;
}

static void add_body(Cutter *c, const Term *body, Shape result) {
    if (!c->open.body && c->stages.count && can_fuse(c->terms, &c->stages.items[c->stages.count - 1], c->waiting)) {
        c->open = c->stages.items[--c->stages.count];
        c->open.before_tag = c->open.scatter;
        c->open.scatter = (Moves){0};
        c->open.after_tag = c->waiting;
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

static Stages all_stages(Cutter *c) {
    if (c->open.body || c->waiting.count || c->stages.count == 0 ||
        (c->stages.items[c->stages.count - 1].has_joint && !c->stages.items[c->stages.count - 1].second_body))
        close_stage(c, NULL);
    return c->stages;
}

Stages stages_of(Terms *t, const Term *term, bool input_is_real) {
    Cutter cutter = {.terms = t, .shape = {term->columns, input_is_real}};
    add(&cutter, term, 1, 1);
    return all_stages(&cutter);
}

Stages stages_of_joined(Terms *t, const Term *first, const Term *second, bool input_is_real, bool mixes_parts) {
    Cutter cutter = {.terms = t, .shape = {first->columns, input_is_real}};
    add(&cutter, first, 1, 1);
    if (cutter.open.second_body) close_stage(&cutter, NULL); /* a stage has room for one tag */
    cutter.open.has_joint = true;
    close_stage(&cutter, boundary(t, TERM_FUSED, first->rows));
    cutter.shape.is_real &= !mixes_parts;
    add(&cutter, second, 1, 1);
    return all_stages(&cutter);
}
