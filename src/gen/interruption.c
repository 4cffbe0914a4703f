#include "gen/interruption.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t has_come;

static void note(int number) { has_come = 1; }

void interruption_watch(bool watches) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = watches ? note : SIG_DFL, .sa_flags = (int)SA_RESETHAND}, NULL);
}

bool is_interrupted(void) { return has_come; }
