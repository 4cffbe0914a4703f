#include "cli/disassemble.h"

#ifdef WHORL_HAVE_ZYDIS
#include <Zydis/Zydis.h>

void disassemble(Text *text, const Text *instructions) {
    ZydisDisassembledInstruction instruction;
    for (size_t at = 0; at < instructions->length; at += instruction.info.length) {
        if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, instructions->bytes + at,
                                                instructions->length - at, &instruction)))
            context_fail(text->context, WHORL_INTERNAL, "internal error: no valid instruction at byte %zu", at);
        text_print(text, "%6zx  %s\n", at, instruction.text);
    }
}
#else
void disassemble(Text *text, const Text *instructions) {
    text_print(text, "%zu bytes; to list them, install Zydis 4 (libzydis-dev) and build whorl again\n",
               instructions->length);
}
#endif
