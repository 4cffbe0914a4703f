/* Prints a program's loops. */
#include "gen/c/unit.h"

#include "base/integers.h"
#include "loops/table.h"

#include <stdlib.h>

enum { INDENT = 4, THREAD_GAP_BYTES = 128 };

typedef struct {
    const Unit *unit;
    Context *context;
    Text *text;
    Map kernels;
    LIST(int64_t) trips;
    int indent;
    bool needs_fence, calls_imports;
    bool in_share;
    bool uses[MEMORY_COUNT][2], uses_own; /* so far: each part of each memory, and the scratch of a share */
} Printer;

#define LINE(p, ...)                                                                                                   \
    (text_print((p)->text, "%*s", (p)->indent, ""), text_print((p)->text, __VA_ARGS__), text_print((p)->text, "\n"))

static const char *array_name(const Unit *unit, Memory memory, int part) {
    static const char *const names[][3] = {{"in_re", "in_im", "in"}, {"out_re", "out_im", "out"}};
    if (memory == MEMORY_SECOND) return unit->program->has_state ? "state" : "second";
    return names[memory == MEMORY_OUTPUT][is_split_memory(unit, memory) ? part : 2];
}

const char *unit_arrays(const Unit *unit, bool with_types) {
    Context *context = unit->file->terms->context;
    const char *arrays[5];
    int count = 0;
    static const Memory order[] = {MEMORY_INPUT, MEMORY_SECOND, MEMORY_OUTPUT};
    for (const Memory *memory = order; memory < order + LENGTH(order); memory++) {
        if (*memory == MEMORY_SECOND && !unit->program->second_bytes) continue;
        bool is_written = *memory == MEMORY_OUTPUT || (*memory == MEMORY_SECOND && unit->program->has_state);
        for (int part = 0; part <= is_split_memory(unit, *memory); part++)
            arrays[count++] = !with_types
                                  ? array_name(unit, *memory, part)
                                  : formatted(context, "%s%s *%s", is_written ? "" : "const ",
                                              real_type(unit->target->real_bytes), array_name(unit, *memory, part));
    }
    return comma_separated(context, arrays, count);
}

static void print_term(Text *text, int64_t factor, const char *variable) {
    if (factor == 0) return;
    text_print(text, " %c ", factor < 0 ? '-' : '+');
    if (llabs(factor) != 1 || !*variable) text_print(text, *variable ? "%lld * " : "%lld", llabs(factor));
    text_print(text, "%s", variable);
}

static const char *argument_for(Printer *p, const Stream *stream, int part) {
    const Unit *unit = p->unit;
    int real_bytes = unit->target->real_bytes, table = table_of(unit->program, stream);
    Text text = text_create(p->context);
    int64_t offset = stream->offset;
    *(stream->memory == MEMORY_SCRATCH && p->in_share ? &p->uses_own : &p->uses[stream->memory][part]) = true;
    if (stream->memory == MEMORY_TABLES) {
        const char *type = (holds_integers(unit->program->tables.items[table]) ? word_type : real_type)(real_bytes);
        if (unit->stored)
            text_print(&text, "(const %s *)(void *)(work + %lld)", type, (long long)unit->stored[table].offset);
        else
            text_print(&text, "%s_table%d", unit->name, table + 1);
        offset -= table_layout(unit->program->tables.items[table]).offset;
    } else {
        text_print(&text, "%s",
                   stream->memory <= MEMORY_OUTPUT || stream->memory == MEMORY_SECOND
                       ? array_name(unit, stream->memory, part)
                   : stream->memory == MEMORY_NONE   ? "0"
                   : stream->memory == MEMORY_SHARED ? "shared"
                   : p->in_share                     ? "own"
                                                     : "scratch");
    }
    Text moved = text_create(p->context);
    print_term(&moved, offset / real_bytes, "");
    for (int d = 0; d < p->trips.count; d++) {
        print_term(&moved, stream->motion[d].step / real_bytes, formatted(p->context, "i%d", d));
        print_term(&moved, -stream->motion[d].back / real_bytes,
                   formatted(p->context, "(i%d == %lld)", d, (long long)p->trips.items[d] - 1));
    }
    /* In brackets, so that no pointer on the way lies outside its array. */
    if (moved.length) text_print(&text, " + (%s%s)", moved.bytes[1] == '-' ? "-" : "", moved.bytes + 3);
    return text.bytes;
}

