#include "cli/array.h"

#include "base/integers.h"

#include <math.h>
#include <string.h>

void array_count(Context *context, Array *array) {
    array->count = 1;
    for (int i = 0; i < array->rank; i++) array->count = checked_product(context, array->count, array->shape[i]);
}

void array_allocate(Context *context, Array *array) { array->data = arena_allocate_pages(context, array_bytes(array)); }

NpyHeader array_header(const Array *array) {
    NpyHeader header = {
        .kind = array->is_real ? 'f' : 'c', .item_bytes = item_bytes(array->type, array->is_real), .rank = array->rank};
    memcpy(header.shape, array->shape, sizeof header.shape);
    return header;
}

bool needs_conversion(const NpyHeader *header, const Array *array) {
    return header->kind != (array->is_real ? 'f' : 'c') || header->swapped || header->fortran_order ||
           header->item_bytes != item_bytes(array->type, array->is_real);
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

void array_convert(const NpyHeader *header, const unsigned char *from, const Array *array) {
    int parts = array->is_real ? 1 : 2, stored_parts = header->kind == 'c' ? 2 : 1;
    int bytes = header->item_bytes / stored_parts;
    int64_t strides[MAX_ARRAY_RANK], index[MAX_ARRAY_RANK] = {0}, at = 0;
    for (int64_t d = array->rank - 1, stride = 1; d >= 0; stride *= array->shape[d--]) strides[d] = stride;
    for (int64_t i = 0; i < array->count; i++, from += header->item_bytes) {
        for (int part = 0; part < parts; part++) {
            double value = part < stored_parts ? real_value(header, from + part * bytes, bytes) : 0;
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
