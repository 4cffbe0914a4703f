#include "plan/wisdom/format.h"

#include <stdio.h>
#include <string.h>

#define HEADING "whorl-wisdom"
#define VERSION "1"
#define BLANKS " \t\r\n\v\f"

enum { MOST_WORDS = 3, LINE_WIDTH = 100, LONGEST_WORD = 40 };

static const struct {
    const char *name;
    bool is_optional;
    const char *words[MOST_WORDS];
} fields[WISDOM_FIELDS] = {{"type", .words = {"f64", "f32", "q15"}},
                           {"in_place", .words = {"no", "yes"}},
                           {"target"},
                           {"machine"},
                           {"layout", true},
                           {"problem"},
                           {"effort", .words = {"estimate", "measure", "patient"}},
                           {"formula", true}};

const char *wisdom_value(Context *context, const char *text) {
    char *value = NEW(context, char, (int64_t)strlen(text) + 1), *end = value;
    for (size_t count = 0; *(text += strspn(text, BLANKS)); text += count) {
        if (end > value && end[-1] != ',') *end++ = ' ';
        count = strcspn(text, BLANKS);
        end = mempcpy(end, text, count);
    }
    return value;
}

const char *wisdom_word(WisdomField field, int value) { return fields[field].words[value]; }

int wisdom_choice(const WisdomEntry *entry, WisdomField field) {
    for (int i = 0; i < MOST_WORDS && fields[field].words[i]; i++)
        if (strcmp(entry->field[field], fields[field].words[i]) == 0) return i;
    return -1;
}

bool is_for_ranks(const WisdomEntry *entry) { return strstr(entry->field[WISDOM_PROBLEM], "dist("); }

WisdomField first_difference(const WisdomEntry *a, const WisdomEntry *b) {
    WisdomField field = 0;
    while (field < WISDOM_FIELDS && strcmp(a->field[field], b->field[field]) == 0) field++;
    return field;
}

static void add_entry(Context *context, WisdomEntries *entries, WisdomEntry entry) {
    if (entries->count == MAX_WISDOM_ENTRIES)
        context_fail(context, WHORL_TOO_LARGE, "the wisdom has more than %d entries", MAX_WISDOM_ENTRIES);
    PUSH(context, *entries, entry);
}

void wisdom_put(Context *context, WisdomEntries *entries, WisdomEntry entry) {
    for (int i = 0; i < entries->count; i++) {
        if (first_difference(&entries->items[i], &entry) < WISDOM_EFFORT) continue;
        entries->items[i] = entry;
        return;
    }
    add_entry(context, entries, entry);
}

/* FNV-1a of the fields, each with its terminator. Unlike the maps' hash it is part of the format. */
static const char *checksum(Context *context, const WisdomEntry *entry) {
    uint32_t hash = 2166136261U;
    for (WisdomField f = 0; f < WISDOM_FIELDS; f++)
        for (size_t i = 0, length = strlen(entry->field[f]); i <= length; i++)
            hash = (hash ^ (unsigned char)entry->field[f][i]) * 16777619U;
    return formatted(context, "%08x", hash);
}

typedef struct {
    Context *context;
    const char *source;
    whorl_byte_reader *next;
    void *data;
    int byte; /* the last one read */
    int line, count;
} Reader;

#define FAIL(r, format, ...)                                                                                           \
    context_fail((r)->context, WHORL_INVALID, "%s%s:%d: " format, SHOWN_PATH((r)->source), (r)->line, __VA_ARGS__)

static int advance(Reader *r) {
    int byte = r->next(r->data);
    if (byte == EOF || byte == '\0')
        FAIL(r, "%s", byte == '\0' ? "wisdom is text, and has no NUL bytes" : "the wisdom ends too early");
    if (++r->count > MAX_WISDOM_BYTES)
        context_fail(r->context, WHORL_TOO_LARGE, "the wisdom is longer than %d MiB", MAX_WISDOM_BYTES >> 20);
    r->line += byte == '\r' || (byte == '\n' && r->byte != '\r');
    return r->byte = (unsigned char)byte;
}

static bool is_among(int byte, const char *bytes) { return byte && strchr(bytes, byte); }

/* Up to a blank or a parenthesis, which is then the last byte read. */
static const char *read_word(Reader *r) {
    char *word = NEW(r->context, char, LONGEST_WORD + 1);
    while (is_among(advance(r), BLANKS)) continue;
    for (int i = 0; i < LONGEST_WORD && !is_among(r->byte, BLANKS "()"); i++, advance(r))
        word[i] = (char)(r->byte >= ' ' && r->byte <= '~' ? r->byte : '?');
    return word;
}

