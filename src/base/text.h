/* A growing, always terminated string in the arena. It may also hold machine code. */
#pragma once

#include "base/context.h"

typedef struct {
    Context *context;
    char *bytes;
    size_t length, capacity;
} Text;

Text text_create(Context *context);
void text_append(Text *text, const void *bytes, size_t count);
void text_print(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

const char *formatted(Context *context, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
const char *without_byte_order_mark(const char *text);
