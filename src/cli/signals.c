#include "cli/signals.h"

#include "base/drafts.h"

#include <signal.h>
#include <unistd.h>

/* One draft at a time has a name. */
static const char *volatile named_draft;

static void remove_draft_and_end(int number) {
    if (named_draft) unlink(named_draft);
    raise(number);
}

static void remove_on_signals(const char *name) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
    named_draft = name;
    for (int i = 0; name && i < LENGTH(endings); i++) {
        struct sigaction old, new = {.sa_handler = remove_draft_and_end, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) sigaction(endings[i], &new, NULL);
    }
}

void guard_drafts(void) {
    signal(SIGXFSZ, SIG_IGN);
    draft_name_watcher = remove_on_signals;
}
