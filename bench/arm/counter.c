/* A qemu plugin that counts the instructions of a program with one thread. */
#include "counter.h"

#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Debian does not install the header of this interface. */
typedef uint64_t Plugin, Word;
typedef struct Translation Translation;
void qemu_plugin_register_vcpu_tb_trans_cb(Plugin plugin, void (*callback)(Plugin, Translation *));
void qemu_plugin_register_vcpu_tb_exec_cb(Translation *block, void (*callback)(unsigned, void *), int flags,
                                          void *data);
void qemu_plugin_register_vcpu_syscall_cb(Plugin plugin, void (*callback)(Plugin, unsigned, int64_t, Word, Word, Word,
                                                                          Word, Word, Word, Word, Word));
size_t qemu_plugin_tb_n_insns(const Translation *block);

const int qemu_plugin_version = 1;

static uint64_t executed;

static void on_execution(unsigned core, void *length) { executed += (uintptr_t)length; }

static void on_translation(Plugin plugin, Translation *block) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the callback's data is the number itself
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void on_system_call(Plugin plugin, unsigned core, int64_t number, Word a, Word b, Word c, Word d, Word e, Word f,
                           Word g, Word h) {
    if (number == AARCH64_GETPPID && pwrite(COUNT_DESCRIPTOR, &executed, sizeof executed, 0) < 0) abort();
}

int qemu_plugin_install(Plugin plugin, const void *information, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    return 0;
}