/* The name of the next list within the current one, or NULL at that one's end. */
static const char *open_list(Reader *r, bool is_at_parenthesis) {
    if (!is_at_parenthesis)
        while (is_among(advance(r), BLANKS)) continue;
    if (r->byte == ')') return NULL;
    if (r->byte != '(') FAIL(r, "%s", "expected a parenthesis");
    return read_word(r);
}

/* The rest of a list, without its closing parenthesis. */
static const char *read_value(Reader *r, Text *room) {
    room->length = 0;
    for (int depth = 1; (depth += (r->byte == '(') - (r->byte == ')')) > 0; advance(r))
        text_append(room, &(char){(char)r->byte}, 1);
    text_append(room, "", 1);
    return wisdom_value(r->context, room->bytes);
}

static WisdomEntry read_entry(Reader *r, Text *room) {
    WisdomEntry entry = {.line = r->line};
    const char *name = open_list(r, !is_among(r->byte, BLANKS));
    for (WisdomField f = 0; f < WISDOM_FIELDS; f++) {
        bool is_there = name && strcmp(name, fields[f].name) == 0;
        if (!is_there && !fields[f].is_optional) FAIL(r, "expected '(%s ...)' in this wisdom", fields[f].name);
        entry.field[f] = is_there ? read_value(r, room) : "";
        if (fields[f].words[0] && wisdom_choice(&entry, f) < 0)
            FAIL(r, "'%.40s' is no %s, as %s and %s are", entry.field[f], name, fields[f].words[0], fields[f].words[1]);
        if (is_there) name = open_list(r, false);
    }
    if (name && strcmp(name, "check") == 0) {
        if (strcmp(read_value(r, room), checksum(r->context, &entry)) != 0)
            FAIL(r, "%s", "this entry is damaged; if it was edited on purpose, remove its '(check ...)'");
        name = open_list(r, false);
    }
    if (name) FAIL(r, "'(%s ...)' does not belong here", name);
    if (!*entry.field[WISDOM_LAYOUT] && !*entry.field[WISDOM_FORMULA])
        FAIL(r, "%s", "an entry with no layout needs a formula");
    return entry;
}

WisdomEntries wisdom_read(Context *context, const char *source, whorl_byte_reader *next, void *data) {
    Reader r = {context, source, next, data, .line = 1};
    while (is_among(advance(&r), BLANKS BYTE_ORDER_MARK)) continue;
    if (r.byte != '(') FAIL(&r, "wisdom starts with '(%s'", HEADING);
    const char *word = read_word(&r);
    if (strcmp(word, HEADING) != 0) FAIL(&r, "Whorl's wisdom starts with '(%s', not '(%s'", HEADING, word);
    word = read_word(&r);
    if (strcmp(word, VERSION) != 0) FAIL(&r, "this Whorl reads version %s, not '%s'", VERSION, word);
    WisdomEntries entries = {0};
    Text room = text_create(context);
    for (word = open_list(&r, !is_among(r.byte, BLANKS)); word; word = open_list(&r, false)) {
        if (strcmp(word, "plan") != 0) FAIL(&r, "expected '(plan', not '(%s'", word);
        add_entry(context, &entries, read_entry(&r, &room));
    }
    return entries;
}

int next_in_string(void *cursor) {
    const char **next = cursor;
    return **next ? (unsigned char)*(*next)++ : EOF;
}

WisdomEntries wisdom_parse(Context *context, const char *source, const char *text) {
    WisdomEntries entries = wisdom_read(context, source, next_in_string, (void *)&text);
    if (text[strspn(text, BLANKS)])
        context_fail(context, WHORL_INVALID, "%s%s: more text follows the wisdom", SHOWN_PATH(source));
    return entries;
}

/* Lines break where wisdom_value will undo it: at a space, or after a comma. */
static void print_wrapped(Text *text, const char *value) {
    for (size_t column = 0, count = 0; *value; value += count, column += count) {
        count = 1 + strcspn(value + 1, " ,");
        count += value[count] == ',';
        bool may_break = column > 0 && (*value == ' ' || value[-1] == ',');
        if (may_break && column + count > LINE_WIDTH) {
            text_print(text, "\n     %s", *value == ' ' ? "" : " ");
            column = 0;
        }
        text_append(text, value, count);
    }
}

void wisdom_print(Text *text, WisdomEntries entries) {
    text_print(text, "(%s %s\n", HEADING, VERSION);
    for (const WisdomEntry *entry = entries.items; entry < entries.items + entries.count; entry++) {
        text_print(text, "  (plan");
        for (WisdomField f = 0; f < WISDOM_FIELDS; f++) {
            if (!*entry->field[f] && fields[f].is_optional) continue;
            text_print(text, "%s(%s ", f <= WISDOM_MACHINE ? " " : "\n    ", fields[f].name);
            print_wrapped(text, entry->field[f]);
            text_print(text, ")");
        }
        text_print(text, "\n    (check %s))\n", checksum(text->context, entry));
    }
    text_print(text, ")\n");
}
