#include "gen/dma/print.h"

#include "base/roots.h"
#include "gen/embedded.h"
#include "gen/preamble.h"

#include <string.h>
#include <strings.h>

static const char *number(Context *context, int64_t value) { return formatted(context, "%lld", (long long)value); }

static const char *listed(Context *context, const int64_t *values, int count) {
    const char **items = NEW(context, const char *, count);
    for (int i = 0; i < count; i++) items[i] = number(context, values[i]);
    return comma_separated(context, items, count);
}

#define LISTED(context, ...) listed(context, (const int64_t[]){__VA_ARGS__}, LENGTH(((const int64_t[]){__VA_ARGS__})))

/* For each value of the twiddles' loop, the factors of its first column. */
static void print_twiddles(const DmaJob *job, const DmaPlan *plan, int i, const char *name, Text *text) {
    Context *context = text->context;
    const dma_trip *trip = &plan->trips[i];
    int bytes = job->target.real_bytes;
    int64_t rows = trip->twiddle_bytes / element_bytes(&job->target), count = trip->loops[trip->twiddle_loop];
    int64_t step = trip->twiddle_loop ? 1 : plan->passes[i].width;
    text_print(text, "\nstatic const %s %s_twiddles[] WHORL_DMA_TABLE = {", real_type(bytes), name);
    for (int64_t k = 0; k < count * rows; k++) {
        Complex root = root_of_unity(twiddle_order(&plan->tour->sweeps.items[i]), k / rows * step * (k % rows));
        text_print(text, "%s%s, %s,", k % 2 ? " " : "\n    ", real_literal(context, bytes, (double)root.re),
                   real_literal(context, bytes, (double)root.im));
    }
    text_print(text, "\n};\n");
}

static void print_pass(const DmaJob *job, const DmaPlan *plan, int i, const char *name, SourceFile *file) {
    const DmaPass *pass = &plan->passes[i];
    const dma_trip *trip = &plan->trips[i];
    Text *text = file->text;
    print_unit(&(Unit){file, name, &job->target, pass->program, .stored = pass->stored});
    text_print(text, "\nstatic void %s(const void *in, const void *twiddles, void *out, char *work) {\n", name);
    text_print(text,
               trip->twiddle_bytes ? "    %s_run(in, twiddles, out, work);\n}\n"
                                   : "    (void)twiddles;\n    %s_run(in, out, work);\n}\n",
               name);
    if (trip->twiddle_bytes) print_twiddles(job, plan, i, name, text);
    if (!trip->table_count) return;
    text_print(text, "\nstatic const dma_table %s_tables[] = {\n", name);
    for (int k = 0; k < trip->table_count; k++)
        text_print(text, "    {%s_table%d, %s},\n", name, k + 1,
                   LISTED(text->context, trip->tables[k].offset, trip->tables[k].bytes));
    text_print(text, "};\n");
}

static void print_trip(const dma_trip *trip, const char *name, Text *text) {
    Context *context = text->context;
    text_print(text, "    {.sides = {\n");
    for (const dma_side *side = trip->sides; side < trip->sides + 2; side++) {
        const dma_array *a = &side->array;
        text_print(text, "        {{%s}, %s, {%s}, {%s}, {%s}},\n",
                   LISTED(context, a->place, a->element_bytes, a->block, a->offset, a->copies, a->copy_bytes),
                   LISTED(context, side->is_at_hand, side->is_skewed, side->tiled),
                   listed(context, side->count, DMA_AXES), listed(context, side->stride, DMA_AXES),
                   listed(context, side->step, DMA_LOOPS));
    }
    text_print(text, "     },\n     .loops = {%s}, .last_tile = %lld, .panels = %lld, .run = %lld,\n",
               listed(context, trip->loops, DMA_LOOPS), (long long)trip->last_tile, (long long)trip->panels,
               (long long)trip->run);
    if (trip->twiddle_bytes)
        text_print(text, "     .twiddles = %s_twiddles, .twiddle_loop = %lld, .twiddle_bytes = %lld,\n", name,
                   (long long)trip->twiddle_loop, (long long)trip->twiddle_bytes);
    if (trip->table_count)
        text_print(text, "     .tables = %s_tables, .table_count = %lld,\n", name, (long long)trip->table_count);
    text_print(text, "     .pass = %s},\n", name);
}

