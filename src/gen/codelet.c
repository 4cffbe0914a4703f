#include "gen/codelet.h"

#include "base/integers.h"
#include "gen/preamble.h"
#include "loops/access.h"
#include "loops/pass.h"
#include "loops/scaling.h"
#include "rules/directives.h"

#include <stdlib.h>
#include <string.h>

enum { STREAM_TWIDDLES = STREAM_TABLE, SIDES };

/* Stand-ins, in reals. Constant offsets stay under the least, and no number of lanes reaches the next. */
#define GAP (INT64_C(1) << 32)
#define DISTANCE (INT64_C(1) << 35)
#define STRIDE (INT64_C(1) << 41)

typedef struct {
    Multiplier multiplier;
    Addressing addressing;
    Terms *terms;
    const Target *target;
    const Term *body;
    CodeletForm form;
    bool is_real[SIDES], is_split[SIDES];
    Locator twiddles; /* once a block wants them */
    Nest nest;
} Draft;

static const char *const array_names[SIDES] = {"in", "out", "twiddles"};

static int reals_in_element(const Draft *c, int side) { return c->is_real[side] || c->is_split[side] ? 1 : 2; }

/* The twiddles lie by element, and within that by transform. Element 0 has none, and reads as zero. */
static View view_of(const Draft *c, const Nest *nest, int side) {
    Context *context = c->terms->context;
    bool are_twiddles = side == STREAM_TWIDDLES,
         is_input = side == STREAM_IN || (are_twiddles && c->form.twiddles == TWIDDLES_IN);
    int64_t unit = reals_in_element(c, side), length = is_input ? c->body->columns : c->body->rows;
    int64_t stride = are_twiddles ? !c->form.loops : c->form.strides[side],
            distance = are_twiddles ? 1 : c->form.distances[side];
    if (llabs(stride) * length + llabs(distance) * MAX_LANES >= GAP / 8)
        context_fail(context, WHORL_TOO_LARGE,
                     "constant strides may span 2^29 elements; leave longer ones to run time");
    View view = view_create(context, nest, &(Digit){length, {stride ? unit * stride : STRIDE, 0}}, 1);
    view.lane.address = distance ? unit * distance : DISTANCE;
    view.is_real = c->is_real[side];
    view.imaginary.address = c->is_split[side] ? GAP : !view.is_real;
    view.origin.address = are_twiddles ? -(stride ? unit : STRIDE) : 0;
    return view;
}

static Value times_twiddles(const Multiplier *self, const Scaling *scaling, Slots slots, Parts parts) {
    Draft *c = (Draft *)self;
    Builder *b = scaling->builder;
    if (!c->twiddles.cells) {
        c->twiddles = locator_create(b->context, &c->nest, &(Track){scaling->diagonal->view}, &b->block);
        for (int slot = 0; slot < 2 * c->nest.lanes; slot++) c->twiddles.cells[slot].present = NULL;
    }
    Slots wanted[2] = {slots, slots};
    long double ones[MAX_LANES] = {0};
    bool has_ones = false;
    for (int i = 0; i < b->block.lanes; i++) {
        for (int part = 0; part < 2 && slots.slot[i] != NONE; part++)
            wanted[part].slot[i] = (slots.slot[i] & ~1) | part;
        ones[i] = slots.slot[i] != NONE && slots.slot[i] < 2 * c->nest.lanes;
        has_ones |= ones[i] != 0;
    }
    Value factor[2];
    side_load(&(Side){b, &c->target->machine, NULL, STREAM_TWIDDLES, NONE, c->twiddles}, wanted, factor,
              LENGTH(factor));
    if (is_zero(factor[0])) return parts.value;
    int re = has_ones ? value_node(b, value_sum(b, factor[0], value_of(build_constant(b, ones)))) : factor[0].node;
    return c->is_real[STREAM_TWIDDLES] ? value_times_node(b, parts.value, re)
                                       : parts_times_nodes(b, parts, re, factor[1].node);
}

