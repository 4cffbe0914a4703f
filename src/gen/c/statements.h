/* A block as C statements. */
#pragma once

#include "gen/c/dialect.h"

/* As the kernel was built; level by level within short stretches; level by level throughout. */
typedef enum { ORDER_DEPTH, ORDER_BLOCKED, ORDER_BREADTH, ORDER_COUNT } Order;
extern const char *const order_names[ORDER_COUNT + 1];

typedef struct {
    const Dialect *dialect;
    bool avoids_fma;
    Order order;
    bool has_array; /* of temporaries, in place of a variable for each */
} Style;

/* Where a block's accesses are, in the function around it. */
typedef struct Addressing Addressing;
struct Addressing {
    Place (*locate)(Addressing *self, const Block *block, const Access *access);
    bool bypasses;
    const Place *prefetches; /* to spread through the block */
    int prefetch_count;
};

/* The operations that are printed for it. */
Block block_in_style(Context *context, const Block *block, Style style);

void print_statements(Text *text, const Block *block, Style style, Addressing *addressing, int indent);

/* Takes the nearest multiple of a stand-in off an offset, and returns how many that was. A stride that only run time
 * knows is lowered as such a stand-in: a constant so large that nothing else is mistaken for it. */
int64_t take_multiple(int64_t *offset, int64_t stand_in);

/* What every file starts with, after its comment. */
void print_includes(Text *text, const Dialect *dialect);
