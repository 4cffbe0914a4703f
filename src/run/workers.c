#include "run/workers.h"

#include "base/integers.h"
#include "base/thread.h"
#include "machine/processors.h"
#include "run/mailbox.h"

#include <fenv.h>
#include <limits.h>

enum { MAX_WORKERS = 255 };

/* A caller posts a share. Then the worker runs it, or the caller takes it back; either makes the worker idle again. */
enum { IDLE, POSTED, RUNNING, STOPPING };

/* Tasks first, first + stride, and so on. */
typedef struct {
    whorl_task *task;
    void *argument;
    int first, stride, count;
} Share;

/* One cache line brings a worker all that it needs. */
typedef struct {
    _Alignas(128) Mailbox state;
    unsigned float_mode;
    Share share;
    pthread_t thread;
} Worker;

static struct {
    pthread_mutex_t use; /* held by the one caller whose tasks the workers have */
    int count;
    atomic_int considered; /* a run of no more tasks than this does not try to start workers */
    _Atomic(whorl_parallel_for *) host;
    _Atomic(void *) host_data;
    Worker workers[MAX_WORKERS];
} team = {.use = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool is_within_host;

/* Rounding and flushing to zero follow the caller, or the bits would depend on who ran a share. Traps stay off. */
#if defined(__x86_64__)
enum { MXCSR_MODE = 0xE040, MXCSR_NO_TRAPS = 0x1F80 };
static unsigned float_mode(void) { return __builtin_ia32_stmxcsr() & MXCSR_MODE; }
static void set_float_mode(unsigned mode) { __builtin_ia32_ldmxcsr(mode | MXCSR_NO_TRAPS); }
#elif defined(__aarch64__)
enum { FPCR_MODE = 0x3C00000 };
static unsigned float_mode(void) {
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (unsigned)control & FPCR_MODE;
}
static void set_float_mode(unsigned mode) { __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode)); }
#else
static unsigned float_mode(void) { return (unsigned)fegetround(); }
static void set_float_mode(unsigned mode) { fesetround((int)mode); }
#endif

static void run_share(Share share) {
    for (int i = share.first; i < share.count; i += share.stride) share.task(share.argument, i);
}

static void *work(void *argument) {
    Worker *w = argument;
    for (unsigned mode = UINT_MAX; mailbox_wait_while(&w->state, IDLE, true) != STOPPING;) {
        if (!mailbox_take(&w->state, POSTED, RUNNING)) continue;
        if (w->float_mode != mode) set_float_mode(mode = w->float_mode);
        run_share(w->share);
        mailbox_put(&w->state, IDLE);
    }
    return NULL;
}

/* A host's threads have affinities of their own: OpenMP often binds the caller to one core. */
int processors_for_tasks(void) { return team.host ? processors_at_any_affinity() : usable_processors(); }

/* They inherit this thread's affinity, so it is the one that counts. */
static void start_workers(int tasks) {
    if (tasks > team.considered) team.considered = tasks;
    if (team.count >= tasks - 1) return;
    for (int64_t wanted = min64(min64(tasks, usable_processors()) - 1, MAX_WORKERS); team.count < wanted;
         team.count++) {
        Worker *w = &team.workers[team.count];
        w->state = IDLE;
        if (!thread_start(&w->thread, 0, work, w)) return;
        pthread_setname_np(w->thread, "whorl-worker");
    }
}

/* Planning does not wait for another thread's transform: it leaves the starting to the next run. */
void workers_prepare(int tasks) {
    if (team.host || pthread_mutex_trylock(&team.use) != 0) {
        team.considered = 0;
        return;
    }
    start_workers(tasks);
    pthread_mutex_unlock(&team.use);
}

static void run_on_team(whorl_task *task, void *argument, int count) {
    if (count > team.considered) start_workers(count);
    int helpers = (int)min64(count - 1, team.count);
    Worker *end = team.workers + helpers;
    unsigned mode = float_mode();
    for (int i = 0; i < helpers; i++) {
        team.workers[i].float_mode = mode;
        team.workers[i].share = (Share){task, argument, i + 1, helpers + 1, count};
        mailbox_put(&team.workers[i].state, POSTED);
    }
    run_share((Share){task, argument, 0, helpers + 1, count});
    for (Worker *w = team.workers; w < end; w++)
        if (w->state == POSTED && mailbox_take(&w->state, POSTED, IDLE)) run_share(w->share);
    /* Not politely: a stranger that took the core would keep it for a whole time slice. */
    for (Worker *w = team.workers; w < end; w++) mailbox_wait_while(&w->state, RUNNING, false);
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
    team.considered = 0;
    pthread_mutex_init(&team.use, NULL);
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_after_fork); }

/* Their code is about to be unmapped. If a caller still has them, the process is exiting around it. */
__attribute__((destructor)) static void stop_workers(void) {
    if (pthread_mutex_trylock(&team.use) != 0) return;
    for (int i = 0; i < team.count; i++) mailbox_put(&team.workers[i].state, STOPPING);
    for (int i = 0; i < team.count; i++) pthread_join(team.workers[i].thread, NULL);
    team.count = 0;
    team.considered = INT_MAX; /* a later destructor may still transform */
    pthread_mutex_unlock(&team.use);
}
