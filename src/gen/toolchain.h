/* The user's compiler and run command, with a scratch folder for what they work on. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *compiler, *runner; /* shell commands; the latter may be empty */
    char *folder;
} Toolchain;

/* Either command may be NULL, for cc -O2 and for running the program itself. Fails unless they work. The folder goes
 * with the context. */
const Toolchain *toolchain_create(Context *context, const char *compiler, const char *runner);

/* Compiles a C file, runs it on the input, and returns its output. Fails with the start of a command's messages. */
Text toolchain_run(Context *context, const Toolchain *toolchain, const Text *source, bool has_threads,
                   const void *input, size_t input_bytes);
