#include "kernel/network.h"

/* How far ahead a partner is looked for, which keeps a large kernel linear. */
enum { PARTNER_WINDOW = 128 };

typedef struct {
    int count, node[MAX_LANES];
} Sources;

/* One level of a transpose, in lanes. In each group, the first half of a result is the even granules of one input, and
 * the second half those of the other; its partner gets the odd granules. Every vector unit has these as cheap
 * instructions. */
typedef struct {
    int granule, group;
} Level;

/* A vector as one shuffle of two intermediate ones. */
typedef struct {
    int first, pattern[MAX_LANES];
} Recipe;

typedef LIST(Wanted) WantedList;

Wanted wanted_nothing(void) {
    Wanted wanted;
    for (int i = 0; i < MAX_LANES; i++) wanted.lane[i] = (Pick){NONE, 0};
    return wanted;
}

static int position_of(const Sources *sources, int node) {
    for (int i = 0; i < sources->count; i++)
        if (sources->node[i] == node) return i;
    return NONE;
}

static Sources sources_of(const Wanted *wanted, int lanes) {
    Sources sources = {0};
    for (int i = 0; i < lanes; i++) {
        int node = wanted->lane[i].node;
        if (node != NONE && position_of(&sources, node) == NONE) sources.node[sources.count++] = node;
    }
    return sources;
}

static int shuffles_alone(int sources) { return sources > 1 ? sources - 1 : 0; }

static int build_directly(Builder *b, const Wanted *wanted, const Sources *sources) {
    int pattern[MAX_LANES], lanes = b->block.lanes;
    for (int i = 0; i < lanes; i++) {
        Pick pick = wanted->lane[i];
        pattern[i] = pick.node == NONE ? NONE : position_of(sources, pick.node) * lanes + pick.lane;
    }
    return build_shuffle(b, sources->node[0], sources->node[1], pattern);
}

/* Where the level takes lane i of the pair's vector from, among its two inputs laid end to end. */
static int level_source(Level level, int lanes, int vector, int i) {
    int half = level.group / 2, within = i & (half - 1), in_granule = within & (level.granule - 1); /* powers of two */
    return (i & half ? lanes : 0) + (i & -level.group) + 2 * (within - in_granule) + vector * level.granule +
           in_granule;
}

static void undo_level(Level level, int lanes, const Wanted *const pair[2], Wanted inputs[2], Recipe recipes[2]) {
    inputs[0] = inputs[1] = wanted_nothing();
    for (int vector = 0; vector < 2; vector++) {
        for (int i = 0; i < lanes; i++) {
            Pick pick = pair[vector]->lane[i];
            int source = level_source(level, lanes, vector, i);
            inputs[source >= lanes].lane[source & (lanes - 1)] = pick;
            recipes[vector].pattern[i] = pick.node == NONE ? NONE : source;
        }
    }
}

/* The level that leaves the least to do, if one does better than building each vector alone. Returns its granule, or 0.
 */
static int undo_best_level(const Block *block, const Wanted *const pair[2], Wanted inputs[2], Recipe recipes[2]) {
    int lanes = block->lanes, per_16_bytes = 16 / block->real_bytes;
    const Level levels[] = {
        {per_16_bytes / 2, per_16_bytes}, {per_16_bytes, lanes}, {2, per_16_bytes}, {1, per_16_bytes}};
    int counts[2] = {sources_of(pair[0], lanes).count, sources_of(pair[1], lanes).count};
    int most = counts[0] > counts[1] ? counts[0] : counts[1], chosen = NONE;
    int least = shuffles_alone(counts[0]) + shuffles_alone(counts[1]) + 1;
    for (int l = 0; l < LENGTH(levels); l++) {
        if (levels[l].group < 2 * levels[l].granule) continue;
        undo_level(levels[l], lanes, pair, inputs, recipes);
        int left = sources_of(&inputs[0], lanes).count, right = sources_of(&inputs[1], lanes).count;
        int cost = 1 + (counts[1] > 0) + shuffles_alone(left) + shuffles_alone(right);
        if (left >= most || right >= most || cost >= least) continue;
        least = cost;
        chosen = l;
    }
    if (chosen != NONE) undo_level(levels[chosen], lanes, pair, inputs, recipes);
    return chosen == NONE ? 0 : levels[chosen].granule;
}

