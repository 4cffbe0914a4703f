#include "run/scratch.h"

#include "base/context.h"
#include "run/pages.h"

#include <pthread.h>
#include <unistd.h>

/* Four classes to each power of two, so that a block is at most a quarter larger than was asked. */
enum { CLASSES_PER_DOUBLING = 4, CLASS_COUNT = 60 * CLASSES_PER_DOUBLING, BLOCKS_PER_PROCESSOR = 2 };

/* It ends the page before its block, so that only the threads that use a block touch it. */
typedef struct Header {
    struct Header *next;
    FreshPages pages;
    bool lent;
} Header;

typedef struct {
    Header *blocks;
    long block_count, reservations;
} Class;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    long most_blocks;
    Class classes[CLASS_COUNT];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};

static void lock(void) { pthread_mutex_lock(&pool.lock); }
static void unlock(void) { pthread_mutex_unlock(&pool.lock); }

/* The threads that had borrowed blocks, or waited for them, do not exist in the child. */
static void reclaim_after_fork(void) {
    for (int c = 0; c < CLASS_COUNT; c++)
        for (Header *block = pool.classes[c].blocks; block; block = block->next) block->lent = false;
    pthread_cond_init(&pool.returned, NULL);
    unlock();
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(lock, unlock, reclaim_after_fork); }

static size_t class_bytes(int index) {
    return (size_t)(CLASSES_PER_DOUBLING + index % CLASSES_PER_DOUBLING) << index / CLASSES_PER_DOUBLING;
}

static Class *class_of(size_t bytes) {
    int index = bytes > CLASSES_PER_DOUBLING ? (61 - __builtin_clzll(bytes)) * CLASSES_PER_DOUBLING : 0;
    while (class_bytes(index) < bytes) index++;
    return &pool.classes[index];
}

static Header *add_block(Class *class) {
    size_t bytes = class_bytes((int)(class - pool.classes));
    if (exceeds_machine((size_t)(class->block_count + 1) * bytes)) return NULL;
    FreshPages pages = fresh_pages_map(bytes);
    if (!pages.start) return NULL;
    Header *block = (Header *)(void *)pages.start - 1;
    *block = (Header){.next = class->blocks, .pages = pages};
    class->block_count++;
    return class->blocks = block;
}

bool scratch_reserve(size_t bytes) {
    Class *class = class_of(bytes);
    lock();
    bool reserved = class->blocks || add_block(class);
    class->reservations += reserved;
    unlock();
    return reserved;
}

void scratch_unreserve(size_t bytes) {
    Class *class = class_of(bytes);
    lock();
    if (--class->reservations == 0) {
        for (Header *block = class->blocks, *next = NULL; block; block = next) {
            next = block->next;
            fresh_pages_unmap(block->pages);
        }
        *class = (Class){0};
    }
    unlock();
}

static Header *idle_or_new_block(Class *class) {
    for (Header *block = class->blocks; block; block = block->next)
        if (!block->lent) return block;
    if (!pool.most_blocks) pool.most_blocks = BLOCKS_PER_PROCESSOR * sysconf(_SC_NPROCESSORS_CONF);
    return class->block_count < pool.most_blocks ? add_block(class) : NULL;
}

void *scratch_borrow(size_t bytes) {
    Class *class = class_of(bytes);
    lock();
    Header *block = NULL;
    while (!(block = idle_or_new_block(class))) pthread_cond_wait(&pool.returned, &pool.lock);
    block->lent = true;
    unlock();
    return block + 1;
}

void scratch_return(void *block) {
    lock();
    ((Header *)block - 1)->lent = false;
    pthread_cond_broadcast(&pool.returned);
    unlock();
}
