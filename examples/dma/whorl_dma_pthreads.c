/* whorl_dma.h on POSIX threads. This file is yours, under no licence terms. */
#include "whorl_dma_pthreads.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* All bits set is a NaN in both precisions. A fence of that lies on each side of a store. */
enum { STORE_ALIGNMENT = 128, FENCE_BYTES = 4096, POISON = 0xFF };

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
    uint64_t checksum; /* of the source, when it started */
} Transfer;

typedef struct {
    Transfer *items;
    size_t count, capacity;
} Queue;

typedef struct Run Run;

typedef struct {
    Run *run;
    pthread_t thread;
    unsigned char *memory, *store;
    Queue queues[WHORL_DMA_TAGS];
    whorl_dma_counts counts;
} Core;

struct Run {
    whorl_dma_chip chip;
    void (*program)(int, void *, void *);
    void *argument;
    Core *cores;
    pthread_mutex_t lock; /* on a strict chip, the one core that runs holds it */
    pthread_cond_t released;
    int is_ready, waiting, finished;
    uint64_t barriers;
};

static __thread Core *self;

static void require(int holds, const char *fault) {
    if (holds) return;
    fprintf(stderr, "whorl_dma: core %d: %s\n", (int)(self - self->run->cores), fault);
    abort();
}

static uint64_t checksum_of(const void *bytes, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum = (sum + ((const unsigned char *)bytes)[i] + 1) * 0x100000001B3U;
    return sum;
}

static int is_in_store(uint64_t offset, size_t bytes) {
    return offset <= self->run->chip.store_bytes && bytes <= self->run->chip.store_bytes - offset;
}

/* Checks a transfer, and returns its far end. */
static void *far_end(const void *local, int peer, whorl_dma_address address, size_t bytes, int tag) {
    const whorl_dma_chip *chip = &self->run->chip;
    if (chip->is_strict) {
        require(tag >= 0 && tag < WHORL_DMA_TAGS, "there is no such tag");
        require(peer >= WHORL_DMA_MEMORY && peer < chip->cores, "there is no such core");
        require(bytes > 0 && bytes <= chip->most_bytes, "a transfer is empty or too long");
        require(((uintptr_t)local | address | bytes) % chip->align_bytes == 0, "a transfer is not aligned");
        require(is_in_store((uintptr_t)local - (uintptr_t)self->store, bytes) &&
                    (peer == WHORL_DMA_MEMORY || is_in_store(address, bytes)),
                "a transfer goes outside a store");
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): main memory's addresses are integers to a core
    return peer == WHORL_DMA_MEMORY ? (void *)(uintptr_t)address : self->run->cores[peer].store + address;
}

static void start(void *to, const void *from, size_t bytes, int tag, whorl_dma_count *count) {
    count->transfers++;
    count->bytes += bytes;
    if (!self->run->chip.is_strict) {
        memcpy(to, from, bytes);
        return;
    }
    Queue *queue = &self->queues[tag];
    if (queue->count == queue->capacity) {
        queue->capacity = 2 * queue->capacity + 1;
        Transfer *longer = (Transfer *)realloc(queue->items, queue->capacity * sizeof *longer);
        require(longer != NULL, "out of memory");
        queue->items = longer;
    }
    queue->items[queue->count++] = (Transfer){to, from, bytes, checksum_of(from, bytes)};
    memset(to, POISON, bytes);
}

void whorl_dma_get(void *local, int peer, whorl_dma_address from, size_t bytes, int tag) {
    start(local, far_end(local, peer, from, bytes, tag), bytes, tag, &self->counts.gets[peer != WHORL_DMA_MEMORY]);
}

void whorl_dma_put(const void *local, int peer, whorl_dma_address to, size_t bytes, int tag) {
    start(far_end(local, peer, to, bytes, tag), local, bytes, tag, &self->counts.puts[peer != WHORL_DMA_MEMORY]);
}

