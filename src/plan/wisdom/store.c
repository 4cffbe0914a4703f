#include "plan/wisdom/store.h"

#include "base/map.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Printing adds names and line ends, and a Fortran reader pads each line. It must all still be read back. */
enum { MOST_BYTES = MAX_WISDOM_BYTES / 4 };

typedef struct {
    WisdomEntry *entry; /* one block with its strings */
    uint64_t key_hash;
    size_t bytes;
    int effort;
} Slot;

static struct {
    pthread_mutex_t lock;
    size_t bytes;
    int count;
} store = {.lock = PTHREAD_MUTEX_INITIALIZER};
static Slot slots[MAX_WISDOM_ENTRIES + 1];

static void lock(void) { pthread_mutex_lock(&store.lock); }
static void unlock(void) { pthread_mutex_unlock(&store.lock); }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(lock, unlock, unlock); }

static Slot slot_for(const WisdomEntry *entry) {
    Slot slot = {.bytes = sizeof *entry, .effort = wisdom_choice(entry, WISDOM_EFFORT)};
    for (WisdomField f = 0; f < WISDOM_FIELDS; f++) {
        size_t bytes = strlen(entry->field[f]) + 1;
        slot.bytes += bytes;
        if (f < WISDOM_EFFORT) slot.key_hash = hash_bytes(slot.key_hash, entry->field[f], bytes);
    }
    return slot;
}

static WisdomEntry *copy_into(WisdomEntry *block, const WisdomEntry *entry) {
    char *next = (char *)(block + 1);
    *block = *entry;
    for (WisdomField f = 0; f < WISDOM_FIELDS; f++) {
        block->field[f] = next;
        next = stpcpy(next, entry->field[f]) + 1;
    }
    return block;
}

static Slot *find_locked(const WisdomEntry *entry, uint64_t key_hash) {
    for (Slot *slot = slots; slot < slots + store.count; slot++)
        if (slot->key_hash == key_hash && first_difference(slot->entry, entry) >= WISDOM_EFFORT) return slot;
    return NULL;
}

static bool improves_on(const Slot *old, const WisdomEntry *entry) {
    return !old ||
           (wisdom_choice(entry, WISDOM_EFFORT) >= old->effort && first_difference(old->entry, entry) < WISDOM_FIELDS);
}

bool store_is_empty(void) {
    lock();
    bool is_empty = store.count == 0;
    unlock();
    return is_empty;
}

bool store_would_take(const WisdomEntry *entry) {
    uint64_t key_hash = slot_for(entry).key_hash;
    lock();
    bool is_new = improves_on(find_locked(entry, key_hash), entry);
    unlock();
    return is_new;
}

static void remove_locked(Slot *slot) {
    store.bytes -= slot->bytes;
    free(slot->entry);
    memmove(slot, slot + 1, (size_t)(slots + --store.count - slot) * sizeof *slot);
}

/* Takes over the slot's entry if it has a use for it. */
static void add_locked(Slot *added) {
    Slot *old = find_locked(added->entry, added->key_hash);
    if (!improves_on(old, added->entry)) return;
    if (old) remove_locked(old);
    slots[store.count++] = *added;
    store.bytes += added->bytes;
    added->entry = NULL;
    while (store.count > MAX_WISDOM_ENTRIES || store.bytes > MOST_BYTES) {
        Slot *least = slots;
        for (Slot *slot = slots; slot < slots + store.count; slot++)
            if (slot->effort < least->effort) least = slot;
        remove_locked(least);
    }
}

void store_add(Context *context, WisdomEntries entries) {
    Slot **added = NEW(context, Slot *, entries.count);
    size_t bytes = 0;
    for (int i = 0; i < entries.count; i++) {
        Slot *slot = added[i] = context_owned(context, sizeof(Slot), free_owned);
        *slot = slot_for(&entries.items[i]);
        if ((bytes += slot->bytes) > MOST_BYTES)
            context_fail(context, WHORL_TOO_LARGE, "the wisdom's entries take more than %d MiB", MOST_BYTES >> 20);
        slot->entry = malloc(slot->bytes);
        if (!slot->entry)
            context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for wisdom", slot->bytes);
        copy_into(slot->entry, &entries.items[i]);
    }
    lock();
    for (int i = 0; i < entries.count; i++) add_locked(added[i]);
    unlock();
}

static void unlock_if_held(void *is_held) {
    if (*(bool *)is_held) unlock();
}

WisdomEntries store_select(Context *context, WisdomFilter *passes, const void *data) {
    WisdomEntries selected = {0};
    bool *is_held = context_owned(context, sizeof(bool), unlock_if_held); /* the arena may fail */
    lock();
    *is_held = true;
    for (const Slot *slot = slots; slot < slots + store.count; slot++)
        if (passes(slot->entry, data))
            PUSH(context, selected, *copy_into(arena_allocate(context, 1, slot->bytes), slot->entry));
    *is_held = false;
    unlock();
    return selected;
}

bool store_remove(WisdomFilter *passes, const void *data) {
    lock();
    int before = store.count;
    for (int i = before - 1; i >= 0; i--)
        if (passes(slots[i].entry, data)) remove_locked(&slots[i]);
    bool has_changed = store.count < before;
    unlock();
    return has_changed;
}

bool is_of_type(const WisdomEntry *entry, const void *type) {
    whorl_type wanted = *(const whorl_type *)type;
    return wanted == WHORL_BOTH || (int)wanted == wisdom_choice(entry, WISDOM_TYPE);
}

/* After the destructors of a program that is linked statically, which may export. */
__attribute__((destructor(101))) static void empty_on_unloading(void) {
    store_remove(is_of_type, &(whorl_type){WHORL_BOTH});
}