static Block build(Draft *c, int instances) {
    Context *context = c->terms->context;
    c->nest = (Nest){.lanes = instances};
    c->twiddles.cells = NULL;
    Port ports[2];
    for (int side = STREAM_IN; side <= STREAM_OUT; side++) {
        Diagonal sort = {ATOM(c->terms, c->is_real[side] ? TERM_IDENTITY : TERM_RAMP, 2, c->is_real[side] ? 0 : 4)};
        Track tracks[] = {{view_of(c, &c->nest, side)},
                          {view_of(c, &c->nest, STREAM_TWIDDLES), COPY(context, Diagonal, &sort, 1), &c->multiplier}};
        ports[side] = (Port){side == STREAM_OUT || c->form.in_place ? MEMORY_OUTPUT : MEMORY_INPUT, 0,
                             COPY(context, Track, tracks, LENGTH(tracks)),
                             1 + (c->form.twiddles == (side == STREAM_IN ? TWIDDLES_IN : TWIDDLES_OUT))};
    }
    return pass_kernel(c->terms, c->target, &(Program){0}, &c->nest, c->body, ports[STREAM_IN], ports[STREAM_OUT])
        ->block;
}

static const char *pointer_name(const Draft *c, int side, int part) {
    return formatted(c->terms->context, "%s%s", array_names[side], !c->is_split[side] ? "" : part ? "_im" : "_re");
}

static Place locate(Addressing *self, const Block *block, const Access *access) {
    Draft *c = (Draft *)((char *)self - offsetof(Draft, addressing));
    Context *context = c->terms->context;
    int side = access->stream;
    Place place = {.terms = "", .offset = access->offset / block->real_bytes};
    long long strides = take_multiple(&place.offset, STRIDE) * reals_in_element(c, side),
              distances = take_multiple(&place.offset, DISTANCE) * reals_in_element(c, side);
    if (strides)
        place.terms = side == STREAM_TWIDDLES ? formatted(context, "%lld * count + ", strides)
                                              : formatted(context, "%lld * %s_stride + ", strides, array_names[side]);
    if (distances)
        place.terms = formatted(context, "%s%lld * %s_distance + ", place.terms, distances, array_names[side]);
    place.pointer = pointer_name(c, side, (int)take_multiple(&place.offset, GAP));
    return place;
}

static void print_loop(Text *text, Draft *c, int instances, Style style) {
    enum { INDENT = 8 };
    Block block = build(c, instances);
    text_print(text, "    for (; left >= %d; left -= %d) {\n", instances, instances);
    print_statements(text, &block, style, &c->addressing, INDENT);
    for (int side = 0; side < STREAM_TWIDDLES + !!c->form.twiddles; side++) {
        long long step = (long long)instances * reals_in_element(c, side),
                  distance = side == STREAM_TWIDDLES ? 1 : c->form.distances[side];
        for (int part = 0; part <= c->is_split[side]; part++)
            text_print(text, distance ? "        %s += %lld;\n" : "        %s += %lld * %s_distance;\n",
                       pointer_name(c, side, part), distance ? step * distance : step, array_names[side]);
    }
    text_print(text, "    }\n");
}

typedef LIST(const char *) Names;

static const char *declaration_of(const Draft *c, const char *name, Names *names) {
    Context *context = c->terms->context;
    Names parameters = {0};
    for (int side = 0; side < STREAM_TWIDDLES + !!c->form.twiddles; side++) {
        for (int part = 0; part <= c->is_split[side]; part++) {
            PUSH(context, *names, pointer_name(c, side, part));
            PUSH(context, parameters,
                 formatted(context, "%s%s *%s", side == STREAM_OUT ? "" : "const ", real_type(c->target->real_bytes),
                           pointer_name(c, side, part)));
        }
    }
    const char *const integers[] = {c->form.strides[0] ? NULL : "in_stride", c->form.strides[1] ? NULL : "out_stride",
                                    c->form.loops ? "count" : NULL,
                                    c->form.loops && !c->form.distances[0] ? "in_distance" : NULL,
                                    c->form.loops && !c->form.distances[1] ? "out_distance" : NULL};
    for (int i = 0; i < LENGTH(integers); i++) {
        if (!integers[i]) continue;
        PUSH(context, *names, integers[i]);
        PUSH(context, parameters, formatted(context, "ptrdiff_t %s", integers[i]));
    }
    return formatted(context, "void %s(%s)", name, comma_separated(context, parameters.items, parameters.count));
}

static Draft codelet_of(Terms *t, const Target *target, const Term *kernel, CodeletForm form, bool is_split) {
    const Term *body = kernel->child[0];
    Draft c = {
        {times_twiddles}, {locate}, t, target, body, form, {term_is(body, TAKES_REAL), term_is(body, GIVES_REAL)}};
    for (int side = STREAM_IN; side <= STREAM_OUT; side++) c.is_split[side] = is_split && !c.is_real[side];
    c.is_real[STREAM_TWIDDLES] = c.is_real[form.twiddles == TWIDDLES_OUT];
    return c;
}

