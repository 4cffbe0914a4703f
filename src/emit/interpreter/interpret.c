#include "emit/interpreter/bytecode.h"

#include <math.h>
#include <string.h>

typedef struct {
    char *bases[MAX_STREAMS];
    int64_t offsets[MAX_STREAMS];
    Register *frame_end;
} State;

static Register *register_at(const State *state, int index) { return state->frame_end - 1 - index; }

static const double *operand(const State *state, const Step *step, int k) {
    return register_at(state, step->op.operand[k])->lane;
}

static bool is_masked_off(const State *state, const Step *step, int lane) {
    return !(step->op.access.lanes >> lane & 1) || (step->op.operand[0] != NONE && operand(state, step, 0)[lane] == 0);
}

static char *address_of(const State *state, const Access *access) {
    int by = access->index_stream;
    int64_t index = by == NONE ? 0 : state->offsets[by];
    if (by != NONE && access->index_offset != NONE)
        memcpy(&index, state->bases[by] + index + access->index_offset, sizeof index);
    return state->bases[access->stream] + (state->offsets[access->stream] + access->offset + index);
}

static void load(const State *state, const Step *step, double *result) {
    const Access *access = &step->op.access;
    const void *from = address_of(state, access);
    for (int i = 0; i < step->lanes; i++) {
        int at = access->broadcast ? 0 : i;
        if (is_masked_off(state, step, i))
            result[i] = 0;
        else
            result[i] = step->real_bytes == sizeof(float) ? ((const float *)from)[at] : ((const double *)from)[at];
    }
}

static void store(const State *state, const Step *step) {
    void *to = address_of(state, &step->op.access);
    const double *value = operand(state, step, 1);
    for (int i = 0; i < step->lanes; i++) {
        if (is_masked_off(state, step, i)) continue;
        if (step->real_bytes == sizeof(float))
            ((float *)to)[i] = (float)value[i];
        else
            ((double *)to)[i] = value[i];
    }
}

static void shuffle(const State *state, const Step *step, double *result) {

    for (int i = 0; i < step->lanes; i++) {
        int lane = step->op.pattern[i];
        result[i] = lane == NONE ? 0 : operand(state, step, lane >= step->lanes)[lane & (step->lanes - 1)];
    }
}

static void fuse(const State *state, const Step *step, double *result) {
    const double *a = operand(state, step, 0), *b = operand(state, step, 1), *c = operand(state, step, 2);
    Opcode opcode = step->op.opcode;
    for (int i = 0; i < step->lanes; i++) {
        double x = opcode == OP_FNMA ? -a[i] : a[i], z = subtracts_addend(opcode, i) ? -c[i] : c[i];
        result[i] = step->real_bytes == sizeof(float) ? fmaf((float)x, (float)b[i], (float)z) : fma(x, b[i], z);
    }
}

/* A double is wide enough that rounding twice gives the same f32. */
static void combine(const State *state, const Step *step, double *result) {
    const double *a = operand(state, step, 0), *b = operand(state, step, 1);
    Opcode opcode = step->op.opcode;
    for (int i = 0; i < step->lanes; i++) {
        double exact = opcode == OP_ADD ? a[i] + b[i] : opcode == OP_SUB ? a[i] - b[i] : a[i] * b[i];
        result[i] = step->real_bytes == sizeof(float) ? (float)exact : exact;
    }
}

static void operate(const State *state, const Step *step) {
    double *result = register_at(state, step->target)->lane;
    switch (step->op.opcode) {
    case OP_CONSTANT: memcpy(result, step->constant, sizeof step->constant); break;
    case OP_LOAD: load(state, step, result); break;
    case OP_STORE: store(state, step); break;
    case OP_SHUFFLE: shuffle(state, step, result); break;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: combine(state, step, result); break;
    case OP_FMA:
    case OP_FNMA:
    case OP_FMS:
    case OP_FMADDSUB:
    case OP_FMSUBADD: fuse(state, step, result); break;
    case OP_COUNT: break;
    }
}

static void call(const State *state, const Step *step, const int64_t *words) {
    uintptr_t at[MAX_STREAMS];
    for (int s = 0; s < step->stream_count; s++) at[s] = (uintptr_t)state->bases[s] + (uintptr_t)state->offsets[s];
    step->codelet(at, words, step->own_trips - step->overlaps);
    if (!step->overlaps) return;
    for (int s = 0; s < step->stream_count; s++) at[s] += (uintptr_t)((step->own_trips - 1) * words[s] - step->back[s]);
    step->codelet(at, words, 1);
}

static int64_t end_of_loop(const Step *step, const Assignment *assigned) {
    return step->is_assigned ? assigned->trips[step->target].first + assigned->trips[step->target].count : step->trips;
}

void interpret(const void *in, void *out, void *scratch, const void *tables) {
    const Trailer *trailer = (const Trailer *)tables - 1;
    const Step *steps = (const Step *)(const void *)trailer - trailer->step_count;
    const Assignment *assigned = scratch; /* only in a threaded program */
    char *bases[MEMORY_COUNT] = {(char *)in, out, scratch, (char *)tables};
    State state = {.frame_end = scratch};
    for (int64_t next = 0; next < trailer->step_count;) {
        const Step *step = &steps[next++];
        int64_t *trip = &register_at(&state, step->kind == STEP_BEGIN_PHASE ? 0 : step->target)->trip;
        switch (step->kind) {
        case STEP_BEGIN_PHASE:
            bases[MEMORY_SHARED] = assigned->shared;
            next = assigned->phase == step->target ? next : step->body;
            break;
        case STEP_BEGIN_LOOP: *trip = step->is_assigned ? assigned->trips[step->target].first : 0; break;
        case STEP_END_LOOP: next = ++*trip < end_of_loop(step, assigned) ? step->body : next; break;
        case STEP_AIM:
            state.bases[step->stream] = bases[step->memory];
            state.offsets[step->stream] = step->offset;
            break;
        case STEP_ADVANCE:
            state.offsets[step->stream] +=
                *trip * step->motion.step - (*trip == step->trips - 1 ? step->motion.back : 0);
            break;
        case STEP_OPERATE: operate(&state, step); break;
        case STEP_CALL: call(&state, step, (const int64_t *)(const void *)steps + step->words); break;
        }
    }
}