void whorl_dma_wait(int tag) {
    require(tag >= 0 && tag < WHORL_DMA_TAGS, "there is no such tag");
    for (Queue *queue = &self->queues[tag]; queue->count > 0; queue->count--) {
        const Transfer *last = &queue->items[queue->count - 1];
        require(checksum_of(last->from, last->bytes) == last->checksum, "a transfer's source changed before its wait");
        memcpy(last->to, last->from, last->bytes);
    }
}

static void require_nothing_in_flight(void) {
    for (int tag = 0; tag < WHORL_DMA_TAGS; tag++) require(!self->queues[tag].count, "a transfer has had no wait");
}

static void require_no_deadlock(const Run *run) {
    require(!run->waiting || run->waiting + run->finished < run->chip.cores, "not all cores come to a barrier");
}

void whorl_dma_barrier(void) {
    Run *run = self->run;
    require_nothing_in_flight();
    if (!run->chip.is_strict) pthread_mutex_lock(&run->lock);
    uint64_t before = run->barriers;
    if (++run->waiting == run->chip.cores) {
        run->waiting = 0;
        run->barriers++;
        pthread_cond_broadcast(&run->released);
    }
    require_no_deadlock(run);
    while (run->barriers == before) pthread_cond_wait(&run->released, &run->lock);
    if (!run->chip.is_strict) pthread_mutex_unlock(&run->lock);
}

static void *run_core(void *core) {
    self = (Core *)core;
    Run *run = self->run;
    pthread_mutex_lock(&run->lock); /* free once all threads are made */
    if (!run->chip.is_strict) pthread_mutex_unlock(&run->lock);
    if (run->is_ready) run->program((int)(self - run->cores), self->store, run->argument);
    if (!run->chip.is_strict) pthread_mutex_lock(&run->lock);
    require_nothing_in_flight();
    for (size_t i = 0; i < FENCE_BYTES; i++)
        require((self->store - FENCE_BYTES)[i] == POISON && self->store[run->chip.store_bytes + i] == POISON,
                "the program wrote outside its store");
    run->finished++;
    require_no_deadlock(run);
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static int start_core(Run *run, Core *core) {
    size_t bytes = run->chip.store_bytes + 2 * FENCE_BYTES + STORE_ALIGNMENT;
    core->run = run;
    core->memory = (unsigned char *)malloc(bytes);
    if (!core->memory) return 0;
    memset(core->memory, POISON, bytes);
    core->store = core->memory + FENCE_BYTES + STORE_ALIGNMENT - (uintptr_t)core->memory % STORE_ALIGNMENT;
    return pthread_create(&core->thread, NULL, run_core, core) == 0;
}

static void add_count(whorl_dma_count *sum, whorl_dma_count more) {
    sum->transfers += more.transfers;
    sum->bytes += more.bytes;
}

int whorl_dma_run(const whorl_dma_chip *chip, void (*program)(int core, void *store, void *argument), void *argument,
                  whorl_dma_counts *counts) {
    Run run = {.chip = *chip, .program = program, .argument = argument};
    run.cores = (Core *)calloc((size_t)chip->cores, sizeof(Core));
    if (!run.cores) return -1;
    pthread_mutex_init(&run.lock, NULL);
    pthread_cond_init(&run.released, NULL);
    pthread_mutex_lock(&run.lock);
    int started = 0;
    while (started < chip->cores && start_core(&run, &run.cores[started])) started++;
    run.is_ready = started == chip->cores;
    pthread_mutex_unlock(&run.lock);
    for (int i = 0; i < started; i++) pthread_join(run.cores[i].thread, NULL);

    whorl_dma_counts all = {.barriers = run.barriers};
    for (Core *core = run.cores; core < run.cores + chip->cores; core++) {
        for (int with_stores = 0; with_stores < 2; with_stores++) {
            add_count(&all.gets[with_stores], core->counts.gets[with_stores]);
            add_count(&all.puts[with_stores], core->counts.puts[with_stores]);
        }
        for (int tag = 0; tag < WHORL_DMA_TAGS; tag++) free(core->queues[tag].items);
        free(core->memory);
    }
    if (counts) *counts = all;
    pthread_cond_destroy(&run.released);
    pthread_mutex_destroy(&run.lock);
    free(run.cores);
    return run.is_ready ? 0 : -1;
}
