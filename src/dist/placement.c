#include "dist/placement.h"

#include "base/integers.h"

Spread dealt_digit(int64_t n, int64_t ranks, int64_t block, int64_t rank_stride) {
    if (!block) block = ceiling_division(n, ranks);
    return ranks == 1 || block >= n ? whole_digit(n) : (Spread){n, ranks, block, rank_stride};
}

bool same_digit(Spread a, Spread b) {
    return a.n == b.n && a.ranks == b.ranks && a.block == b.block && a.rank_stride == b.rank_stride && !a.is_brick &&
           !b.is_brick;
}

Placement placement_of(Context *context, const Spread *digits, int count) {
    Spread *kept = NEW(context, Spread, count);
    Placement p = {kept};
    for (int i = 0; i < count; i++)
        if (digits[i].n > 1 || digits[i].applied) kept[p.count++] = digits[i];
    return p;
}

Placement spliced(Context *context, Placement p, int first, int end, const Spread *digits, int count) {
    Spread *all = NEW(context, Spread, p.count + count);
    for (int i = 0; i < p.count - (end - first) + count; i++)
        all[i] = i < first ? p.digits[i] : i < first + count ? digits[i - first] : p.digits[i - count + end - first];
    Placement result = placement_of(context, all, p.count - (end - first) + count);
    return (Placement){result.digits, result.count, p.is_bricks, p.is_empty};
}

/* The cut falls within the blocks, around whole rounds of them, or between the factors of a round. */
static bool split_digit(Spread digit, int64_t outer, Spread parts[2]) {
    int64_t inner = digit.n / outer, blocks = inner / digit.block;
    parts[0] = whole_digit(outer);
    parts[1] = whole_digit(inner);
    if (digit.is_brick || digit.applied) return false;
    if (digit.block % inner == 0) {
        parts[0] = dealt_digit(outer, digit.ranks, digit.block / inner, digit.rank_stride);
    } else if (inner % digit.block == 0 && blocks % digit.ranks == 0) {
        parts[1] = dealt_digit(inner, digit.ranks, digit.block, digit.rank_stride);
    } else if (inner % digit.block == 0 && digit.ranks % blocks == 0) {
        parts[0] = dealt_digit(outer, digit.ranks / blocks, 1, digit.rank_stride * blocks);
        parts[1] = dealt_digit(inner, blocks, digit.block, digit.rank_stride);
    } else {
        return false;
    }
    parts[0].weight = digit.weight * inner;
    parts[1].weight = digit.weight;
    return true;
}

int placement_cut(Context *context, Placement *p, int64_t prefix) {
    int d = 0;
    for (; prefix > 1 && prefix % p->digits[d].n == 0; d++) prefix /= p->digits[d].n;
    if (prefix == 1) return d;
    Spread parts[2];
    if (p->digits[d].n % prefix || !split_digit(p->digits[d], prefix, parts)) return NO_CUT;
    *p = spliced(context, *p, d, d + 1, parts, 2);
    return d + 1;
}

void placements_align(Context *context, Placement *a, Placement *b) {
    Placement *both[] = {a, b};
    for (int side = 0; side < 2; side++) {
        int64_t prefix = 1;
        for (int d = 0; d < both[side]->count; d++)
            placement_cut(context, both[!side], prefix *= both[side]->digits[d].n);
    }
}

Groups groups_of(Context *context, Placement a, Placement b) {
    Groups groups = {0};
    for (int i = 0, j = 0; i < a.count;) {
        Group group = {{i, j}, .n = a.digits[i].n};
        i++;
        for (int64_t other = 1; other != group.n;) {
            if (other < group.n)
                other *= b.digits[j++].n;
            else
                group.n *= a.digits[i++].n;
        }
        group.end[0] = i;
        group.end[1] = j;
        PUSH(context, groups, group);
    }
    return groups;
}

bool placements_equal(Context *context, Placement a, Placement b) {
    if (a.is_bricks || b.is_bricks) return false;
    placements_align(context, &a, &b);
    Groups groups = groups_of(context, a, b);
    for (const Group *g = groups.items; g < groups.items + groups.count; g++) {
        if (same_digit(a.digits[g->first[0]], b.digits[g->first[1]])) continue;
        for (int side = 0; side < 2; side++)
            for (int d = g->first[side]; d < g->end[side]; d++)
                if (is_dealt((side ? b : a).digits[d])) return false;
    }
    return true;
}

int64_t placement_size(Placement p) {
    int64_t size = 1;
    for (int d = 0; d < p.count; d++) size *= p.digits[d].n;
    return size;
}

