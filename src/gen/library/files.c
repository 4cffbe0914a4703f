/* A library's files: its codelets, their catalogue, the core's sources, and a Makefile. */
#include "gen/library/library.h"

#include "base/integers.h"
#include "formula/atoms.h"
#include "gen/embedded.h"

#include <string.h>

enum { CODELET_FILES = 8 }; /* for make -j */

/* The offsets of the accesses to the data become multiples of this, in reals. */
#define LISTED (INT64_C(1) << 32)

typedef struct {
    Addressing addressing;
    Context *context;
    bool is_used[MAX_STREAMS], holds_integers[MAX_STREAMS];
} Scope;

static const char *stream_name(Context *context, int stream) {
    return stream < STREAM_TABLE ? stream == STREAM_IN ? "in" : "out"
                                 : formatted(context, "t%d", stream - STREAM_TABLE);
}

/* Tables lie as the library writes them, so an index is 64 bits and counts bytes. */
static Place locate(Addressing *self, const Block *block, const Access *access) {
    Scope *s = (Scope *)self;
    Place place = {stream_name(s->context, access->stream), "", access->offset / block->real_bytes};
    s->is_used[access->stream] = true;
    if (access->stream >= STREAM_TABLE) return place;
    place.terms = formatted(s->context, "words[%lld] + ", (long long)take_multiple(&place.offset, LISTED));
    if (access->index_stream == NONE) return place;
    const char *index = stream_name(s->context, access->index_stream);
    s->is_used[access->index_stream] = true;
    if (access->index_offset != NONE)
        index = formatted(s->context, "INDEX(%s, %lld)", index, (long long)access->index_offset);
    place.pointer = formatted(s->context, "MOVED(%s%s, %s, %s)", access->stream == STREAM_IN ? "const " : "",
                              real_type(block->real_bytes), place.pointer, index);
    return place;
}

static void print_codelet_of(Text *text, const Form *form, int number) {
    enum { INDENT = 8 };
    Context *context = text->context;
    Scope scope = {{locate}, context};
    Block block = form->block;
    block.ops.items = COPY(context, Op, block.ops.items, block.ops.count);
    for (int64_t i = 0, word = MAX_STREAMS; i < block.ops.count; i++) {
        Op *op = &block.ops.items[i];
        if (!accesses_data(op)) continue;
        op->access.offset = word++ * LISTED * block.real_bytes;
        if (op->operand[0] != NONE) scope.holds_integers[block.ops.items[op->operand[0]].access.stream] = true;
    }
    Text body = text_create(context), steps = text_create(context);
    print_statements(&body, &block, form->style, &scope.addressing, INDENT);
    text_print(text,
               "\n/* From %lld elements. */\n%svoid whorl_codelet%d(const uintptr_t *at, const int64_t *words, int64_t "
               "trips) {\n",
               (long long)form->length, form->style.dialect->attributes, number);
    for (int s = 0; s < MAX_STREAMS; s++) {
        if (!scope.is_used[s]) continue;
        const char *name = stream_name(context, s),
                   *type = formatted(context, "%s%s", s == STREAM_OUT ? "" : "const ",
                                     (scope.holds_integers[s] ? word_type : real_type)(block.real_bytes));
        text_print(text, "    %s *%s = (%s *)at[%d];\n", type, name, type, s);
        text_print(&steps, "        %s = MOVED(%s, %s, words[%d]);\n", name, type, name, s);
    }
    text_print(text, "    for (; trips > 0; trips--) {\n%s%s    }\n}\n", body.bytes, steps.bytes);
}

static const char *machine_text(Context *context, const Machine *m) {
    Text text = text_create(context);
    text_print(&text,
               "    .isa = ISA_INTERPRETER,\n    .catalogue = &catalogue,\n    .c_target = \"%s\",\n    .name = "
               "\"generated\",\n",
               m->c_target);
#define FACT(member) text_print(&text, "    ." #member " = %lld,\n", (long long)m->member)
    FACT(vector_bytes), FACT(registers), FACT(has_lane_masks), FACT(has_quick_masked_stores), FACT(vector_pipes),
        FACT(line_bytes);
    FACT(cache[0].bytes), FACT(cache[0].ways), FACT(cache[1].bytes), FACT(cache[1].ways), FACT(cache[2].bytes),
        FACT(cache[2].ways);
    FACT(local_store_bytes), FACT(packet_bytes), FACT(cores), FACT(last_cache_cores);
#undef FACT
    return text.bytes;
}

