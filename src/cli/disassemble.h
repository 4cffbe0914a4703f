#pragma once

#include "base/text.h"
#include "machine/machine.h"

/* Lists machine code, or says that this build cannot. */
void disassemble(Text *text, Isa isa, const Text *instructions);