static void print_blas_call(Printer *p, const Kernel *kernel) {
    static const char *const orders[] = {"CblasRowMajor", "CblasColMajor"}, *const turns[] = {"CblasNoTrans",
                                                                                              "CblasTrans"};
    const MatrixShape *s = kernel->matrices;
    const int64_t *is_column_major = s->is_column_major;
    const char *matrices[LENGTH(s->pitch)];
    for (int i = 0; i < LENGTH(matrices); i++)
        matrices[i] =
            formatted(p->context, "%s, %lld", argument_for(p, &kernel->streams[i], 0), (long long)s->pitch[i]);
    LINE(p, "cblas_%cgemm(%s, %s, %s, %lld, %lld, %lld, 1, %s, %s, 0, %s);",
         kernel->block.real_bytes == sizeof(float) ? 's' : 'd', orders[is_column_major[1]],
         turns[is_column_major[0] != is_column_major[1]], turns[is_column_major[2] != is_column_major[1]],
         (long long)s->m, (long long)s->n, (long long)s->k, matrices[0], matrices[2], matrices[1]);
}

static void print_call(Printer *p, const Kernel *kernel) {
    Callee callee = print_kernel(p->unit, kernel, &p->kernels);
    const char *arguments[2 * MAX_STREAMS];
    int count = 0;
    for (int i = 0; i < 2 * kernel->stream_count; i++)
        if (callee.takes[i / 2][i % 2]) arguments[count++] = argument_for(p, &kernel->streams[i / 2], i % 2);
    const char *list = comma_separated(p->context, arguments, count);
    bool is_import = kernel->term->kind == TERM_IMPORT;

    p->needs_fence |= callee.bypassing != NULL;
    if (callee.bypassing)
        LINE(p, "((uintptr_t)(%s) %% %d ? %s : %s)(%s);", argument_for(p, &kernel->streams[STREAM_OUT], 0),
             block_vector_bytes(&kernel->block), callee.name, callee.bypassing, list);
    else
        LINE(p, "%s%s(%s);", is_import ? "status |= " : "", callee.name, list);
}

static void print_nodes(Printer *p, const Node *node);

static void close_brace(Printer *p) {
    p->indent -= INDENT;
    LINE(p, "}");
}

static void open_loop(Printer *p, const char *counter, const char *first, const char *end) {
    LINE(p, "for (ptrdiff_t %s = %s; %s < %s; %s++) {", counter, first, counter, end, counter);
    p->indent += INDENT;
}

static const char *number(const Printer *p, int64_t value) { return formatted(p->context, "%lld", (long long)value); }

static void print_fence(Printer *p) {
    if (p->needs_fence) LINE(p, "_mm_sfence();");
    p->needs_fence = false;
}

static int64_t scratch_pitch(const Program *program) { return program->scratch_bytes + THREAD_GAP_BYTES; }

static void declare_buffer(Printer *p, const char *name, int64_t offset, int64_t pitch) {
    const char *real = real_type(p->unit->target->real_bytes);
    Text place = text_create(p->context);
    print_term(&place, offset, "");
    print_term(&place, pitch, "share");
    LINE(p, "%s *const %s = (%s *)(void *)(work%s);", real, name, real, place.bytes);
}

