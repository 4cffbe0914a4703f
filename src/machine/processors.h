#pragma once

/* How many threads of the calling one's kind can run at once: within its affinity and its cgroup's quota. */
int usable_processors(void);

/* The same, whatever the calling thread is bound to. */
int processors_at_any_affinity(void);
