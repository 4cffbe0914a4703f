/* Looking at this process from outside, and running a test in a fresh one. */
#pragma once

#include "support.h"

/* The library's worker threads, and those of them that are not asleep. */
int worker_count(void);
int awake_worker_count(void);
int descriptor_count(void);

/* Runs body in a forked child, which has no workers and keeps what it changes. A failure there fails the test. */
void in_child(void (*body)(const void *), const void *argument);

#define CHILD_TEST(name)                                                                                               \
    static void name##_body(const void *unused);                                                                       \
    static void name(void **state) { in_child(name##_body, NULL); }                                                    \
    static void name##_body(const void *unused)

/* Naps, and fails the test once the naps add up to a time that only a hang explains. */
void nap(int naps_so_far);

#define EVENTUALLY(condition)                                                                                          \
    for (int naps = 0; !(condition); naps++) nap(naps)

/* What shifts_an_impulse checks, cut into exactly that many shares. */
whorl_problem dft_in_shares(int64_t n, int threads);
