#include "emit/native/pool.h"

#include <string.h>

int pool_index(Context *context, Pool *pool, const Words *words) {
    void **place = map_place(context, &pool->known, hash_bytes(0, words, sizeof *words));
    const int *known = *place;
    if (known && memcmp(&pool->entries.items[*known], words, sizeof *words) == 0) return *known;
    *place = COPY(context, int, &pool->entries.count, 1);
    PUSH(context, pool->entries, *words);
    return pool->entries.count - 1;
}

Words constant_words(const Block *block, const double *lanes) {
    Words words = {0};
    if (block->real_bytes == sizeof(double))
        memcpy(words.word, lanes, (size_t)block_vector_bytes(block));
    else
        for (int i = 0; i < block->lanes; i++) memcpy(&words.word[i], &(float){(float)lanes[i]}, sizeof(float));
    return words;
}

Words pattern_words(const Block *block, const int *pattern) {
    Words words = {0};
    int per_lane = block->real_bytes / 4;
    for (int i = 0; i < block->lanes * per_lane; i++)
        words.word[i] = pattern[i / per_lane] == NONE ? NONE : pattern[i / per_lane] * per_lane + i % per_lane;
    return words;
}
