#include "run/code_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static _Noreturn void fail_to_map(Context *context, size_t bytes) {
    context_fail(context, WHORL_NO_MEMORY, "out of memory: could not map %zu bytes of code", bytes);
}

#if defined(__APPLE__) && defined(__aarch64__)
#include <libkern/OSCacheControl.h>
#include <pthread.h>

/* Such a mapping keeps its protection, and each thread sees it as either writable or executable. The hardened runtime
 * refuses it to a program without the entitlement. */
void *code_memory_seal(Context *context, const Text *instructions) {
    size_t bytes = instructions->length;
    void *code = mmap(NULL, bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_JIT, -1, 0);
    if (code == MAP_FAILED && errno == ENOMEM) fail_to_map(context, bytes);
    if (code == MAP_FAILED) return NULL;
    pthread_jit_write_protect_np(0);
    memcpy(code, instructions->bytes, bytes);
    pthread_jit_write_protect_np(1);
    sys_icache_invalidate(code, bytes);
    return code;
}
#else
#if defined(__aarch64__) && defined(PROT_BTI)
#include <sys/auxv.h>

/* An indirect branch may then land only on the entry. */
static int branch_guard(void) { return getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0; }
#else
static int branch_guard(void) { return 0; }
#endif

void *code_memory_seal(Context *context, const Text *instructions) {
    size_t bytes = instructions->length;
    char *code = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED) fail_to_map(context, bytes);
    memcpy(code, instructions->bytes, bytes);
    __builtin___clear_cache(code, code + bytes); /* Arm's instruction caches do not follow its data caches */
    if (mprotect(code, bytes, PROT_READ | PROT_EXEC | branch_guard()) == 0) return code;
    bool is_full = errno == ENOMEM;
    munmap(code, bytes);
    if (is_full) context_fail(context, WHORL_NO_MEMORY, "out of memory: the process has too many mappings");
    return NULL;
}
#endif

void code_memory_release(void *code, size_t bytes) { munmap(code, bytes); }
