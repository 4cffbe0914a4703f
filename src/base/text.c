#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CAPACITY = 1024 };

Text text_create(Context *context) {
    return (Text){.context = context, .bytes = NEW(context, char, FIRST_CAPACITY), .capacity = FIRST_CAPACITY};
}

static void make_room(Text *text, size_t count) {
    if (text->length + count < text->capacity) return;
    text->capacity = 2 * (text->length + count);
    text->bytes = memcpy(NEW(text->context, char, (int64_t)text->capacity), text->bytes, text->length);
}

void text_append(Text *text, const void *bytes, size_t count) {
    make_room(text, count);
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
}

static void text_print_list(Text *text, const char *format, va_list given) {
    for (;;) {
        va_list arguments;
        va_copy(arguments, given);
        size_t room = text->capacity - text->length;
        size_t count = (size_t)vsnprintf(text->bytes + text->length, room, format, arguments);
        va_end(arguments);
        if (count < room) {
            text->length += count;
            return;
        }
        make_room(text, count);
    }
}

void text_print(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print_list(text, format, arguments);
    va_end(arguments);
}

const char *formatted(Context *context, const char *format, ...) {
    enum { SHORT = 48 };
    Text text = {context, NEW(context, char, SHORT), .capacity = SHORT};
    va_list arguments;
    va_start(arguments, format);
    text_print_list(&text, format, arguments);
    va_end(arguments);
    return text.bytes;
}

const char *without_byte_order_mark(const char *text) {
    size_t length = strlen(BYTE_ORDER_MARK);
    return strncmp(text, BYTE_ORDER_MARK, length) == 0 ? text + length : text;
}
