/* A short formula is drawn factor by factor, with every element. Any other is drawn pass by pass, with a sample of its
 * kernels' loads and stores. */
#include "cli/search/results.h"

#include "base/integers.h"
#include "formula/atoms.h"
#include "formula/evaluate.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ELEMENTS = 64, MOST_COLUMNS = 48, SAMPLED_TRIPS = 12, SAMPLED_ACCESSES = 16, MAX_DEPTH = 64 };

typedef struct {
    Context *context;
    Text text;
    int columns, lines;
} Picture;

static void open_column(Picture *p, const char *label) {
    text_print(&p->text, "%s{\"label\": \"%s\", \"lines\": [", p->columns++ ? "]}, " : "", label);
    p->lines = 0;
}

static void draw(Picture *p, double from, double to, bool is_marked) {
    text_print(&p->text, "%s[%.3g,%.3g,%d]", p->lines++ ? "," : "", from, to, is_marked);
}

static double height(int64_t i, int64_t count) { return ((double)i + 0.5) / (double)count; }

/* I(outer) ⊗ term ⊗ I(inner). A line is marked where it multiplies by more than a sign. */
static void draw_factor(Picture *p, const Term *term, int64_t outer, int64_t inner) {
    static const long double NOTHING = 1e-12L;
    const Complex probe = {0.6L, 0.8L};
    Complex *x = NEW(p->context, Complex, term->columns * term->columns);
    for (int64_t j = 0; j < term->columns; j++) x[j * term->columns + j] = probe;
    const Complex *y = evaluate(p->context, term, x, term->columns);
    open_column(p, term_is(term, IS_SELECTION)  ? "move"
                   : term_is(term, IS_DIAGONAL) ? "scale"
                   : regroups_parts(term)       ? "parts"
                                                : "sum");
    for (int64_t i = 0; i < term->rows * term->columns; i++) {
        if (hypotl(y[i].re, y[i].im) < NOTHING) continue;
        bool multiplies = !regroups_parts(term) && fabsl(fabsl(y[i].re) - probe.re) > NOTHING;
        for (int64_t copy = 0; copy < outer * inner; copy++)
            draw(p,
                 height((copy / inner * term->columns + i % term->columns) * inner + copy % inner,
                        outer * term->columns * inner),
                 height((copy / inner * term->rows + i / term->columns) * inner + copy % inner,
                        outer * term->rows * inner),
                 multiplies);
    }
}

static void draw_factors(Picture *p, const Term *term, int64_t outer, int64_t inner) {
    if (p->columns > MOST_COLUMNS || term_is(term, IS_SELECTION | IS_DIAGONAL)) return;
    if (term_is(term, IS_SELECTION) || term_is(term, IS_DIAGONAL) || !has_children(term) ||
        term->kind == TERM_DIRECT_SUM) {
        draw_factor(p, term, outer, inner);
    } else if (term->kind == TERM_KRONECKER) {
        draw_factors(p, term->child[1], outer * term->child[0]->columns, inner);
        draw_factors(p, term->child[0], outer, inner * term->child[1]->rows);
    } else {
        for (int64_t i = term->count - 1; i >= 0; i--) draw_factors(p, term->child[i], outer, inner);
    }
}

/* The heights span what the stream touches. The first sample is marked. */
static void draw_accesses(Picture *p, const Kernel *kernel, int stream, const int64_t *trips, int depth) {
    static const char *const memories[MEMORY_COUNT] = {"in", "out", "buffer", "zeros", "buffer", "second", ""};
    const Motion *motion = kernel->streams[stream].motion;
    LIST(int64_t) offsets = {0};
    int64_t low = INT64_MAX, high = INT64_MIN, all = 1;
    for (const Op *op = kernel->block.ops.items; op < kernel->block.ops.items + kernel->block.ops.count; op++) {
        if (!accesses_data(op) || op->access.stream != stream) continue;
        PUSH(p->context, offsets, op->access.offset);
        low = min64(low, op->access.offset);
        high = max64(high, op->access.offset + block_vector_bytes(&kernel->block));
    }
    if (!offsets.count) return;
    for (int d = 0; d < depth; all *= trips[d++])
        *(motion[d].step < 0 ? &low : &high) += motion[d].step * (trips[d] - 1);
    const char *memory = memories[kernel->streams[stream].memory];
    open_column(p, stream == STREAM_IN
                       ? formatted(p->context, "%s → kernel %lld", memory, (long long)kernel->term->columns)
                       : formatted(p->context, "→ %s", memory));
    int64_t samples = min64(all, SAMPLED_TRIPS), shown = min64(offsets.count, SAMPLED_ACCESSES);
    for (int64_t s = samples - 1; s >= 0; s--) {
        int64_t moved = 0;
        /* Each loop is as far on as the sample is, unless all trips are drawn. */
        for (int64_t d = depth - 1, trip = s; d >= 0; trip /= trips[d--])
            moved += (all == samples ? trip % trips[d] : trips[d] * s / samples) * motion[d].step;
        for (int64_t i = 0; i < shown; i++) {
            double place = height(offsets.items[i * offsets.count / shown] + moved - low, high - low),
                   own = height(s, samples);
            draw(p, stream == STREAM_IN ? place : own, stream == STREAM_IN ? own : place, s == 0);
        }
    }
}

static void draw_passes(Picture *p, const Node *node, int64_t *trips, int depth) {
    for (; node && p->columns < MOST_COLUMNS && depth < MAX_DEPTH; node = node->next) {
        for (int stream = STREAM_IN; stream <= STREAM_OUT && node->kind == NODE_KERNEL; stream++)
            draw_accesses(p, node->kernel, stream, trips, depth);
        if (node->kind == NODE_KERNEL) continue;
        trips[depth] = node->loop.trips;
        draw_passes(p, node->loop.body, trips, depth + 1);
    }
}

void print_data_flow(Text *text, const Term *finished, const Program *program) {
    Picture p = {text->context, text_create(text->context)};
    bool is_whole = finished->widest <= MOST_ELEMENTS;
    if (is_whole) draw_factors(&p, finished, 1, 1);
    if (!is_whole || p.columns > MOST_COLUMNS) {
        is_whole = false;
        p = (Picture){text->context, text_create(text->context)};
        draw_passes(&p, program->first, (int64_t[MAX_DEPTH]){0}, 0);
    }
    text_print(text, "{\"whole\": %s, \"columns\": [%s%s]}", is_whole ? "true" : "false", p.text.bytes,
               p.columns ? "]}" : "");
}
