/* What the x86 dialects share. */
#pragma once

#include "gen/c/dialect.h"

/* The first spares the user a compiler flag. Without the second, Clang spills across cache lines. */
#define X86_ATTRIBUTES(features) "__attribute__((target(\"" features "\"), force_align_arg_pointer))\n"

/* "_mm", "_mm256" or "_mm512" */
const char *x86_prefix(int bytes);
const char *x86_type(Speech s);

const char *sse2_shuffle(Speech s, const char *first, const char *second, const int *pattern);
/* The instructions that the library's emitter selects. */
const char *avx_shuffle(Speech s, const char *first, const char *second, const int *pattern);
