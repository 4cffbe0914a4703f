/* The wisdom functions of whorl.h. */
#include "base/drafts.h"
#include "base/files.h"
#include "plan/verbose.h"
#include "plan/wisdom/store.h"
#include "plan/wisdom/use.h"
#include "plan/wisdom/verify.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    whorl_type type;
    const void *given; /* must not be NULL */
    whorl_byte_reader *next;
    void *data;
} Transfer;

static const Transfer *checked(Context *context, const Transfer *transfer) {
    if ((unsigned)transfer->type > WHORL_BOTH)
        context_fail(context, WHORL_INVALID, "type is %d, which is not a whorl_type", (int)transfer->type);
    if (!transfer->given) context_fail(context, WHORL_INVALID, "the text, reader or path is NULL");
    return transfer;
}

static bool is_own(Context *context, const WisdomEntry *entry, whorl_type type) {
    Machine machine = machine_current(context);
    return is_of_type(entry, &type) && strcmp(entry->field[WISDOM_TARGET], code_name(&machine)) == 0 &&
           strcmp(entry->field[WISDOM_MACHINE], wisdom_machine_name(context, &machine)) == 0;
}

/* A program takes success to mean that its plans are known, so wisdom that is all for others is refused. */
static void import_own(Context *context, whorl_type type, const char *source, WisdomEntries entries) {
    Machine machine = machine_current(context);
    WisdomEntries of_type = {0};
    bool is_of_use = entries.count == 0;
    for (const WisdomEntry *entry = entries.items; entry < entries.items + entries.count; entry++) {
        if (is_of_type(entry, &type)) PUSH(context, of_type, *entry);
        is_of_use = is_of_use || is_own(context, entry, type);
    }
    if (!is_of_use)
        context_fail(context, WHORL_NO_WISDOM, "%s%s: no entry is for %s with %s on this machine, '%s'",
                     SHOWN_PATH(source), type == WHORL_BOTH ? "plans" : wisdom_word(WISDOM_TYPE, (int)type),
                     code_name(&machine), wisdom_machine_name(context, &machine));
    wisdom_import(context, source, of_type);
}

static void read_bytes(Context *context, void *argument) {
    const Transfer *transfer = checked(context, argument);
    import_own(context, transfer->type, "wisdom", wisdom_read(context, "wisdom", transfer->next, transfer->data));
}

typedef struct {
    Context *context;
    const char *path;
    FILE *file;
} Source;

static int next_in_file(void *data) {
    const Source *source = data;
    int byte = getc(source->file);
    if (byte == EOF && ferror(source->file)) fail_on_file(source->context, source->path, strerror(errno));
    return byte;
}

static void load(Context *context, void *argument) {
    const Transfer *transfer = checked(context, argument);
    Source source = {context, transfer->given, open_for_reading(context, transfer->given)};
    import_own(context, transfer->type, source.path, wisdom_read(context, source.path, next_in_file, &source));
}

static void export(Context *context, void *argument) {
    const Transfer *transfer = checked(context, argument);
    char **text = transfer->data;
    Text printed = text_create(context);
    wisdom_print(&printed, store_select(context, is_of_type, &transfer->type));
    *text = strdup(printed.bytes);
    if (!*text) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get room for the wisdom's text");
}

static void parse_only(Context *context, void *text) { wisdom_parse(context, "", text); }

/* FFTW, or a search, may have timed for hours for it. */
static void keep_copy(Context *context, const char *path, const char *text) {
    const char *name = formatted(context, "%s.old", path);
    if (access(path, W_OK) != 0) fail_on_file(context, path, strerror(errno));
    for (int i = 2; access(name, F_OK) == 0; i++) name = formatted(context, "%s.old%d", path, i);
    replace_file(context, name, &(Part){text, strlen(text)}, 1);
}

/* Programs import, plan and export again, and must not lose what their import passed over or refused. */
static void save(Context *context, void *argument) {
    const Transfer *transfer = checked(context, argument);
    const char *path = transfer->given, *old = text_to_be_replaced(context, path, MAX_WISDOM_BYTES);
    bool is_wisdom = context_run(parse_only, (void *)old, NULL) == WHORL_OK;
    if (*old && !is_wisdom) keep_copy(context, path, old);
    WisdomEntries found = is_wisdom ? wisdom_parse(context, path, old) : (WisdomEntries){0},
                  entries = store_select(context, is_of_type, &transfer->type);
    for (int i = 0; i < found.count; i++)
        if (!is_own(context, &found.items[i], transfer->type)) wisdom_put(context, &entries, found.items[i]);
    Text text = text_create(context);
    wisdom_print(&text, entries);
    replace_file(context, path, &(Part){text.bytes, text.length}, 1);
}

#define NOT_IN "no wisdom imported"
#define NOT_OUT "no wisdom exported"

whorl_status whorl_wisdom_import(whorl_type type, const char *text, whorl_error *error) {
    return run_verbosely(NOT_IN, read_bytes, &(Transfer){type, text, next_in_string, (void *)&text}, error);
}

whorl_status whorl_wisdom_read(whorl_type type, whorl_byte_reader *next, void *data, whorl_error *error) {
    return run_verbosely(NOT_IN, read_bytes, &(Transfer){type, next ? "" : NULL, next, data}, error);
}

whorl_status whorl_wisdom_load(whorl_type type, const char *path, whorl_error *error) {
    return run_verbosely(NOT_IN, load, &(Transfer){type, path}, error);
}

whorl_status whorl_wisdom_export(whorl_type type, char **text, whorl_error *error) {
    if (text) *text = NULL;
    return run_verbosely(NOT_OUT, export, &(Transfer){type, text, .data = (void *)text}, error);
}

whorl_status whorl_wisdom_save(whorl_type type, const char *path, whorl_error *error) {
    return run_verbosely(NOT_OUT, save, &(Transfer){type, path}, error);
}

void whorl_wisdom_forget(whorl_type type) {
    if (store_remove(is_of_type, &type)) whorl_cache_clear();
}
