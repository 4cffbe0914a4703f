#include "cli/model/latency.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { RETURNS_IN_A_ROUND = 200 }; /* long for the clock, and short for the scheduler */
static const double RALLY_SECONDS = 0.02;

typedef enum { RETURNED, SERVED, OVER } Ball;

typedef struct {
    _Alignas(128) _Atomic Ball ball;
    _Alignas(128) double seconds;
} Rally;

static void *answer(void *argument) {
    Rally *rally = argument;
    for (Ball ball = RETURNED; ball != OVER;) {
        ball = atomic_load_explicit(&rally->ball, memory_order_acquire);
        if (ball == SERVED) atomic_store_explicit(&rally->ball, RETURNED, memory_order_release);
    }
    return NULL;
}

static void *serve(void *argument) {
    Rally *rally = argument;
    double best = INFINITY, deadline = seconds_now() + RALLY_SECONDS;
    do {
        double start = seconds_now();
        for (int i = 0; i < RETURNS_IN_A_ROUND; i++) {
            atomic_store_explicit(&rally->ball, SERVED, memory_order_release);
            while (atomic_load_explicit(&rally->ball, memory_order_acquire) != RETURNED) continue;
        }
        best = fmin(best, seconds_now() - start);
    } while (seconds_now() < deadline);
    rally->seconds = best / (2 * RETURNS_IN_A_ROUND);
    return NULL;
}

static bool start_on(int processor, pthread_t *thread, void *(*play)(void *), Rally *rally) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    bool started = pthread_attr_setaffinity_np(&attributes, sizeof only, &only) == 0 &&
                   pthread_create(thread, &attributes, play, rally) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

double measure_core_to_core(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2) return 0;
    int first = 0, last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(first, &allowed)) first++;
    while (!CPU_ISSET(last, &allowed)) last--;
    Rally rally = {RETURNED};
    pthread_t server, answerer;
    if (!start_on(last, &answerer, answer, &rally)) return 0;
    if (start_on(first, &server, serve, &rally)) pthread_join(server, NULL);
    rally.ball = OVER;
    pthread_join(answerer, NULL);
    return rally.seconds;
}
