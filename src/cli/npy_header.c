#include "cli/npy_header.h"

#include "base/files.h"
#include "base/integers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
static const char NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
enum { MAGIC_BYTES = sizeof magic - 1, MAX_HEADER_BYTES = 1 << 20, DATA_ALIGNMENT = 64 };

/* The header is a Python dictionary. */
typedef struct {
    Context *context;
    const char *path, *next;
} Reader;

static _Noreturn void fail_damaged(const Reader *r) { fail_on_file(r->context, r->path, "its .npy header is damaged"); }

static bool take(Reader *r, const char *symbol) {
    r->next += strspn(r->next, " \t\r\n");
    if (strncmp(r->next, symbol, strlen(symbol)) != 0) return false;
    r->next += strlen(symbol);
    return true;
}

static void expect(Reader *r, const char *symbol) {
    if (!take(r, symbol)) fail_damaged(r);
}

static const char *take_string(Reader *r) {
    if (!take(r, "'")) expect(r, "\"");
    const char *start = r->next, *end = strchr(start, start[-1]);
    if (!end) fail_damaged(r);
    r->next = end + 1;
    return memcpy(NEW(r->context, char, end - start + 1), start, (size_t)(end - start));
}

const char *npy_header_set_type(NpyHeader *header, const char *name) {
    static const char *const supported[][2] = {
        {"b1", "bool"},    {"i1", "int8"},    {"i2", "int16"},     {"i4", "int32"},      {"i8", "int64"},
        {"u1", "uint8"},   {"u2", "uint16"},  {"u4", "uint32"},    {"u8", "uint64"},     {"f2", "float16"},
        {"f4", "float32"}, {"f8", "float64"}, {"c8", "complex64"}, {"c16", "complex128"}};
    const char *type = name + (*name && strchr("<>|=", *name));
    header->swapped = (*name == '<' || *name == '>') && *name != NATIVE_ORDER;
    for (int i = 0; i < LENGTH(supported); i++) {
        const char *code = supported[i][0];
        if (strcmp(type, code) != 0 && strcmp(type, supported[i][1]) != 0) continue;
        header->kind = *code;
        header->item_bytes = (int)strtol(code + 1, NULL, 10);
        return NULL;
    }
    return *type == 'f' || *type == 'c' ? "it holds long doubles, and Whorl computes in f32 and f64; convert it first"
                                        : "its type is not a boolean, integer, real or complex number";
}

static void take_type(Reader *r, NpyHeader *header) {
    const char *objection =
        take(r, "[") ? "it holds records, not numbers" : npy_header_set_type(header, take_string(r));
    if (objection) fail_on_file(r->context, r->path, objection);
}

static void take_shape(Reader *r, NpyHeader *header) {
    expect(r, "(");
    for (header->rank = 0; !take(r, ")"); header->rank++) {
        char *end = NULL;
        if (header->rank == MAX_ARRAY_RANK) fail_on_file(r->context, r->path, "it has more than 64 axes");
        int64_t size = header->shape[header->rank] = strtoll(r->next, &end, 10);
        if (end == r->next || size < 0) fail_damaged(r);
        r->next = end + (*end == 'L'); /* as Python 2 wrote it */
        if (!take(r, ",") && *r->next != ')') fail_damaged(r);
    }
}

static NpyHeader parse_dictionary(Reader *r) {
    NpyHeader header = {.rank = -1};
    bool has_order = false;
    expect(r, "{");
    while (!take(r, "}")) {
        const char *key = take_string(r);
        expect(r, ":");
        if (strcmp(key, "descr") == 0) {
            take_type(r, &header);
        } else if (strcmp(key, "shape") == 0) {
            take_shape(r, &header);
        } else {
            has_order = strcmp(key, "fortran_order") == 0;
            header.fortran_order = take(r, "True");
            if (!has_order || !(header.fortran_order || take(r, "False"))) fail_damaged(r);
        }
        if (!take(r, ",") && *r->next != '}') fail_damaged(r);
    }
    if (!has_order || !header.kind || header.rank < 0) fail_damaged(r);
    return header;
}

static void read_exactly(Context *context, const char *path, FILE *file, void *bytes, size_t count) {
    if (fread(bytes, 1, count, file) != count)
        fail_on_file(context, path, ferror(file) ? strerror(errno) : "it is truncated: it ends within the .npy header");
}

NpyHeader npy_header_read(Context *context, const char *path, FILE *file) {
    unsigned char start[MAGIC_BYTES + 2], length[4] = {0};
    read_exactly(context, path, file, start, sizeof start);
    if (memcmp(start, "PK", 2) == 0)
        fail_on_file(context, path, "it is a zip or .npz archive; unpack the .npy file first");
    if (memcmp(start, magic, MAGIC_BYTES) != 0) fail_on_file(context, path, "it is not a .npy file");
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3) fail_on_file(context, path, "its .npy version is not 1, 2 or 3");
    read_exactly(context, path, file, length, version == 1 ? 2 : 4);
    int64_t bytes = length[0] | length[1] << 8 | length[2] << 16 | (int64_t)length[3] << 24;
    if (bytes > MAX_HEADER_BYTES) fail_on_file(context, path, "its .npy header is longer than 1 MiB");
    char *text = NEW(context, char, bytes + 1);
    read_exactly(context, path, file, text, (size_t)bytes);
    return parse_dictionary(&(Reader){context, path, text});
}

Text npy_header_text(Context *context, const NpyHeader *header) {
    enum { PREAMBLE_BYTES = MAGIC_BYTES + 4 };
    Text text = text_create(context);
    text_append(&text, "\x93NUMPY\x01\x00..", PREAMBLE_BYTES);
    text_print(&text, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", NATIVE_ORDER, header->kind,
               header->item_bytes);
    for (int i = 0; i < header->rank; i++) text_print(&text, "%lld,", (long long)header->shape[i]);
    text_print(&text, ")}");
    text_print(&text, "%*s\n", (int)(round_up((int64_t)text.length + 1, DATA_ALIGNMENT) - (int64_t)text.length - 1),
               "");
    text.bytes[PREAMBLE_BYTES - 2] = (char)((text.length - PREAMBLE_BYTES) & 0xFF);
    text.bytes[PREAMBLE_BYTES - 1] = (char)((text.length - PREAMBLE_BYTES) >> 8);
    return text;
}
