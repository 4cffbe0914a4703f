#pragma once

#include "base/text.h"

/* Lists x86-64 code, or says that this build cannot. */
void disassemble(Text *text, const Text *instructions);
