#include "plan/cache.h"

#include <pthread.h>
#include <string.h>

enum { MAX_PLANS = 4096, MAX_BYTES = 256 << 20 };

static struct {
    pthread_mutex_t lock;
    whorl_plan *newest, *oldest;
    size_t count, bytes;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static whorl_plan *buckets[MAX_PLANS];

static void lock(void) { pthread_mutex_lock(&cache.lock); }
static void unlock(void) { pthread_mutex_unlock(&cache.lock); }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(lock, unlock, unlock); }

static void unlink_plan(whorl_plan *plan) {
    *(plan->newer ? &plan->newer->older : &cache.newest) = plan->older;
    *(plan->older ? &plan->older->newer : &cache.oldest) = plan->newer;
    cache.count--;
    cache.bytes -= plan->bytes;
}

static void link_as_newest(whorl_plan *plan) {
    plan->newer = NULL;
    plan->older = cache.newest;
    *(cache.newest ? &cache.newest->newer : &cache.oldest) = plan;
    cache.newest = plan;
    cache.count++;
    cache.bytes += plan->bytes;
}

static whorl_plan **bucket_of(uint64_t hash) { return &buckets[hash % LENGTH(buckets)]; }

static void enter(whorl_plan *plan) {
    link_as_newest(plan);
    plan->same_bucket = *bucket_of(plan->key_hash);
    *bucket_of(plan->key_hash) = plan;
    plan->references++;
}

static void evict(whorl_plan *plan) {
    whorl_plan **link = bucket_of(plan->key_hash);
    while (*link != plan) link = &(*link)->same_bucket;
    *link = plan->same_bucket;
    unlink_plan(plan);
}

static whorl_plan *find_locked(uint64_t hash, const void *key, size_t key_bytes) {
    for (whorl_plan *plan = *bucket_of(hash); plan; plan = plan->same_bucket) {
        if (plan->key_hash != hash || plan->key_bytes != key_bytes || memcmp(plan->key, key, key_bytes) != 0) continue;
        unlink_plan(plan);
        link_as_newest(plan);
        plan->references++;
        return plan;
    }
    return NULL;
}

whorl_plan *cache_find(const void *key, size_t key_bytes) {
    uint64_t hash = hash_bytes(0, key, key_bytes);
    lock();
    whorl_plan *plan = find_locked(hash, key, key_bytes);
    unlock();
    return plan;
}

/* Plans are freed outside the lock, so that it is never held together with the scratch pool's. */
static void shrink_to(size_t count, size_t bytes) {
    for (;;) {
        lock();
        whorl_plan *oldest = cache.count > count || cache.bytes > bytes ? cache.oldest : NULL;
        if (oldest) evict(oldest);
        unlock();
        if (!oldest) return;
        whorl_plan_destroy(oldest);
    }
}

void cache_drop(const void *key, size_t key_bytes) {
    lock();
    whorl_plan *plan = find_locked(hash_bytes(0, key, key_bytes), key, key_bytes);
    if (plan) evict(plan), plan->references--;
    unlock();
    whorl_plan_destroy(plan);
}

whorl_plan *cache_insert(whorl_plan *plan) {
    if (plan->bytes > MAX_BYTES) return plan;
    lock();
    whorl_plan *known = find_locked(plan->key_hash, plan->key, plan->key_bytes);
    if (!known) enter(plan);
    unlock();
    if (known) plan_free(plan);
    shrink_to(MAX_PLANS, MAX_BYTES);
    return known ? known : plan;
}

void whorl_plan_destroy(whorl_plan *plan) {
    if (!plan) return;
    lock();
    bool is_last = --plan->references == 0;
    unlock();
    if (is_last) plan_free(plan);
}

/* Also runs when the library is unloaded. */
__attribute__((destructor)) void whorl_cache_clear(void) { shrink_to(0, 0); }