static void print_script(const dma_script *s, const char *name, const Text *trips, Text *text) {
    Context *context = text->context;
    text_print(text, "\nstatic const dma_trip %s_trips[] = {\n%s};\n", name, trips->bytes);
    text_print(text, "\nstatic const dma_script %s_script = {%s, {{%s}, {%s}}, {%s}, %s_trips};\n", name,
               LISTED(context, s->cores, s->rounds, s->trip_count, s->slots, s->most_bytes, s->starts_with_barrier),
               listed(context, s->buffers[0], 2), listed(context, s->buffers[1], 2), listed(context, s->twiddles, 2),
               name);
}

static const char *declarations_of(const DmaJob *job, const DmaPlan *plan, const char *name) {
    Context *context = job->terms->context;
    const char *macro = macro_prefix(context, name);
    Text ends = text_create(context), text = text_create(context);
    for (int side = 0; side < 2; side++) {
        const dma_array *a = &plan->trips[side ? plan->script.trip_count - 1 : 0].sides[side].array;
        if (a->place == DMA_STORES)
            TEMPLATE(&ends, "dma/placement.in", formatted(context, "%s_%s", macro, side ? "OUT" : "IN"),
                     number(context, a->copies), number(context, a->block), number(context, a->offset),
                     number(context, a->copy_bytes));
    }
    TEMPLATE(&text, "dma/declarations.in", name, macro, number(context, job->cores), number(context, plan->arena_bytes),
             number(context, arena_alignment(job)), number(context, job->limits.align_bytes),
             number(context, job->limits.most_bytes), ends.bytes);
    return text.bytes;
}

/* Without the line that includes the script's types, which the file has already. */
static void print_walk(Text *text) {
    const char *walk = embedded_text("src/gen/templates/dma/walk.h"), *include = strstr(walk, "\n#include");
    text_print(text, "\n%.*s%s", (int)(include - walk), walk, strstr(include, "\n\n") + 1);
}

Generated generate_dma(const DmaJob *job, const DmaPlan *plan, const Wishes *wishes) {
    Context *context = job->terms->context;
    const char *name = wishes->name, *declarations = declarations_of(job, plan, name);
    if (strncasecmp(formatted(context, "%s_", name), "dma_", strlen("dma_")) == 0 || strstr(name, "whorl_dma") == name)
        context_fail(context, WHORL_INVALID, "--name '%.40s' clashes with the names of a DMA program", name);
    Text source = opening_comment(context, job->formula,
                                  formatted(context, "For local stores, in %s with kernels for the target %s.\n%s\n",
                                            type_name(job->target.real_bytes), wishes->style.dialect->name,
                                            dma_summary(job, plan)));
    Text header = header_with(context, &source, name, declarations), trips = text_create(context);
    text_print(&source, "\n");
    print_includes(&source, wishes->style.dialect);
    text_print(&source, "\n%s\n%s", declarations, embedded_text("src/gen/templates/dma/script.h"));
    SourceFile file = {job->terms, &source, name, wishes->style};
    for (int i = 0; i < plan->script.trip_count; i++) {
        const char *pass = formatted(context, "%s_pass%d", name, i + 1);
        print_pass(job, plan, i, pass, &file);
        print_trip(&plan->trips[i], pass, &trips);
    }
    print_script(&plan->script, name, &trips, &source);
    print_walk(&source);
    TEMPLATE(&source, "dma/calls.in", name);
    return (Generated){source, header};
}
