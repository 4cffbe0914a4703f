/* Numbers of bytes as people write them: 512, 48K, 1.5M, 2 GiB. The units are powers of 1024. */
#pragma once

#include "base/text.h"

/* NAN unless the whole text is a size. */
double size_parse(const char *text);

/* Exactly, in the largest unit that divides it. */
void size_print(Text *text, int64_t bytes);
