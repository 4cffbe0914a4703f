#include "run/workers.h"

#include "base/clock.h"
#include "machine/processors.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { MAX_WORKERS = 255, SPINS_BETWEEN_LOOKS = 64 };

/* About what waking a thread costs several times over, so that a program that transforms in a loop never pays it. */
static const double SPIN_SECONDS = 200e-6;

typedef enum { IDLE, POSTED, RUNNING, STOPPING } State;

/* Tasks first, first + stride, and so on. */
typedef struct {
    whorl_task *task;
    void *argument;
    int first, stride, count;
} Share;

typedef struct {
    _Alignas(128) _Atomic State state; /* with the share, so that a task arrives in one cache line */
    atomic_bool sleeps;
    Share share;
    _Alignas(128) pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread;
} Worker;

static struct {
    pthread_mutex_t use; /* held by the one caller whose tasks the workers have */
    int count, wanted;
    _Atomic(whorl_parallel_for *) host;
    _Atomic(void *) host_data;
    Worker workers[MAX_WORKERS];
} team = {.use = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool is_within_host;

static void run_share(Share share) {
    for (int i = share.first; i < share.count; i += share.stride) share.task(share.argument, i);
}

/* Returns false once the time for spinning is up. *since is 0 at first. */
static bool spin(unsigned turn, double *since) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
    if (turn % SPINS_BETWEEN_LOOKS) return true;
    if (*since == 0) *since = seconds_now();
    return seconds_now() - *since < SPIN_SECONDS;
}

static void wait_for_news(Worker *w) {
    double since = 0;
    for (unsigned turn = 1; spin(turn, &since); turn++)
        if (atomic_load_explicit(&w->state, memory_order_relaxed) != IDLE) return;
    pthread_mutex_lock(&w->lock);
    w->sleeps = true;
    if (w->state == IDLE) pthread_cond_wait(&w->wake, &w->lock);
    w->sleeps = false;
    pthread_mutex_unlock(&w->lock);
}

static void tell(Worker *w, State state) {
    w->state = state;
    if (!w->sleeps) return;
    pthread_mutex_lock(&w->lock);
    pthread_cond_signal(&w->wake);
    pthread_mutex_unlock(&w->lock);
}

static bool claim(Worker *w, State next) { return atomic_compare_exchange_strong(&w->state, &(State){POSTED}, next); }

static void *work(void *argument) {
    Worker *w = argument;
    for (;;) {
        wait_for_news(w);
        if (claim(w, RUNNING)) {
            run_share(w->share);
            atomic_store_explicit(&w->state, IDLE, memory_order_release);
        } else if (w->state == STOPPING) {
            return NULL;
        }
    }
}

/* The program's signals are not for workers. A thread that cannot be started is not asked for again. */
static void start_workers(void) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (; team.count < team.wanted; team.count++) {
        Worker *w = &team.workers[team.count];
        *w = (Worker){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
        if (pthread_create(&w->thread, NULL, work, w) != 0) break;
    }
    team.wanted = team.count;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void workers_prepare(int tasks) {
    int processors = usable_processors(), wanted = (tasks < processors ? tasks : processors) - 1;
    pthread_mutex_lock(&team.use);
    if (wanted > team.wanted) team.wanted = wanted < MAX_WORKERS ? wanted : MAX_WORKERS;
    if (!team.host) start_workers();
    pthread_mutex_unlock(&team.use);
}

static void finish(Worker *w) {
    if (atomic_load_explicit(&w->state, memory_order_relaxed) == POSTED && claim(w, IDLE)) run_share(w->share);
    double since = 0;
    bool spins = true;
    for (unsigned turn = 1; atomic_load_explicit(&w->state, memory_order_acquire) != IDLE; turn++) {
        spins = spins && spin(turn, &since);
        if (!spins) sched_yield();
    }
}

static void run_on_team(whorl_task *task, void *argument, int count) {
    if (team.count < team.wanted) start_workers(); /* after a fork, or when a host has left */
    int helpers = count - 1 < team.count ? count - 1 : team.count;
    for (int i = 0; i < helpers; i++) {
        team.workers[i].share = (Share){task, argument, i + 1, helpers + 1, count};
        tell(&team.workers[i], POSTED);
    }
    run_share((Share){task, argument, 0, helpers + 1, count});
    for (int i = 0; i < helpers; i++) finish(&team.workers[i]);
}

void workers_run(whorl_task *task, void *argument, int count) {
    whorl_parallel_for *host = team.host;
    if (count > 1 && host && !is_within_host) {
        is_within_host = true;
        host(task, argument, count, team.host_data);
        is_within_host = false;
    } else if (count > 1 && !host && pthread_mutex_trylock(&team.use) == 0) {
        run_on_team(task, argument, count);
        pthread_mutex_unlock(&team.use);
    } else {
        run_share((Share){task, argument, 0, 1, count});
    }
}

void whorl_set_parallel_for(whorl_parallel_for *host, void *data) {
    team.host_data = data;
    team.host = host;
}

/* The child has no workers, and no caller in the middle of using them. */
static void forget_after_fork(void) {
    team.count = 0;
    pthread_mutex_init(&team.use, NULL);
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_after_fork); }

/* Their code is about to be unmapped. If a caller still has them, the process is exiting around it. */
__attribute__((destructor)) static void stop_workers(void) {
    if (pthread_mutex_trylock(&team.use) != 0) return;
    for (int i = 0; i < team.count; i++) tell(&team.workers[i], STOPPING);
    for (int i = 0; i < team.count; i++) pthread_join(team.workers[i].thread, NULL);
    team.count = team.wanted = 0;
    pthread_mutex_unlock(&team.use);
}