/* The dealt loops count as one, in units that each share has a run of. */
static void print_dealt(Printer *p, const Node *node, const Phase *phase) {
    const Program *program = p->unit->program;
    int depth = p->trips.count, indent = p->indent;
    long long units = phase->units, shares = min64(units, program->threads), below = units;
    text_print(p->text, "#ifdef _OPENMP\n#pragma omp parallel for num_threads(%lld) schedule(static, 1)%s\n#endif\n",
               shares, p->calls_imports ? " reduction(| : status)" : "");
    open_loop(p, "share", "0", number(p, shares));
    Text *outside = p->text, inside = text_create(p->context);
    p->text = &inside;
    p->in_share = true;
    p->uses_own = false;
    open_loop(p, "unit", formatted(p->context, "%lld * share / %lld", units, shares),
              formatted(p->context, "%lld * (share + 1) / %lld", units, shares));
    for (int d = depth; d < phase->depth; d++, node = node->loop.body) {
        long long count = phase_units_of_loop(phase, d), granule = phase->granule, trips = phase->trips[d];
        below /= count;
        PUSH(p->context, p->trips, trips);
        if (d < phase->depth - 1 || count == trips) {
            LINE(p, "const ptrdiff_t i%d = unit / %lld %% %lld;", d, below, count);
            continue;
        }
        LINE(p, "const ptrdiff_t piece = unit %% %lld, end = piece < %lld ? %lld * (piece + 1) : %lld;", count,
             count - 1, granule, trips);
        open_loop(p, formatted(p->context, "i%d", d), formatted(p->context, "%lld * piece", granule), "end");
    }
    print_nodes(p, node);
    while (p->indent > indent + INDENT) close_brace(p);
    print_fence(p);
    p->text = outside;
    p->in_share = false;
    if (p->uses_own) declare_buffer(p, "own", program->shared_bytes, scratch_pitch(program));
    text_print(p->text, "%s", inside.bytes);
    close_brace(p);
    p->trips.count = depth;
}

static void print_nodes(Printer *p, const Node *node) {
    for (; node; node = node->next) {
        if (node->kind == NODE_KERNEL) {
            (node->kernel->matrices ? print_blas_call : print_call)(p, node->kernel);
        } else if (node->loop.sharing == LOOP_DEALT) {
            print_dealt(p, node, &p->unit->program->phases.items[node->phase - 1]);
        } else {
            open_loop(p, formatted(p->context, "i%d", p->trips.count), "0", number(p, node->loop.trips));
            PUSH(p->context, p->trips, node->loop.trips);
            print_nodes(p, node->loop.body);
            p->trips.count--;
            close_brace(p);
        }
        if (node->phase) print_fence(p);
    }
}

static bool has_import(const Node *node) {
    for (; node; node = node->next)
        if (node->kind == NODE_LOOP ? has_import(node->loop.body) : node->kernel->term->kind == TERM_IMPORT)
            return true;
    return false;
}

Needs print_unit(const Unit *unit) {
    const Program *program = unit->program;
    Context *context = unit->file->terms->context;
    Needs needs = {program->threads ? program->shared_bytes + program->threads * scratch_pitch(program)
                                    : program->scratch_bytes,
                   print_tables(unit)};
    Text loops = text_create(context);
    Printer p = {unit, context, &loops, .indent = INDENT, .calls_imports = has_import(program->first)};
    print_nodes(&p, program->first);
    print_fence(&p);

    p.text = unit->file->text;
    text_print(p.text, "\n%sstatic int %s_run(%s, char *work) {\n", unit->file->style.dialect->attributes, unit->name,
               unit_arrays(unit, true));
    if (p.calls_imports) LINE(&p, "int status = 0;");
    if (*p.uses[MEMORY_SHARED]) declare_buffer(&p, "shared", 0, 0);
    if (*p.uses[MEMORY_SCRATCH]) declare_buffer(&p, "scratch", program->shared_bytes, 0);
    if (!*p.uses[MEMORY_SHARED] && !*p.uses[MEMORY_SCRATCH]) LINE(&p, "(void)work;");
    if (program->second_bytes && !*p.uses[MEMORY_SECOND]) LINE(&p, "(void)%s;", array_name(unit, MEMORY_SECOND, 0));
    for (Memory memory = MEMORY_INPUT; memory <= MEMORY_OUTPUT; memory++)
        for (int part = 0; part <= is_split_memory(unit, memory); part++)
            if (!p.uses[memory][part]) LINE(&p, "(void)%s;", array_name(unit, memory, part));
    text_print(p.text, "%s    return %s;\n}\n", loops.bytes, p.calls_imports ? "status" : "0");
    return needs;
}
