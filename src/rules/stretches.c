#include "rules/stretches.h"

#include "base/integers.h"

Stretches stretches_of(Sliding axis, int64_t outputs, int64_t granule, bool has_tail) {
    int64_t all = ceiling_division(axis.count, outputs), hop = outputs * axis.hop,
            frame = (outputs - 1) * axis.hop + axis.taps;
    int64_t room = axis.length - axis.start - frame;
    int64_t first = round_up(ceiling_division(max64(-axis.start, 0), hop), granule);
    int64_t end = min64(room < 0 ? 0 : room / hop + 1, (axis.count - has_tail) / outputs);
    if (end < all) end = end / granule * granule;
    int64_t cuts[] = {0, first < end ? first : 0, first < end ? end : 0, all};
    Stretches stretches = {0};
    for (int i = 0; i + 1 < LENGTH(cuts); i++) {
        if (cuts[i] == cuts[i + 1]) continue;
        Sliding blocks = {cuts[i + 1] - cuts[i], frame, hop, axis.length, axis.start + cuts[i] * hop, axis.border};
        stretches.items[stretches.count++] =
            (Stretch){blocks, min64(cuts[i + 1] * outputs, axis.count) - cuts[i] * outputs};
    }
    return stretches;
}

const Term *on_one_input(Terms *t, const Term *const *parts, int count) {
    const Term *all = direct_sum(t, parts, count);
    return PRODUCT(t, all, ATOM(t, TERM_CYCLE, all->columns, parts[0]->columns));
}

const Term *block_by_block(Terms *t, const Term *block, Sliding axis, int64_t outputs, int64_t outer, int64_t inner) {
    Stretches stretches = stretches_of(axis, outputs, 1, false);
    const Term *parts[LENGTH(stretches.items)];
    for (int i = 0; i < stretches.count; i++) {
        Sliding s = stretches.items[i].blocks;
        parts[i] =
            PRODUCT(t, on_axis(t, 1, window(t, stretches.items[i].kept, s.count * outputs, 0), block->rows / outputs),
                    kron(t, identity(t, s.count), block), exchanged(t, outer, s.count, s.taps * inner),
                    on_axis(t, outer, frames(t, s.count, s.taps, s.hop), inner),
                    on_axis(t, outer, sliding_extension(t, s), inner));
    }
    return on_one_input(t, parts, stretches.count);
}