const char *print_codelet(Text *text, Terms *t, const Target *target, const Term *kernel, CodeletForm form,
                          const Wishes *wishes) {
    enum { INDENT = 4 };
    Draft c = codelet_of(t, target, kernel, form, wishes->is_split);
    Names names = {0};
    const char *declaration = declaration_of(&c, wishes->name, &names);
    Text body = text_create(t->context);
    if (form.loops) {
        int instances = wishes->style.dialect->vector_bytes && !c.body->lanes
                            ? vector_elements(target) * (!term_is(c.body, IS_LINEAR) || wishes->is_split ? 2 : 1)
                            : 1;
        text_print(&body, "    ptrdiff_t left = count;\n");
        print_loop(&body, &c, instances, wishes->style);
        if (instances > 1) print_loop(&body, &c, 1, wishes->style);
    } else {
        Block block = build(&c, 1);
        print_statements(&body, &block, wishes->style, &c.addressing, INDENT);
    }
    text_print(text, "\n%s%s {\n", wishes->style.dialect->attributes, declaration);
    for (int i = 0; i < names.count; i++)
        if (!strstr(body.bytes,
                    formatted(t->context, "%s%s", names.items[i], i < 2 + c.is_split[0] + c.is_split[1] ? "[" : "")))
            text_print(text, "    (void)%s;\n", names.items[i]);
    text_print(text, "%s}\n", body.bytes);
    return declaration;
}

Search *codelet_search(Terms *t, const Target *target, const Term *formula, bool fills_lanes, int options_kept) {
    Setting setting = {
        .target = target, .vec = fills_lanes ? vector_elements(target) : 1, .lanes = 1, .exhaustive = options_kept > 1};
    formula = follow_directives(t, formula, target, 1, false);
    return search_create(t, formula->kind == TERM_KERNEL ? formula : kernel(t, formula), setting, options_kept);
}

static const char *usage_of(Context *context, CodeletForm form) {
    static const char *const twiddles[] = {[TWIDDLES_IN] = "input", [TWIDDLES_OUT] = "output"};
    Text text = text_create(context);
    text_print(&text, "A codelet, %s. Strides and distances count elements.\n",
               form.in_place ? "in place if no transform writes what another reads" : "for arrays that are apart");
    if (form.twiddles)
        text_print(
            &text, "It multiplies %s k > 0%s by twiddles[%s], which is real or interleaved complex as that is.\n",
            twiddles[form.twiddles], form.loops ? " of transform m" : "", form.loops ? "(k - 1) * count + m" : "k - 1");
    return text.bytes;
}

Generated generate_codelet(Terms *t, const Target *target, const Term *formula, CodeletForm form,
                           const Wishes *wishes) {
    enum { LONGEST = 1024 }; /* compilers take minutes over more */
    Context *context = t->context;
    if (formula->widest > LONGEST)
        context_fail(context, WHORL_TOO_LARGE, "a codelet has at most %d elements, not %lld", LONGEST,
                     (long long)formula->widest);
    if (formula->has_imports)
        context_fail(context, WHORL_INVALID, "a codelet is one kernel, and cannot call an imported function");
    bool fills_lanes = !form.loops && !form.twiddles && form.strides[0] == 1 && form.strides[1] == 1;
    const Term *finished = search_solution(codelet_search(t, target, formula, fills_lanes, 1)).term;
    Draft counted = codelet_of(t, target, finished, form, wishes->is_split);
    Kernel one = {finished, build(&counted, 1)};
    Text source =
        opening_comment(context, formula,
                        formatted(context, "%s%s\n", usage_of(context, form),
                                  operations_line(context, &(Node){NODE_KERNEL, .kernel = &one}, wishes->style)));
    Text function = text_create(context);
    const char *declaration = formatted(context, "%s;\n", print_codelet(&function, t, target, finished, form, wishes));
    Text header = header_with(context, &source, wishes->name, declaration);
    text_print(&source, "\n");
    print_includes(&source, wishes->style.dialect);
    text_print(&source, "\n%s%s", declaration, function.bytes);
    return (Generated){source, header};
}
