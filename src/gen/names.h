#pragma once

#include "base/context.h"

/* Fails unless C code can have a function of that name. */
void check_function_name(Context *context, const char *what, const char *name);
