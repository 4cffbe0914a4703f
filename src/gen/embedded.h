/* Files of the source tree that the tool carries: templates, and the core that a general-size library is made of. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *path, *text;
} Embedded;

/* Ends with a NULL path. The build makes it. */
extern const Embedded embedded_files[];

const char *embedded_text(const char *path);

/* One of src/gen/templates/, with $0, $1 and so on replaced by the arguments. They are not searched in turn. */
void print_template(Text *text, const char *name, const char *const *arguments);
#define TEMPLATE(text, name, ...) print_template(text, name, (const char *const[]){__VA_ARGS__})
