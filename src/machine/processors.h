#pragma once

/* How many threads of the calling one's kind can run at once: within its affinity and its cgroup's quota. */
int usable_processors(void);
