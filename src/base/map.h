/* A hash table in the arena from 64-bit keys to pointers; all zeros is the empty one.
 * Where a key is itself a hash, the caller chains the values that collide. */
#pragma once

#include "base/context.h"

typedef struct {
    struct MapEntry *entries;
    int64_t count, capacity;
} Map;

/* The place of the key's value, NULL for a new key. It is valid until the next call. */
void **map_place(Context *context, Map *map, uint64_t key);
void *map_find(const Map *map, uint64_t key);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count);
