#include "kernel/registers.h"

Registers registers_create(Context *context, const int (*sources)[MAX_OPERANDS], int count, int register_count) {
    Registers r = {.context = context, .sources = sources, .register_count = register_count, .count = count};
    r.values = NEW(context, Holding, count);
    r.use_after = arena_allocate(context, count, sizeof *r.use_after);
    for (int reg = 0; reg < MAX_REGISTERS; reg++) r.owner[reg] = NONE;
    for (int i = 0; i < count; i++) r.values[i] = (Holding){KEPT_IN_REGISTER, NONE, NONE, NONE};
    for (int i = count - 1; i >= 0; i--) {
        for (int k = 0; k < MAX_OPERANDS; k++)
            if (sources[i][k] != NONE) r.use_after[i][k] = r.values[sources[i][k]].next_use;
        for (int k = 0; k < MAX_OPERANDS; k++) {
            if (sources[i][k] == NONE) continue;
            r.values[sources[i][k]].next_use = i;
            r.values[sources[i][k]].uses++;
        }
    }
    return r;
}

static bool is_held(const Holding *value) {
    return value->keeping != KEPT_AS_CONSTANT && value->uses > (value->keeping == KEPT_IN_MEMORY);
}

int registers_most_live(const Registers *r) {
    int *seen = NEW(r->context, int, r->count), live = 0, most = 0;
    for (int i = 0; i < r->count; i++) {
        live += is_held(&r->values[i]);
        if (live > most) most = live;
        for (int k = 0; k < MAX_OPERANDS; k++) {
            int source = r->sources[i][k];
            live -= source != NONE && ++seen[source] == r->values[source].uses && is_held(&r->values[source]);
        }
    }
    return most;
}

int registers_pin_constant(Registers *r, int needed) {
    int best = NONE;
    for (int i = 0; i < r->count && r->register_count > needed; i++) {
        const Holding *value = &r->values[i];
        if (value->keeping != KEPT_AS_CONSTANT || value->reg != NONE) continue;
        if (best == NONE || value->uses > r->values[best].uses) best = i;
    }
    if (best != NONE) r->values[best].reg = --r->register_count;
    return best;
}

void registers_enter(Registers *r, int instruction) {
    r->now = instruction;
    for (int k = 0; k < MAX_OPERANDS; k++) {
        int source = r->sources[instruction][k];
        if (source != NONE && r->values[source].reg < r->register_count)
            r->values[source].next_use = r->use_after[instruction][k];
    }
}

void registers_retire(Registers *r) {
    for (int k = 0; k < MAX_OPERANDS; k++) {
        int source = r->sources[r->now][k];
        if (source == NONE || r->values[source].next_use != NONE) continue;
        Holding *value = &r->values[source];
        if (value->reg != NONE) r->owner[value->reg] = NONE;
        if (value->slot != NONE) PUSH(r->context, r->free_slots, value->slot);
        value->reg = value->slot = NONE;
    }
}

int registers_spare(const Registers *r) {
    int spare = 0;
    for (int reg = 0; reg < r->register_count; reg++) spare += r->owner[reg] == NONE;
    return spare;
}

bool registers_is_source(const Registers *r, int value) {
    const int *sources = r->sources[r->now];
    return value == sources[0] || value == sources[1] || value == sources[2];
}

static int64_t eviction_merit(const Registers *r, const Holding *value) {
    static const int64_t weights[] = {[KEPT_IN_REGISTER] = 1, [KEPT_IN_MEMORY] = 4, [KEPT_AS_CONSTANT] = INT32_MAX};
    return weights[value->keeping] * (value->next_use - r->now);
}

int registers_take(Registers *r, int *spilled) {
    *spilled = NONE;
    for (int reg = 0; reg < r->register_count; reg++)
        if (r->owner[reg] == NONE) return reg;
    int best = 0;
    int64_t best_merit = -1;
    for (int reg = 0; reg < r->register_count; reg++) {
        int64_t merit = registers_is_source(r, r->owner[reg]) ? -1 : eviction_merit(r, &r->values[r->owner[reg]]);
        if (merit <= best_merit) continue;
        best_merit = merit;
        best = reg;
    }
    Holding *victim = &r->values[r->owner[best]];
    if (victim->keeping == KEPT_IN_REGISTER) {
        *spilled = r->owner[best];
        victim->keeping = KEPT_IN_MEMORY;
        victim->slot = r->free_slots.count ? r->free_slots.items[--r->free_slots.count] : r->slot_count++;
    }
    victim->reg = r->owner[best] = NONE;
    return best;
}

void registers_assign(Registers *r, int value, int reg) {
    if (r->owner[reg] != NONE) r->values[r->owner[reg]].reg = NONE;
    r->owner[reg] = value;
    r->values[value].reg = reg;
}
