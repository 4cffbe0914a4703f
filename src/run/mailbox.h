/* One word through which two threads hand work to each other. Waiting on it spins briefly and then sleeps. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Its low bits are the user's state. At most one thread waits on it for any one state to pass. */
typedef atomic_uint Mailbox;

/* Wakes the other thread if it sleeps. What was written before is visible to whoever sees the state. */
void mailbox_put(Mailbox *mailbox, unsigned state);

/* Changes a state on which nobody waits. False if the mailbox has another. */
static inline bool mailbox_take(Mailbox *mailbox, unsigned state, unsigned next) {
    return atomic_compare_exchange_strong(mailbox, &state, next);
}

/* Returns the first other state that it sees. A polite waiter offers its core to other threads while it spins. */
unsigned mailbox_wait_while(Mailbox *mailbox, unsigned state, bool is_polite);
