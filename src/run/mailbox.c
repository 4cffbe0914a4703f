#include "run/mailbox.h"

#include "base/clock.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HAS_SLEEPER = 1 << 30, SPINS_BETWEEN_LOOKS = 64 };

/* About what waking a thread costs several times over, so that a program that transforms in a loop never pays it. */
static const double SPIN_SECONDS = 200e-6;

/* The thread that is waited for may need this very core. An offer is a system call, and so must be rare. */
static const double SECONDS_BETWEEN_OFFERS = 10e-6;

void mailbox_put(Mailbox *mailbox, unsigned state) {
    if (atomic_exchange(mailbox, state) & HAS_SLEEPER) syscall(SYS_futex, mailbox, FUTEX_WAKE_PRIVATE, 1);
}

static unsigned peek(Mailbox *mailbox) { return atomic_load_explicit(mailbox, memory_order_acquire) & ~HAS_SLEEPER; }

static unsigned spin_a_little(Mailbox *mailbox, unsigned state) {
    unsigned seen = peek(mailbox);
    for (int turn = 0; seen == state && turn < SPINS_BETWEEN_LOOKS; turn++, seen = peek(mailbox)) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb"); /* yield does not wait on cores with one thread */
#endif
    }
    return seen;
}

unsigned mailbox_wait_while(Mailbox *mailbox, unsigned state, bool is_polite) {
    unsigned seen = spin_a_little(mailbox, state);
    if (seen != state) return seen;
    double start = seconds_now(), offered = start;
    while ((seen = spin_a_little(mailbox, state)) == state) {
        double now = seconds_now();
        if (now - start > SPIN_SECONDS) {
            /* The kernel compares the word again, so a put after this line is not missed. */
            if (mailbox_take(mailbox, state, state | HAS_SLEEPER) || *mailbox == (state | HAS_SLEEPER))
                syscall(SYS_futex, mailbox, FUTEX_WAIT_PRIVATE, state | HAS_SLEEPER, NULL);
            start = offered = seconds_now();
        } else if (is_polite && now - offered > SECONDS_BETWEEN_OFFERS) {
            sched_yield();
            offered = now;
        }
    }
    return seen;
}
