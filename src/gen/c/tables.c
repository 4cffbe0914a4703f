/* Prints a program's tables: short ones as constants, and long ones as recipes for templates/filler.in. */
#include "gen/c/unit.h"

#include "base/integers.h"
#include "base/reals.h"
#include "gen/c/series.h"
#include "gen/embedded.h"
#include "loops/table.h"
#include "plan/pipeline.h"

#include <float.h>
#include <string.h>

enum { MOST_CONSTANT_ENTRIES = 1 << 16, LINE_WIDTH = 100 };

typedef struct {
    const Unit *unit;
    Context *context;
    Text *text;
    LIST(const Term *) sources; /* NULL stands for zero */
    Text source_list, spectra, calls;
    int64_t spectrum_bytes, temporary_bytes; /* in the workspace, the former first */
} Filler;

bool holds_integers(const Table *table) { return table_layout(table).columns.items[0].field->kind >= FIELD_INDEX; }

/* Prints the items of an array, as many to a line as fit. */
typedef struct {
    Text *text;
    size_t line_start;
} Listing;

static Listing open_listing(Text *text, const char *declaration) {
    text_print(text, "\nstatic const %s = {\n   ", declaration);
    return (Listing){text, text->length};
}

static void list_item(Listing *listing, const char *item) {
    if (listing->text->length - listing->line_start > LINE_WIDTH) {
        text_print(listing->text, "\n   ");
        listing->line_start = listing->text->length;
    }
    text_print(listing->text, " %s,", item);
}

static void list_integer(Listing *listing, int64_t value) {
    list_item(listing, formatted(listing->text->context, "%lld", (long long)value));
}
static void close_listing(Listing *listing) { text_print(listing->text, "\n};\n"); }

static void print_constants(const Filler *f, const Table *table, const char *declaration) {
    TableLayout layout = table_layout(table);
    int bytes = f->unit->target->real_bytes;
    int64_t pitch = layout.record_bytes / bytes, count = layout.records * pitch,
            *integers = NEW(f->context, int64_t, count);
    void *reals = integers;
    bool has_integers = holds_integers(table);
    if (!has_integers) table_write(table, reals);
    for (int64_t i = 0; has_integers && i < layout.records * layout.columns.count; i++) {
        const Column *column = &layout.columns.items[i % layout.columns.count];
        int64_t *word = &integers[i / layout.columns.count * pitch + column->offset / bytes];
        *word = column_integer(column, i / layout.columns.count);
        if (!is_fixed_point(bytes) || column->field->kind != FIELD_INDEX) continue;
        word[1] = *word / Q15_ONE;
        *word %= Q15_ONE;
        if (word[1] != (int16_t)word[1])
            context_fail(f->context, WHORL_TOO_LARGE, "in q15 an index must be below 2^30");
    }
    Listing listing = open_listing(f->text, declaration);
    for (int64_t i = 0; i < count; i++) {
        if (has_integers)
            list_integer(&listing, integers[i]);
        else
            list_item(&listing, real_literal(f->context, bytes, real_at(reals, bytes, i)));
    }
    close_listing(&listing);
}

static const char *print_values(const Filler *f, const Diagonal *atom, const char *name) {
    Listing listing = open_listing(f->text, formatted(f->context, "double %s[]", name));
    for (int64_t i = 0; i < (atom ? atom->term->rows : 1); i++) {
        Complex value = atom ? diagonal_at(atom, i) : (Complex){0, 0};
        list_item(&listing, real_literal(f->context, sizeof(double), (double)value.re));
        list_item(&listing, real_literal(f->context, sizeof(double), (double)value.im));
    }
    close_listing(&listing);
    return name;
}

