#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread of the library's own, which takes none of the program's signals. stack_bytes may be 0, for the
 * system's default. False if the system refuses. */
bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*body)(void *), void *argument);
