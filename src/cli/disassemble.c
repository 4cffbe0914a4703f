#include "cli/disassemble.h"

#if defined(WHORL_HAVE_ZYDIS) || defined(WHORL_HAVE_CAPSTONE)
static _Noreturn void fail_at(Text *text, size_t at) {
    context_fail(text->context, WHORL_INTERNAL, "internal error: no valid instruction at byte %zu", at);
}
#endif

#if !defined(WHORL_HAVE_ZYDIS) || !defined(WHORL_HAVE_CAPSTONE)
static void ask_for(Text *text, const Text *instructions, const char *library) {
    text_print(text, "%zu bytes; to list them, install %s and build whorl again\n", instructions->length, library);
}
#endif

#ifdef WHORL_HAVE_ZYDIS
#include <Zydis/Zydis.h>

static void list_x86(Text *text, const Text *instructions) {
    ZydisDisassembledInstruction instruction;
    for (size_t at = 0; at < instructions->length; at += instruction.info.length) {
        if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, instructions->bytes + at,
                                                instructions->length - at, &instruction)))
            fail_at(text, at);
        text_print(text, "%6zx  %s\n", at, instruction.text);
    }
}
#else
static void list_x86(Text *text, const Text *instructions) { ask_for(text, instructions, "Zydis 4 (libzydis-dev)"); }
#endif

#ifdef WHORL_HAVE_CAPSTONE
#include "gpu/loading.h"

#include <capstone/capstone.h>

/* Linking it would cost every run of the tool megabytes of relocated tables. */
#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_disasm) X(cs_free) X(cs_close)
static struct { CAPSTONE_FUNCTIONS(AS_MEMBER) } capstone;

typedef struct {
    csh handle;
    cs_insn *decoded;
    size_t count;
} Listing;

static void close_listing(void *owned) {
    Listing *listing = owned;
    if (listing->decoded) capstone.cs_free(listing->decoded, listing->count);
    capstone.cs_close(&listing->handle);
}

static void list_arm64(Text *text, const Text *instructions) {
    const char *failure = load_functions(formatted(text->context, "libcapstone.so.%d", CS_API_MAJOR),
                                         (const char *const[]){CAPSTONE_FUNCTIONS(AS_NAME) NULL}, &capstone);
    if (failure) context_fail(text->context, WHORL_INVALID, "listing AArch64 code needs Capstone: %s", failure);
    Listing *l = context_owned(text->context, sizeof *l, close_listing);
    if (capstone.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &l->handle) != CS_ERR_OK)
        context_fail(text->context, WHORL_INVALID, "this build of Capstone cannot list AArch64 code");
    l->count =
        capstone.cs_disasm(l->handle, (const uint8_t *)instructions->bytes, instructions->length, 0, 0, &l->decoded);
    if (l->count * sizeof(uint32_t) != instructions->length) fail_at(text, l->count * sizeof(uint32_t));
    for (const cs_insn *in = l->decoded; in < l->decoded + l->count; in++)
        text_print(text, "%6zx  %s%s%s\n", (size_t)in->address, in->mnemonic, *in->op_str ? " " : "", in->op_str);
}
#else
static void list_arm64(Text *text, const Text *instructions) {
    ask_for(text, instructions, "Capstone (libcapstone-dev)");
}
#endif

void disassemble(Text *text, Isa isa, const Text *instructions) {
    (isa == ISA_NEON ? list_arm64 : list_x86)(text, instructions);
}
