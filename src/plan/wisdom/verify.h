/* Wisdom from outside is trusted only once it has been run. */
#pragma once

#include "plan/wisdom/format.h"

/* Verifies the entries that are new, and then adds them all. Errors name the source. */
void wisdom_import(Context *context, const char *source, WisdomEntries entries);
