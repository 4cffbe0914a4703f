#include "base/map.h"

#include <string.h>

struct MapEntry {
    uint64_t key;
    void *value;
};

static struct MapEntry *probe(const Map *map, uint64_t key) {
    uint64_t mask = (uint64_t)map->capacity - 1, at = hash_mix(1, key) & mask;
    while (map->entries[at].value && map->entries[at].key != key) at = (at + 1) & mask;
    return &map->entries[at];
}

static void grow(Context *context, Map *map) {
    Map larger = {.capacity = map->capacity ? 4 * map->capacity : 64, .count = map->count};
    larger.entries = NEW(context, struct MapEntry, larger.capacity);
    for (int64_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value) *probe(&larger, map->entries[i].key) = map->entries[i];
    *map = larger;
}

void **map_place(Context *context, Map *map, uint64_t key) {
    if (4 * map->count >= 3 * map->capacity) grow(context, map);
    struct MapEntry *entry = probe(map, key);
    if (!entry->value) map->count++;
    entry->key = key;
    return &entry->value;
}

void *map_find(const Map *map, uint64_t key) { return map->capacity ? probe(map, key)->value : NULL; }

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    const char *next = bytes;
    uint64_t word = 0;
    for (; count >= sizeof word; count -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (; count > 0; count--) hash = hash_mix(hash, (unsigned char)*next++);
    return hash;
}
