#include "cli/npy.h"

#include "base/integers.h"
#include "cli/files.h"
#include "cli/npy_header.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

static int item_bytes_of(const Array *array) { return (array->type == WHORL_F32 ? 4 : 8) * (array->is_real ? 1 : 2); }

static int64_t count_of(Context *context, const int64_t *shape, int rank) {
    int64_t count = 1;
    for (int i = 0; i < rank; i++) count = checked_product(context, count, shape[i]);
    return count;
}

void array_allocate(Context *context, Array *array) {
    array->count = count_of(context, array->shape, array->rank);
    array->data = arena_allocate_pages(context, array->count * item_bytes_of(array));
}

void array_make_complex(Context *context, Array *array) {
    if (!array->is_real) return;
    const char *reals = array->data;
    size_t size = (size_t)item_bytes_of(array);
    array->is_real = false;
    array_allocate(context, array);
    for (size_t i = 0; i < (size_t)array->count; i++)
        memcpy((char *)array->data + 2 * i * size, reals + i * size, size);
}

static double half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double real_value(const NpyHeader *header, const unsigned char *from, int bytes) {
    union {
        unsigned char bytes[8];
        int8_t i1;
        int16_t i2;
        int32_t i4;
        int64_t i8;
        uint16_t u2;
        uint32_t u4;
        uint64_t u8;
        float f4;
        double f8;
    } v = {{0}};
    for (int i = 0; i < bytes; i++) v.bytes[i] = from[header->swapped ? bytes - 1 - i : i];
    switch (header->kind) {
    case 'b': return v.i1 != 0;
    case 'i': return bytes == 1 ? v.i1 : bytes == 2 ? v.i2 : bytes == 4 ? v.i4 : (double)v.i8;
    case 'u': return bytes == 1 ? v.bytes[0] : bytes == 2 ? v.u2 : bytes == 4 ? v.u4 : (double)v.u8;
    default: return bytes == 2 ? half_value(v.u2) : bytes == 4 ? v.f4 : v.f8;
    }
}

static void convert(const NpyHeader *header, const unsigned char *from, Array *array) {
    int parts = header->kind == 'c' ? 2 : 1, bytes = header->item_bytes / parts;
    int64_t strides[NPY_MAX_RANK], index[NPY_MAX_RANK] = {0}, at = 0;
    for (int64_t d = array->rank - 1, stride = 1; d >= 0; stride *= array->shape[d--]) strides[d] = stride;
    for (int64_t i = 0; i < array->count; i++) {
        for (int part = 0; part < parts; part++, from += bytes) {
            double value = real_value(header, from, bytes);
            if (array->type == WHORL_F32)
                ((float *)array->data)[parts * at + part] = (float)value;
            else
                ((double *)array->data)[parts * at + part] = value;
        }
        if (!header->fortran_order) at++;
        for (int d = 0; header->fortran_order && d < array->rank; d++) {
            at += strides[d];
            if (++index[d] < array->shape[d]) break;
            at -= strides[d] * index[d];
            index[d] = 0;
        }
    }
}

static _Noreturn void fail_truncated(Context *context, const char *path, int64_t present, int64_t wanted) {
    Text reason = text_create(context);
    text_print(&reason, "it is truncated: it has %lld of its %lld bytes of data", (long long)present,
               (long long)wanted);
    fail_on_file(context, path, reason.bytes);
}

Array npy_read(Context *context, const char *path) {
    FILE *file = open_for_reading(context, path);
    NpyHeader header = npy_header_read(context, path, file);
    double elements = 1;
    for (int i = 0; i < header.rank; i++) elements *= (double)max64(header.shape[i], 1);
    if (elements > (double)MAX_SIZE) fail_on_file(context, path, "its shape is past the limit of 2^48 elements");
    int64_t bytes = count_of(context, header.shape, header.rank) * header.item_bytes;
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_size - ftello(file) < bytes)
        fail_truncated(context, path, status.st_size - ftello(file), bytes);

    bool is_single = (header.kind == 'f' && header.item_bytes <= 4) || (header.kind == 'c' && header.item_bytes == 8);
    Array array = {.type = is_single ? WHORL_F32 : WHORL_F64, .is_real = header.kind != 'c', .rank = header.rank};
    memcpy(array.shape, header.shape, sizeof array.shape);
    array_allocate(context, &array);
    ArenaMark mark = context->arena;
    bool is_ready = strchr("fc", header.kind) && header.item_bytes == item_bytes_of(&array) && !header.swapped &&
                    !header.fortran_order;
    unsigned char *raw = is_ready ? array.data : NEW(context, unsigned char, bytes);
    int64_t present = (int64_t)fread(raw, 1, (size_t)bytes, file);
    if (ferror(file)) fail_on_file(context, path, strerror(errno));
    if (present < bytes) fail_truncated(context, path, present, bytes);
    if (!is_ready && bytes > 0) convert(&header, raw, &array);
    arena_release(context, mark);
    return array;
}

static void write_array(Context *context, const char *path, const NpyHeader *header, const void *data, int64_t count) {
    Text text = npy_header_text(context, header);
    Part parts[] = {{text.bytes, text.length}, {data, (size_t)(count * header->item_bytes)}};
    replace_file(context, path, parts, LENGTH(parts));
}

void npy_write(Context *context, const char *path, const Array *array) {
    NpyHeader header = {.kind = array->is_real ? 'f' : 'c', .item_bytes = item_bytes_of(array), .rank = array->rank};
    memcpy(header.shape, array->shape, sizeof header.shape);
    write_array(context, path, &header, array->data, array->count);
}

void npy_write_integers(Context *context, const char *path, const int64_t *integers, int64_t count) {
    write_array(context, path, &(NpyHeader){.kind = 'i', .item_bytes = sizeof *integers, .rank = 1, .shape = {count}},
                integers, count);
}