/* Two halves of the sources, each with its lanes where they end up. */
static void halve(int lanes, const Wanted *wanted, const Sources *sources, Wanted inputs[2], Recipe *recipe) {
    inputs[0] = inputs[1] = wanted_nothing();
    for (int i = 0; i < lanes; i++) {
        int side = position_of(sources, wanted->lane[i].node) >= sources->count / 2;
        inputs[side].lane[i] = wanted->lane[i];
        recipe->pattern[i] = wanted->lane[i].node == NONE ? NONE : side * lanes + i;
    }
}

static int first_lane(const Wanted *wanted) {
    int i = 0;
    while (wanted->lane[i].node == NONE) i++;
    return wanted->lane[i].lane;
}

/* The next vector with the most sources in common, among those that start at the same lane modulo period. */
static int find_partner(const Wanted *wanted, const Sources *sources, const Recipe *recipes, int count, int i,
                        int period) {
    int best = NONE, most_shared = 1;
    for (int j = i + 1; j < count && j <= i + PARTNER_WINDOW && most_shared < sources[i].count; j++) {
        if (sources[j].count <= 2 || recipes[j].first != NONE ||
            (first_lane(&wanted[j]) - first_lane(&wanted[i])) % period)
            continue;
        int shared = 0;
        for (int k = 0; k < sources[j].count; k++) shared += position_of(&sources[i], sources[j].node[k]) != NONE;
        if (shared <= most_shared) continue;
        most_shared = shared;
        best = j;
    }
    return best;
}

static void plan_vector(Builder *b, const Wanted *wanted, const Sources *sources, Recipe *recipes, int count, int i,
                        WantedList *next) {
    Wanted nothing = wanted_nothing(), inputs[2];
    Recipe pair[2] = {{.first = next->count}, {.first = next->count}};
    int partner = find_partner(wanted, sources, recipes, count, i, 1), per_16_bytes = 16 / b->block.real_bytes;
    int granule = partner == NONE
                      ? 0
                      : undo_best_level(&b->block, (const Wanted *[]){&wanted[i], &wanted[partner]}, inputs, pair);
    /* Whole 16-byte lanes should meet their like, the furthest first, or the innermost shuffles would have to cross
     * lanes too. */
    int alike = NONE;
    for (int period = b->block.lanes / 2; granule == per_16_bytes && period >= granule && alike == NONE; period /= 2)
        alike = find_partner(wanted, sources, recipes, count, i, period);
    if (alike != NONE && alike != partner) {
        partner = alike;
        granule = undo_best_level(&b->block, (const Wanted *[]){&wanted[i], &wanted[partner]}, inputs, pair);
    }
    if (granule)
        recipes[partner] = pair[1];
    else if (!undo_best_level(&b->block, (const Wanted *[]){&wanted[i], &nothing}, inputs, pair))
        halve(b->block.lanes, &wanted[i], &sources[i], inputs, &pair[0]);
    recipes[i] = pair[0];
    PUSH(b->context, *next, inputs[0]);
    PUSH(b->context, *next, inputs[1]);
}

int *build_network(Builder *b, const Wanted *wanted, int count) {
    int *nodes = NEW(b->context, int, count);
    Sources *sources = NEW(b->context, Sources, count);
    Recipe *recipes = NEW(b->context, Recipe, count);
    for (int i = 0; i < count; i++) {
        sources[i] = sources_of(&wanted[i], b->block.lanes);
        recipes[i].first = NONE;
    }
    WantedList next = {0};
    for (int i = 0; i < count; i++) {
        if (sources[i].count <= 2)
            nodes[i] = build_directly(b, &wanted[i], &sources[i]);
        else if (recipes[i].first == NONE)
            plan_vector(b, wanted, sources, recipes, count, i, &next);
    }
    if (next.count == 0) return nodes;
    const int *inputs = build_network(b, next.items, next.count);
    for (int i = 0; i < count; i++)
        if (recipes[i].first != NONE)
            nodes[i] = build_shuffle(b, inputs[recipes[i].first], inputs[recipes[i].first + 1], recipes[i].pattern);
    return nodes;
}