int64_t most_values(Spread digit) { return digit.is_brick ? digit.block : comb_of(digit, (Seat){0}).count; }

int64_t largest_share(Placement p) {
    int64_t size = 1;
    for (int d = 0; d < p.count; d++) size *= most_values(p.digits[d]);
    return size;
}

static int64_t coordinate(Spread digit, int64_t rank) {
    return digit.ranks > 1 ? rank / digit.rank_stride % digit.ranks : 0;
}

Comb comb_of(Spread digit, Seat seat) {
    if (digit.is_brick) return (Comb){digit.first, digit.count, digit.n, digit.n};
    int64_t blocks = ceiling_division(digit.n, digit.block), at = min64(coordinate(digit, seat.rank), blocks);
    Comb comb = {min64(at * digit.block, digit.n), 0, digit.block, min64(digit.ranks, blocks) * digit.block};
    int64_t rest = digit.n - comb.first;
    comb.count = rest / comb.period * comb.block + min64(rest % comb.period, comb.block);
    if (!seat.width || !same_digit(digit, seat.chunked)) return comb;
    comb.first += seat.chunk * seat.width;
    comb.count = max64(min64(comb.count - seat.chunk * seat.width, seat.width), 0);
    return comb;
}

int64_t local_size(Placement p, int first, int end, Seat seat) {
    int64_t size = 1;
    for (int d = first; d < end; d++) size *= comb_of(p.digits[d], seat).count;
    return size;
}

int64_t share_size(Placement p, Seat seat) {
    int64_t rank = 0;
    for (int d = 0; d < p.count && !p.is_bricks; d++)
        rank += coordinate(p.digits[d], seat.rank) * p.digits[d].rank_stride;
    return (p.is_bricks ? p.is_empty : rank != seat.rank) ? 0 : local_size(p, 0, p.count, seat);
}

const Term *placement_term(Terms *t, Placement p) {
    const Term *term = identity(t, 1);
    int64_t row_major = 1;
    for (const Spread *d = p.digits + p.count; d-- > p.digits;) {
        const Term *word = d->is_brick    ? ATOM(t, TERM_BRICKS, d->n, d->block)
                           : is_dealt(*d) ? ATOM(t, goes_round(*d) ? TERM_CYCLIC : TERM_BLOCK, d->n, d->ranks, d->block,
                                                 d->rank_stride == row_major ? 0 : d->rank_stride)
                                          : identity(t, d->n);
        term = kron(t, word, term);
        row_major *= d->is_brick ? 1 : d->ranks;
    }
    return term->has_directives ? term
                                : ATOM(t, p.is_bricks ? TERM_BRICKS : TERM_BLOCK, term->rows,
                                       p.is_bricks ? term->rows : 1, p.is_bricks ? 0 : term->rows);
}

Placement placement_on_grid(Context *context, Spread *digits, int count, int64_t ranks) {
    int64_t row_major = 1, needed = 1;
    for (Spread *d = digits + count; d-- > digits;) {
        if (!d->rank_stride) d->rank_stride = row_major;
        row_major = checked_product(context, row_major, d->ranks);
        needed = checked_sum(context, needed, checked_product(context, d->ranks - 1, d->rank_stride));
    }
    if (needed > ranks)
        context_fail(context, WHORL_INVALID, "a distribution needs %lld ranks, but there are %lld", (long long)needed,
                     (long long)ranks);
    for (const Spread *a = digits; a < digits + count; a++)
        for (const Spread *b = digits; b < digits + count && a->ranks > 1; b++)
            if (b != a && b->ranks > 1 && b->rank_stride >= a->rank_stride &&
                b->rank_stride % (a->rank_stride * a->ranks))
                context_fail(context, WHORL_INVALID,
                             "each rank stride of a distribution must be a multiple of the ranks within it");
    for (Spread *d = digits; d < digits + count; d++) *d = dealt_digit(d->n, d->ranks, d->block, d->rank_stride);
    return placement_of(context, digits, count);
}

Placement placement_from(Context *context, const Term *const *factors, int count, int64_t ranks) {
    Spread *digits = NEW(context, Spread, count);
    for (int i = 0; i < count; i++) {
        const int64_t *p = factors[i]->param;
        if (factors[i]->kind == TERM_BRICKS)
            context_fail(context, WHORL_INVALID,
                         "bricks(n, most) names no rank's brick; those are given beside the formula");
        digits[i] = is_distribution(factors[i]) ? (Spread){p[0], p[1], p[2], p[3]} : whole_digit(factors[i]->columns);
    }
    return placement_on_grid(context, digits, count, ranks);
}
