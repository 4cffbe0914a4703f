/* Prints a kernel as a function of its streams. */
#include "gen/c/unit.h"

#include "loops/table.h"

#include <string.h>

typedef struct {
    Addressing addressing;
    const Unit *unit;
    const Kernel *kernel;
    Callee callee;
} Scope;

bool is_split_memory(const Unit *unit, Memory memory) {
    return memory == MEMORY_OUTPUT ? unit->is_split[STREAM_OUT] : memory == MEMORY_INPUT && unit->is_split[STREAM_IN];
}

int table_of(const Program *program, const Stream *stream) {
    int t = program->tables.count - 1;
    while (t > 0 && table_layout(program->tables.items[t]).offset > stream->offset) t--;
    return t;
}

static const char *parameter_name(const Scope *s, int stream, int part) {
    Context *context = s->unit->file->terms->context;
    const Stream *source = &s->kernel->streams[stream];
    const char *ending = !is_split_memory(s->unit, source->memory) ? "" : part ? "_im" : "_re";
    if (stream < STREAM_TABLE) return formatted(context, "%s%s", stream == STREAM_IN ? "in" : "out", ending);
    const char *role = source->prefetches.rows ? "ahead" : source->memory == MEMORY_NONE ? "mirror" : "t";
    return formatted(context, "%s%d%s", role, stream - STREAM_TABLE, ending);
}

static Place place_in(Scope *s, int stream, int64_t offset) {
    bool is_imaginary =
        is_split_memory(s->unit, s->kernel->streams[stream].memory) && take_multiple(&offset, s->unit->gap);
    s->callee.takes[stream][is_imaginary] = true;
    return (Place){parameter_name(s, stream, is_imaginary), "", offset};
}

static Place locate(Addressing *self, const Block *block, const Access *access) {
    Scope *s = (Scope *)self;
    Context *context = s->unit->file->terms->context;
    Place place = place_in(s, access->stream, access->offset / block->real_bytes);
    if (access->index_stream == NONE) return place;
    Place index = place_in(s, access->index_stream, access->index_offset / block->real_bytes);
    place.terms = formatted(context, "%s + ",
                            access->index_offset == NONE ? index.pointer : index_at(context, block->real_bytes, index));
    return place;
}

static void list_prefetches(Scope *s, bool bypasses) {
    LIST(Place) places = {0};
    for (int i = STREAM_TABLE; i < s->kernel->stream_count && s->unit->file->style.dialect->vector_bytes; i++) {
        const Stream *stream = &s->kernel->streams[i];
        Lines lines = stream->prefetches;
        if ((bypasses && stream->bypasses) || is_split_memory(s->unit, stream->memory)) continue;
        for (int64_t k = 0; k < lines.rows * lines.per_row; k++)
            PUSH(s->unit->file->terms->context, places,
                 place_in(s, i,
                          (k / lines.per_row * lines.spacing + k % lines.per_row * lines.line_bytes) /
                              s->kernel->block.real_bytes));
    }
    s->addressing = (Addressing){locate, bypasses, places.items, places.count};
}

static const char *parameters_of(const Scope *s) {
    Context *context = s->unit->file->terms->context;
    const Program *program = s->unit->program;
    const char *parameters[2 * MAX_STREAMS];
    int count = 0, real_bytes = s->kernel->block.real_bytes;
    for (int i = 0; i < 2 * s->kernel->stream_count; i++) {
        const Stream *stream = &s->kernel->streams[i / 2];
        if (!s->callee.takes[i / 2][i % 2]) continue;
        bool has_integers =
            stream->memory == MEMORY_TABLES && holds_integers(program->tables.items[table_of(program, stream)]);
        const char *name = parameter_name(s, i / 2, i % 2), *type = (has_integers ? word_type : real_type)(real_bytes);
        parameters[count++] = stream->memory == MEMORY_NONE
                                  ? formatted(context, "ptrdiff_t %s", name)
                                  : formatted(context, "%s%s *%s", i / 2 == STREAM_OUT ? "" : "const ", type, name);
    }
    return count ? comma_separated(context, parameters, count) : "void";
}

typedef struct {
    const char *text, *name;
} Function;

/* Kernels that read alike are one function. */
static const char *print_function(Scope *s, bool bypasses, Map *printed) {
    enum { INDENT = 4 };
    const SourceFile *file = s->unit->file;
    Context *context = file->terms->context;
    Text body = text_create(context);
    list_prefetches(s, bypasses);
    for (int i = STREAM_TABLE; i < s->kernel->stream_count && bypasses; i++)
        if (s->kernel->streams[i].bypasses && s->callee.takes[i][0])
            text_print(&body, "    (void)%s;\n", parameter_name(s, i, 0));
    print_statements(&body, &s->kernel->block, file->style, &s->addressing, INDENT);
    const char *text = formatted(context, "(%s) {\n%s}\n", parameters_of(s), body.bytes);
    int number = (int)printed->count + 1;
    void **place = map_place(context, printed, hash_bytes(0, text, strlen(text)));
    const Function *known = *place;
    if (known && strcmp(known->text, text) == 0) return known->name;
    Function function = {text, formatted(context, "%s_kernel%d", s->unit->name, number)};
    *place = COPY(context, Function, &function, 1);
    text_print(file->text, "\n/* %lld -> %lld */\n%sstatic void %s%s", (long long)s->kernel->term->columns,
               (long long)s->kernel->term->rows, file->style.dialect->attributes, function.name, text);
    return function.name;
}

/* Through a function of ours, so that no local name hides it. */
static Callee print_import(const Unit *unit, const Term *import) {
    SourceFile *file = unit->file;
    Context *context = file->terms->context;
    const char *name = imported_name(import), *real = real_type(unit->target->real_bytes);
    void **place = map_place(context, &file->imports, hash_bytes(0, name, strlen(name)));
    if (!*place) {
        *place = (void *)formatted(context, "%s_import_%s", file->name, name);
        text_print(file->text, "\nint %s(const %s *, %s *);\n", name, real, real);
        text_print(file->text, "static int %s(const %s *%s_in, %s *%s_out) { return %s(%s_in, %s_out); }\n",
                   (const char *)*place, real, name, real, name, name, name, name);
    }
    return (Callee){*place, .takes = {{true}, {true}}};
}

Callee print_kernel(const Unit *unit, const Kernel *kernel, Map *printed) {
    if (kernel->term->kind == TERM_IMPORT) return print_import(unit, kernel->term);
    const Stream *out = &kernel->streams[STREAM_OUT];
    Scope scope = {.unit = unit, .kernel = kernel};
    scope.callee.name = print_function(&scope, false, printed);
    if (out->bypasses && unit->file->style.dialect->has_bypass && !is_split_memory(unit, out->memory))
        scope.callee.bypassing = print_function(&scope, true, printed);
    return scope.callee;
}
