#include "loops/stages.h"

#include "base/integers.h"

/* Keeps the work on a long run of diagonals linear, at the price of a copy. */
enum { MAX_DIAGONALS_AT_ONE_END = 4 };
enum { USUAL_STEPS = 16 };

typedef enum { STEP_MOVE, STEP_COMPUTE, STEP_BOUNDARY } StepKind;

typedef struct {
    StepKind kind;
    Move move;
    int64_t length; /* of its result */
} Step;

typedef LIST(Step) Steps;

static void append_steps(Terms *t, const Term *term, int64_t outer, int64_t inner, Steps *steps) {
    if (term->kind == TERM_PRODUCT) {
        for (int64_t i = term->count - 1; i >= 0; i--) append_steps(t, term->child[i], outer, inner, steps);
    } else if (term->kind == TERM_KRONECKER && term_is(term, IS_MOVE)) {
        const Term *left = term->child[0], *right = term->child[1];
        append_steps(t, right, checked_product(t->context, outer, left->columns), inner, steps);
        append_steps(t, left, outer, checked_product(t->context, inner, right->rows), steps);
    } else if (term->kind == TERM_KRONECKER && !is_repetition(term->child[0]) && !is_repetition(term->child[1])) {
        append_steps(t, kron_as_product(t, term), outer, inner, steps);
    } else if (is_boundary(term) ? outer * inner == 1 : !is_repetition(term)) {
        StepKind kind = is_boundary(term) ? STEP_BOUNDARY : term_is(term, IS_MOVE) ? STEP_MOVE : STEP_COMPUTE;
        int64_t length = checked_product(t->context, checked_product(t->context, outer, term->rows), inner);
        PUSH(t->context, *steps, (Step){kind, {term, outer}, length});
    }
}

/* Takes the moves from *next on that have the traits. */
static Moves take_moves(Context *context, const Steps *steps, int *next, unsigned traits) {
    Moves moves = {0};
    for (int diagonals = 0; *next < steps->count && diagonals < MAX_DIAGONALS_AT_ONE_END; ++*next) {
        const Step *step = &steps->items[*next];
        if (step->kind != STEP_MOVE || !term_is(step->move.term, traits)) break;
        diagonals += !term_is(step->move.term, IS_SELECTION);
        PUSH(context, moves, step->move);
    }
    return moves;
}

Stages stages_of(Terms *t, const Term *term) {
    Steps steps = {.items = NEW(t->context, Step, USUAL_STEPS), .capacity = USUAL_STEPS};
    append_steps(t, term, 1, 1, &steps);
    Stages stages = {0};
    int next = 0, after_moves = 0;
    do {
        Stage stage = {.gather = take_moves(t->context, &steps, &next, IS_MOVE)};
        if (next < steps.count && steps.items[next].kind == STEP_COMPUTE) stage.body = steps.items[next++].move.term;
        if (after_moves < next) after_moves = next;
        while (after_moves < steps.count && steps.items[after_moves].kind == STEP_MOVE) after_moves++;
        if (after_moves == steps.count || steps.items[after_moves].kind == STEP_BOUNDARY)
            stage.scatter = take_moves(t->context, &steps, &next, IS_SCATTERABLE);
        if (next < steps.count && steps.items[next].kind == STEP_BOUNDARY)
            stage.boundary = steps.items[next++].move.term;
        stage.length = next ? steps.items[next - 1].length : term->rows;
        PUSH(t->context, stages, stage);
    } while (next < steps.count);
    return stages;
}
