#pragma once

#include "cli/options.h"

/* A file of `option = value` lines, for those that the command line leaves open. */
void read_space_file(Context *context, const char *path, Options *options);
