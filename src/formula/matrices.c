#include "formula/matrices.h"

#include "formula/operands.h"

const Term *to_blocks(Terms *t, int64_t rows, int64_t columns, int levels) {
    if (levels == 0) return identity(t, rows * columns);
    return PRODUCT(t, kron(t, identity(t, 4), to_blocks(t, rows / 2, columns / 2, levels - 1)),
                   kron(t, identity(t, 2), exchanged(t, rows / 2, 2, columns / 2)));
}

static const Term *from_rows(Terms *t, int64_t rows, int64_t columns, Storage storage, int64_t levels) {
    enum { MOST_LEVELS = 30 };
    if (storage == STORAGE_COLUMNS) return stride_permutation(t, rows * columns, columns);
    if (levels < 0 || levels > MOST_LEVELS || (rows | columns) % (1 << levels))
        context_fail(t->context, WHORL_INVALID, "a %lld x %lld matrix cannot be halved %lld times", (long long)rows,
                     (long long)columns, (long long)levels);
    return to_blocks(t, rows, columns, (int)levels);
}

const Term *stored_as(Terms *t, const Term *plain, Storage storage, int64_t levels) {
    const int64_t *p = plain->param;
    if (storage == STORAGE_ROWS) return plain;
    return PRODUCT(t, from_rows(t, p[0], p[2], storage, levels),
                   with_second(t, transposed(t, from_rows(t, p[1], p[2], storage, levels)), plain),
                   transposed(t, from_rows(t, p[0], p[1], storage, levels)));
}
