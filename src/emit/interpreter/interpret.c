#include "emit/interpreter/bytecode.h"

#include "base/reals.h"

#include <math.h>
#include <string.h>

typedef struct {
    uintptr_t at[MAX_STREAMS]; /* an address, or for a stream in no memory an index */
    Register *frame_end;
} State;

static Register *register_at(const State *state, int index) { return state->frame_end - 1 - index; }

static const double *operand(const State *state, const Step *step, int k) {
    return register_at(state, step->op.operand[k])->lane;
}

static bool is_masked_off(const State *state, const Step *step, int lane) {
    return !(step->op.access.lanes >> lane & 1) || (step->op.operand[0] != NONE && operand(state, step, 0)[lane] == 0);
}

static void *address_of(const State *state, const Access *access) {
    uintptr_t index = access->index_stream == NONE ? 0 : state->at[access->index_stream];
    // NOLINTBEGIN(performance-no-int-to-ptr): an address may lie outside its array until all its parts are added
    if (access->index_stream != NONE && access->index_offset != NONE)
        index = (uintptr_t) * (const int64_t *)(index + (uintptr_t)access->index_offset);
    return (void *)(state->at[access->stream] + (uintptr_t)access->offset + index);
    // NOLINTEND(performance-no-int-to-ptr)
}

static void load(const State *state, const Step *step, double *result) {
    const Access *access = &step->op.access;
    const void *from = address_of(state, access);
    for (int i = 0; i < step->lanes; i++)
        result[i] = is_masked_off(state, step, i) ? 0 : real_at(from, step->real_bytes, access->broadcast ? 0 : i);
}

static void store(const State *state, const Step *step) {
    void *to = address_of(state, &step->op.access);
    const double *value = operand(state, step, 1);
    for (int i = 0; i < step->lanes; i++)
        if (!is_masked_off(state, step, i)) set_real(to, step->real_bytes, i, value[i]);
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
        result[i] = is_fixed_point(step->real_bytes)    ? (double)q15_result(exact) / Q15_ONE
                    : step->real_bytes == sizeof(float) ? (float)exact
                                                        : exact;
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

static const Aim *aim_after(const Aim *aim) { return (const Aim *)((const Advance *)(aim + 1) + aim->advances); }

static void enter_kernel(State *state, const Step *step, const char *steps, char *const *bases) {
    const Aim *first = (const Aim *)(steps + step->aims), *aim = first;
    for (int s = 0; s < step->stream_count; s++, aim = aim_after(aim)) {
        int64_t offset = aim->offset;
        const char *base = aim->memory == MEMORY_SECOND ? ((const Assignment *)(void *)bases[MEMORY_SCRATCH])->second
                                                        : bases[aim->memory];
        for (const Advance *by = (const Advance *)(aim + 1); by < (const Advance *)aim_after(aim); by++) {
            int64_t trip = register_at(state, (int)by->counter)->trip;
            offset += trip * by->motion.step - (trip == by->last_trip ? by->motion.back : 0);
        }
        state->at[s] = (uintptr_t)base + (uintptr_t)offset;
    }
    if (!step->codelet) return;
    const int64_t *words = (const int64_t *)(steps + step->words);
    step->codelet(state->at, words, step->own_trips - step->overlaps);
    if (!step->overlaps) return;
    aim = first;
    for (int s = 0; s < step->stream_count; s++, aim = aim_after(aim))
        state->at[s] += (uintptr_t)((step->own_trips - 1) * words[s] - aim->own_back);
    step->codelet(state->at, words, 1);
}

static int64_t end_of_loop(const Step *step, const Assignment *assigned) {
    return step->is_assigned ? assigned->trips[step->target].first + assigned->trips[step->target].count : step->trips;
}

void interpret(const void *in, void *out, void *scratch, const void *tables) {
    const Trailer *trailer = (const Trailer *)tables - 1;
    const Step *steps = (const Step *)(const void *)trailer - trailer->step_count;
    const Assignment *assigned = scratch; /* only in a threaded program */
    char *bases[MEMORY_COUNT] = {(char *)in, out, scratch, (char *)tables};
    State state; /* clearing it takes longer than a short codelet */
    state.frame_end = scratch;
    for (int64_t next = 0; next < trailer->step_count;) {
        const Step *step = &steps[next++];
        switch (step->kind) {
        case STEP_BEGIN_PHASE:
            bases[MEMORY_SHARED] = assigned->shared;
            next = assigned->phase == step->target ? next : step->body;
            break;
        case STEP_BEGIN_LOOP:
            register_at(&state, step->target)->trip = step->is_assigned ? assigned->trips[step->target].first : 0;
            break;
        case STEP_END_LOOP:
            next = ++register_at(&state, step->target)->trip < end_of_loop(step, assigned) ? step->body : next;
            break;
        case STEP_KERNEL: enter_kernel(&state, step, (const char *)steps, bases); break;
        case STEP_OPERATE: operate(&state, step); break;
        }
    }
}