/* As the library does: the formula is compiled in f64, and run on ones. */
static const char *print_spectrum(Filler *f, const Term *formula, const char *name) {
    Request request =
        contiguous_request(f->context, (Target){f->unit->target->machine, sizeof(double)}, formula, false);
    Machine *machine = &request.target.machine;
    machine->vector_bytes = (int)max64(machine->vector_bytes, MIN_VECTOR_BYTES);
    Program program = pipeline_lower(f->unit->file->terms, &request, formula);
    Needs needs = print_unit(&(Unit){f->unit->file, name, &request.target, &program});
    const char *sums = formatted(f->context, "(double *)(void *)(work + %lld)", (long long)f->spectrum_bytes);
    long long ones = round_up(formula->columns * element_bytes(&request.target), MAX_VECTOR_BYTES);
    f->spectrum_bytes += round_up(formula->rows * element_bytes(&request.target), MAX_VECTOR_BYTES);
    f->temporary_bytes = max64(f->temporary_bytes, max64(needs.to_fill, ones + needs.to_run));
    if (needs.to_fill) text_print(&f->spectra, "    %s_fill(rest);\n", name);
    text_print(&f->spectra, "    for (ptrdiff_t i = 0; i < %lld; i++) ((double *)(void *)rest)[i] = i %% 2 ? 0 : 1;\n",
               2 * (long long)formula->columns);
    text_print(&f->spectra, "    %s_run((double *)(void *)rest, %s, rest + %lld);\n", name, sums, ones);
    return sums;
}

static int source_for(Filler *f, const Diagonal *atom) {
    const Term *term = atom ? atom->term : NULL;
    for (int s = 0; s < f->sources.count; s++)
        if (f->sources.items[s] == term) return s;
    PUSH(f->context, f->sources, term);
    const char *name = formatted(f->context, "%s_source%d", f->unit->name, f->sources.count);
    if (atom && atom->roots.order)
        text_print(&f->source_list, "        {NULL, %lld, %d},\n", (long long)atom->roots.order,
                   term->kind == TERM_CHIRP);
    else
        text_print(&f->source_list, "        {%s, 0, 0},\n",
                   atom && atom->summed && term_is(term->child[0], IS_LINEAR) && !term->has_data
                       ? print_spectrum(f, term->child[0], name)
                       : print_values(f, atom, name));
    return f->sources.count - 1;
}

/* Which entry of one atom each record has. */
typedef struct {
    const Diagonal *atom;
    int64_t *entries;
} Trace;

typedef LIST(Trace) Traces;

static int64_t *entries_of(Context *context, Traces *traces, const Diagonal *atom, int64_t records) {
    for (int i = 0; i < traces->count; i++)
        if (traces->items[i].atom == atom) return traces->items[i].entries;
    int64_t *entries = memset(NEW(context, int64_t, records), -1, (size_t)records * sizeof *entries);
    PUSH(context, *traces, (Trace){atom, entries});
    return entries;
}

static Traces trace_column(Context *context, const Table *table, const Column *column) {
    int64_t records = table_layout(table).records;
    Traces traces = {0};
    if (holds_integers(table)) {
        int64_t *values = entries_of(context, &traces, NULL, records);
        for (int64_t r = 0; r < records; r++) values[r] = column_integer(column, r);
        return traces;
    }
    const Diagonal *diagonal = table_diagonal(table, column->field->track);
    AtomEntry *factors = NEW(context, AtomEntry, (int64_t)diagonal->term->leaves * diagonal->term->depth);
    for (int64_t r = 0; r < records; r++) {
        int64_t entry = table_entry(table, column->field->track, r, column->slot);
        for (int i = entry == HOLE ? 0 : diagonal_factors(diagonal, entry, factors); i-- > 0;) {
            const Diagonal *atom = factors[i].atom;
            int64_t k = factors[i].index, n = atom && atom->term->kind == TERM_TWIDDLE ? atom->term->param[1] : 0;
            entries_of(context, &traces, atom, records)[r] = n ? k / n * (k % n) : k;
        }
    }
    return traces;
}

