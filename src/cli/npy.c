#include "cli/npy.h"

#include "base/drafts.h"
#include "base/files.h"
#include "base/integers.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static _Noreturn void fail_on_size(Context *context, const char *path, int64_t present, int64_t wanted) {
    Text reason = text_create(context);
    text_print(&reason,
               present < wanted ? "it is truncated: it has %lld of its %lld bytes of data"
                                : "it has %lld bytes, but --raw and --shape account for %lld",
               (long long)present, (long long)wanted);
    fail_on_file(context, path, reason.bytes);
}

static int64_t data_bytes(Context *context, const ArrayFile *file) {
    double elements = 1;
    for (int i = 0; i < file->header.rank; i++) elements *= (double)max64(file->header.shape[i], 1);
    if (elements > (double)MAX_SIZE) fail_on_file(context, file->path, "its shape is past the limit of 2^48 elements");
    return array_in(context, file).count * file->header.item_bytes;
}

/* Returns the bytes from here to its end. A pipe may have any number. */
static int64_t find_data(Context *context, ArrayFile *file) {
    struct stat status;
    if (fstat(fileno(file->file), &status) != 0) fail_on_file(context, file->path, strerror(errno));
    if (S_ISDIR(status.st_mode)) fail_on_file(context, file->path, strerror(EISDIR));
    file->is_seekable = S_ISREG(status.st_mode);
    file->offset = file->is_seekable ? ftello(file->file) : 0;
    return file->is_seekable ? status.st_size - file->offset : INT64_MAX;
}

ArrayFile npy_open(Context *context, const char *path) {
    ArrayFile file = {.path = path, .file = open_for_reading(context, path)};
    file.header = npy_header_read(context, path, file.file);
    int64_t present = find_data(context, &file), wanted = data_bytes(context, &file);
    if (present < wanted) fail_on_size(context, path, present, wanted);
    return file;
}

bool has_npy_name(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".npy") == 0;
}

ArrayFile raw_open(Context *context, const char *path, const char *type, const int64_t *shape, int rank) {
    ArrayFile file = {.path = path, .header.rank = rank ? rank : 1};
    if (npy_header_set_type(&file.header, type))
        context_fail(context, WHORL_INVALID,
                     "--raw must be a NumPy type such as complex64, float32, int16 or '>f8', not '%s'", type);
    if (rank > MAX_ARRAY_RANK) context_fail(context, WHORL_INVALID, "--shape has more than %d axes", MAX_ARRAY_RANK);
    if (has_npy_name(path)) fail_on_file(context, path, "--raw would take its .npy header for data");
    file.file = open_for_reading(context, path);
    int64_t present = find_data(context, &file);
    if (!rank && !file.is_seekable) fail_on_file(context, path, "its length is not known, so it needs --shape");
    for (int i = 0; i < file.header.rank; i++)
        file.header.shape[i] = rank ? shape[i] : present / file.header.item_bytes;
    int64_t wanted = data_bytes(context, &file);
    if (file.is_seekable && present != wanted) fail_on_size(context, path, present, wanted);
    return file;
}

Array array_in(Context *context, const ArrayFile *file) {
    const NpyHeader *h = &file->header;
    bool is_single = (h->kind == 'f' && h->item_bytes <= 4) || (h->kind == 'c' && h->item_bytes == 8);
    Array array = {.type = is_single ? WHORL_F32 : WHORL_F64, .is_real = h->kind != 'c', .rank = h->rank};
    memcpy(array.shape, h->shape, sizeof array.shape);
    array_count(context, &array);
    return array;
}

int64_t bytes_to_read(const ArrayFile *file, const Array *array) {
    return array_bytes(array) + (needs_conversion(&file->header, array) ? array->count * file->header.item_bytes : 0);
}

void array_read(Context *context, const ArrayFile *file, Array *array) {
    array_allocate(context, array);
    ArenaMark mark = context->arena;
    int64_t bytes = array->count * file->header.item_bytes;
    bool converts = needs_conversion(&file->header, array);
    unsigned char *stored = converts ? NEW(context, unsigned char, bytes) : array->data;
    int64_t present = (int64_t)fread(stored, 1, (size_t)bytes, file->file);
    if (ferror(file->file)) fail_on_file(context, file->path, strerror(errno));
    if (present < bytes) fail_on_size(context, file->path, present, bytes);
    if (converts && bytes > 0) array_convert(&file->header, stored, array);
    arena_release(context, mark);
}

Text array_preamble(Context *context, const Array *array, bool is_raw) {
    NpyHeader header = array_header(array);
    return is_raw ? text_create(context) : npy_header_text(context, &header);
}

static void write_after(Context *context, const char *path, Text preamble, const void *data, int64_t bytes) {
    Part parts[] = {{preamble.bytes, preamble.length}, {data, (size_t)bytes}};
    replace_file(context, path, parts, LENGTH(parts));
}

void array_write(Context *context, const char *path, const Array *array, bool is_raw) {
    write_after(context, path, array_preamble(context, array, is_raw), array->data, array_bytes(array));
}

void npy_write(Context *context, const char *path, const NpyHeader *header, const void *data, int64_t count) {
    write_after(context, path, npy_header_text(context, header), data, count * header->item_bytes);
}

void npy_write_integers(Context *context, const char *path, const int64_t *integers, int64_t count) {
    NpyHeader header = {.kind = 'i', .item_bytes = sizeof *integers, .rank = 1, .shape = {count}};
    npy_write(context, path, &header, integers, count);
}