static const char *kernels_text(const Library *library) {
    Text text = text_create(library->terms->context);
    for (const KnownKernel *k = library->catalogue.kernels;
         k < library->catalogue.kernels + library->catalogue.kernel_count; k++) {
        text_print(&text, "    {%d, %d, TERM_%s, %lld,\n", k->real_bytes, k->vec, spelling_of(k->kind)->name,
                   (long long)k->length);
        for (const char *line = k->body; *line; line += strcspn(line, "\n"), line += *line == '\n')
            text_print(&text, "     \"%.*s\"\n", (int)strcspn(line, "\n"), line);
        text_print(&text, "    },\n");
    }
    return text.bytes;
}

static void add_codelets(const Library *library, LibraryFiles *files) {
    Context *context = library->terms->context;
    Text parts[CODELET_FILES], declarations = text_create(context), entries = text_create(context),
                               catalogue = text_create(context);
    for (int f = 0; f < CODELET_FILES; f++) {
        Text includes = text_create(context);
        print_includes(&includes, library->style.dialect);
        parts[f] = text_create(context);
        TEMPLATE(&parts[f], "codelets.in", includes.bytes);
    }
    for (int i = 0; i < library->forms.count; i++) {
        const Form *form = library->forms.items[i];
        int number = form->is_chosen
                         ? (int)(catalogue_find(&library->catalogue, form->key) - library->catalogue.codelets)
                         : NONE;
        if (number != NONE) print_codelet_of(&parts[number % CODELET_FILES], form, number);
    }
    for (int i = 0; i < library->catalogue.codelet_count; i++) {
        text_print(&declarations, "Codelet whorl_codelet%d;\n", i);
        text_print(&entries, "    {0x%016llX, whorl_codelet%d},\n",
                   (unsigned long long)library->catalogue.codelets[i].key, i);
    }
    TEMPLATE(&catalogue, "catalogue.in", declarations.bytes, entries.bytes, kernels_text(library),
             formatted(context, "0x%X, {%d, %d}", library->kinds, library->has_type[0], library->has_type[1]),
             machine_text(context, &library->machine));
    PUSH(context, *files, (LibraryFile){"catalogue.c", catalogue.bytes});
    for (int f = 0; f < CODELET_FILES; f++)
        PUSH(context, *files, (LibraryFile){formatted(context, "codelets%d.c", f), parts[f].bytes});
}

LibraryFiles library_files(const Library *library) {
    Context *context = library->terms->context;
    LibraryFiles files = {0};
    add_codelets(library, &files);
    for (const Embedded *file = embedded_files; file->path; file++)
        if (!strstr(file->path, "/templates/") && !strstr(file->path, "examples/") &&
            (library->has_mpi || !(strstr(file->path, "/mpi/") || strstr(file->path, "_mpi.h"))))
            PUSH(context, files, (LibraryFile){file->path, file->text});
    Text objects = text_create(context), summary = text_create(context), makefile = text_create(context);
    for (int i = 0; i < files.count; i++) {
        const char *dot = strrchr(files.items[i].path, '.');
        if (dot && strcmp(dot, ".c") == 0)
            text_print(&objects, "\\\n    %.*s.o ", (int)(dot - files.items[i].path), files.items[i].path);
    }
    for (TermKind kind = 0; kind <= TERM_IMDCT; kind++)
        if (library->kinds >> kind & 1) text_print(&summary, "%s, ", spelling_of(kind)->name);
    text_print(&summary, "%s, for the target %s",
               !library->has_type[WHORL_F32]  ? "f64"
               : library->has_type[WHORL_F64] ? "f64 and f32"
                                              : "f32",
               library->machine.c_target);
    TEMPLATE(&makefile, "Makefile.in", summary.bytes, objects.bytes, library->has_mpi ? "mpicc" : "$(CC)");
    PUSH(context, files, (LibraryFile){"Makefile", makefile.bytes});
    PUSH(context, files,
         (LibraryFile){"tuning.txt",
                       library->tuning_log.bytes ? library->tuning_log.bytes : "This library was not tuned.\n"});
    return files;
}