static void print_recipe(Filler *f, const Table *table, const char *name) {
    TableLayout layout = table_layout(table);
    int bytes = f->unit->target->real_bytes;
    bool has_integers = holds_integers(table);
    if (!f->unit->file->has_filler) TEMPLATE(f->text, "filler.in", f->unit->file->name);
    f->unit->file->has_filler = true;
    Series recipe = {0};
    for (const Column *column = layout.columns.items; column < layout.columns.items + layout.columns.count; column++) {
        Traces traces = trace_column(f->context, table, column);
        int64_t head[] = {column->offset / bytes, has_integers ? 1 : column->places[0], column->places[1],
                          traces.count};
        for (int i = 0; i < LENGTH(head); i++) PUSH(f->context, recipe, head[i]);
        for (int i = 0; i < traces.count; i++) {
            int source = has_integers ? 0 : source_for(f, traces.items[i].atom);
            PUSH(f->context, recipe, source);
        }
        for (int i = 0; i < traces.count; i++)
            series_append(f->context, &recipe, traces.items[i].entries, layout.records);
        f->temporary_bytes =
            max64(f->temporary_bytes, max64(traces.count, 1) * layout.records * (int64_t)sizeof(int64_t));
    }
    Listing listing = open_listing(f->text, formatted(f->context, "long long %s_recipe[]", name));
    for (int i = 0; i < recipe.count; i++) list_integer(&listing, recipe.items[i]);
    close_listing(&listing);
    listing = open_listing(f->text, formatted(f->context, "long double %s_scales[]", name));
    for (int c = 0; c < layout.columns.count; c++)
        list_item(&listing, formatted(f->context, "%#.*LgL", LDBL_DECIMAL_DIG, layout.columns.items[c].field->scale));
    close_listing(&listing);
    const char *file = f->unit->file->name;
    text_print(&f->calls,
               "    %s_fill_table((%s_long_table){%s, %d, %d, %lld, %lld, %d, %s_recipe, %s_scales}, sources, (long "
               "long *)(void *)rest);\n",
               file, file, name, has_integers, bytes, (long long)layout.records, (long long)layout.record_bytes / bytes,
               layout.columns.count, name, name);
}

static void print_table(Filler *f, const Table *table, int number) {
    TableLayout layout = table_layout(table);
    int bytes = f->unit->target->real_bytes;
    const char *name = formatted(f->context, "%s_table%d", f->unit->name, number);
    const StoredTable *stored = f->unit->stored ? &f->unit->stored[number - 1] : NULL;
    const char *alignment = f->unit->file->style.dialect->vector_bytes ? " __attribute__((aligned(64)))" : "";
    const char *declaration =
        formatted(f->context, "%s %s[%lld]%s", (holds_integers(table) ? word_type : real_type)(bytes), name,
                  (long long)((stored ? stored->bytes : layout.records * layout.record_bytes) / bytes),
                  stored ? " WHORL_DMA_TABLE" : alignment);
    if (f->unit->file->omits_tables) {
        text_print(f->text, "\nextern const %s;\n", declaration);
    } else if (layout.records * layout.columns.count <= MOST_CONSTANT_ENTRIES || is_fixed_point(bytes) || stored) {
        print_constants(f, table, declaration);
    } else {
        print_recipe(f, table, name);
        text_print(f->text, "\nstatic %s;\n", declaration);
    }
}

int64_t print_tables(const Unit *unit) {
    Context *context = unit->file->terms->context;
    Filler f = {unit, context, unit->file->text, {0}, text_create(context), text_create(context), text_create(context)};
    for (int t = 0; t < unit->program->tables.count; t++) print_table(&f, unit->program->tables.items[t], t + 1);
    if (!f.calls.length) return 0;
    text_print(f.text, "\nstatic void %s_fill(char *work) {\n    char *const rest = work + %lld;\n", unit->name,
               (long long)f.spectrum_bytes);
    text_print(f.text, "    const %s_source sources[] = {\n%s        {NULL, 0, 0}};\n%s%s}\n", unit->file->name,
               f.source_list.bytes, f.spectra.bytes, f.calls.bytes);
    return f.spectrum_bytes + f.temporary_bytes;
}
