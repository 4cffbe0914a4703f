#include "emit/arm64/select.h"

#include <string.h>

/* An operation's result: a whole vector, one lane of a vector repeated, or until it is needed both of these NONE. */
typedef struct {
    int whole;
    int holder, lane;
} Selected;

/* Broadcasts of neighbouring reals share one load. */
typedef struct {
    Access access;
    int loaded;
} SharedLoad;

typedef struct {
    int instruction;
    Words words;
} Constant;

typedef struct {
    Context *context;
    const Block *block;
    NeonInstructions instructions;
    Selected *selected;
    SharedLoad **shared_loads; /* for each broadcast */
    unsigned *flips;           /* for each operation: the lanes whose signs it changes for its one user */
    LIST(Constant) constants;
    Map vectors, reals; /* which constants hold these */
    Map tested_masks;
    int packed, packed_lanes; /* the constant that is being filled with factors */
} Selector;

static const Op *op_at(const Selector *s, int index) { return &s->block->ops.items[index]; }

static int append(Selector *s, Role role, A64 form, int first, int second, int third) {
    PUSH(s->context, s->instructions, (NeonInstruction){role, {first, second, third}, form, .neighbour = {NONE, NONE}});
    return s->instructions.count - 1;
}

static int arithmetic(Selector *s, A64Mnemonic mnemonic, int n, int m) {
    return append(s, ROLE_PLAIN, (A64){mnemonic, .bytes = s->block->real_bytes}, n, m, NONE);
}

static int new_constant(Selector *s, Words words) {
    PUSH(s->context, s->constants,
         (Constant){append(s, ROLE_CONSTANT, (A64){.bytes = NEON_BYTES}, NONE, NONE, NONE), words});
    return s->constants.count - 1;
}

static int select_words(Selector *s, Words words) {
    void **place = map_place(s->context, &s->vectors, hash_bytes(0, &words, NEON_BYTES));
    const int *known = *place;
    if (!known || memcmp(&s->constants.items[*known].words, &words, NEON_BYTES) != 0)
        known = *place = COPY(s->context, int, &(int){new_constant(s, words)}, 1);
    return s->constants.items[*known].instruction;
}

static uint64_t bits_of(double x) {
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static bool is_uniform(const Selector *s, const double *lanes) {
    for (int i = 1; i < s->block->lanes; i++)
        if (bits_of(lanes[i]) != bits_of(lanes[0])) return false;
    return true;
}

static void remember_real(Selector *s, double x, int holder, int lane) {
    void **place = map_place(s->context, &s->reals, bits_of(x));
    if (!*place) *place = COPY(s->context, Selected, (&(Selected){NONE, holder, lane}), 1);
}

static int select_vector(Selector *s, const double *lanes) {
    int vector = select_words(s, constant_words(s->block, lanes));
    for (int i = 0; i < s->block->lanes; i++) remember_real(s, lanes[i], vector, i);
    return vector;
}

/* A multiplication can take any lane for its factor, so one register holds several. */
static Selected select_factor(Selector *s, const double *lanes) {
    if (!is_uniform(s, lanes)) return (Selected){select_vector(s, lanes), NONE};
    if (!map_find(&s->reals, bits_of(lanes[0]))) {
        int lane = s->packed_lanes++ % s->block->lanes, bytes = s->block->real_bytes;
        if (lane == 0) s->packed = new_constant(s, (Words){0});
        Constant *packed = &s->constants.items[s->packed];
        Words words = constant_words(s->block, lanes);
        memcpy(&packed->words.word[lane * bytes / 4], &words, (size_t)bytes);
        remember_real(s, lanes[0], packed->instruction, lane);
    }
    return *(const Selected *)map_find(&s->reals, bits_of(lanes[0]));
}

/* NONE for NONE. */
static int whole(Selector *s, int index) {
    if (index == NONE) return NONE;
    Selected *x = &s->selected[index];
    if (x->whole == NONE && op_at(s, index)->opcode == OP_CONSTANT)
        x->whole = select_vector(s, op_at(s, index)->constant);
    if (x->whole == NONE)
        x->whole = append(s, ROLE_PLAIN, (A64){A64_DUP, .bytes = s->block->real_bytes, .lane = x->lane}, x->holder,
                          NONE, NONE);
    return x->whole;
}

/* x times the factor, which is added to or taken from the addend if there is one. */
static int multiply(Selector *s, A64Mnemonic mnemonic, int x, Selected factor, int addend) {
    bool by_lane = factor.holder != NONE;
    A64 form = {by_lane ? mnemonic + A64_FMUL_LANE - A64_FMUL : mnemonic, .bytes = s->block->real_bytes,
                .lane = factor.lane};
    return append(s, addend == NONE ? ROLE_PLAIN : ROLE_TIED, form, x, by_lane ? factor.holder : factor.whole, addend);
}

static bool is_constant(const Selector *s, int index) { return op_at(s, index)->opcode == OP_CONSTANT; }

/* Which of a product's two operands is best had as one lane. */
static int factor_side(const Selector *s, const Op *op) {
    if (is_constant(s, op->operand[0]) != is_constant(s, op->operand[1])) return is_constant(s, op->operand[1]);
    return s->selected[op->operand[1]].holder != NONE || s->selected[op->operand[0]].holder == NONE;
}

static Selected flipped_factor(Selector *s, const double *lanes, unsigned flips) {
    double flipped[MAX_LANES] = {0};
    for (int i = 0; i < s->block->lanes; i++) flipped[i] = flips >> i & 1 ? -lanes[i] : lanes[i];
    return select_factor(s, flipped);
}

static int select_product(Selector *s, int index, A64Mnemonic mnemonic, int addend) {
    const Op *op = op_at(s, index);
    int side = factor_side(s, op), factor = op->operand[side], x = whole(s, op->operand[!side]);
    Selected chosen =
        is_constant(s, factor) ? flipped_factor(s, op_at(s, factor)->constant, s->flips[index]) : s->selected[factor];
    return multiply(s, mnemonic, x, chosen, addend);
}

static unsigned subtracted_lanes(const Selector *s, const Op *op) {
    unsigned lanes = 0;
    for (int i = 0; i < s->block->lanes; i++) lanes |= (unsigned)subtracts_addend(op->opcode, i) << i;
    return lanes;
}

static bool is_one(const Selector *s, int index) {
    return is_constant(s, index) && is_uniform(s, op_at(s, index)->constant) && op_at(s, index)->constant[0] == 1;
}

/* NEON only adds to an addend, so its signs change first. Each way here gives the same bits. */
static int select_subtracting(Selector *s, int index) {
    static const double ones[NEON_WORDS] = {1, 1, 1, 1};
    const Op *op = op_at(s, index);
    unsigned lanes = subtracted_lanes(s, op);
    int addend = whole(s, op->operand[2]);
    if (s->flips[op->operand[2]]) return select_product(s, index, A64_FMLA, addend);
    if (op->opcode == OP_FMS) return select_product(s, index, A64_FMLA, arithmetic(s, A64_FNEG, addend, NONE));
    if (is_one(s, op->operand[1])) {
        bool subtracts_even = op->opcode == OP_FMADDSUB;
        int x = whole(s, op->operand[0]);
        return multiply(s, subtracts_even ? A64_FMLA : A64_FMLS, addend,
                        flipped_factor(s, ones, subtracts_even ? lanes : ~lanes), x);
    }
    double signs[MAX_LANES] = {0};
    for (int i = 0; i < s->block->lanes; i++) signs[i] = lanes >> i & 1 ? -0. : 0.;
    int mask = select_words(s, constant_words(s->block, signs));
    return select_product(s, index, A64_FMLA, arithmetic(s, A64_EOR, addend, mask));
}

/* A product with a constant that is only subtracted from takes those signs into the constant. */
static void find_flips(Selector *s) {
    int count = s->block->ops.count, *uses = NEW(s->context, int, count);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < MAX_OPERANDS; k++)
            if (op_at(s, i)->operand[k] != NONE) uses[op_at(s, i)->operand[k]]++;
    for (int i = 0; i < count; i++) {
        int addend = op_at(s, i)->operand[2];
        if (addend == NONE || uses[addend] > 1 || op_at(s, addend)->opcode != OP_MUL) continue;
        const int *factors = op_at(s, addend)->operand;
        if (is_constant(s, factors[0]) || is_constant(s, factors[1]))
            s->flips[addend] = subtracted_lanes(s, op_at(s, i));
    }
}

static void find_shared_loads(Selector *s) {
    LIST(Extent) reals = {0};
    for (int i = 0; i < s->block->ops.count; i++) {
        const Op *op = op_at(s, i);
        if (op->opcode == OP_LOAD && op->access.broadcast)
            PUSH(s->context, reals, (Extent){op->access.stream, s->block->real_bytes, op->access.offset, i});
    }
    sort_extents(reals.items, reals.count);
    for (int first = 0, count; first < reals.count; first += count) {
        const Extent *run = reals.items + first;
        for (count = 1; count < s->block->lanes && first + count < reals.count; count++)
            if (!is_just_before(&run[count - 1], &run[count])) break;
        if (count == 3) count = 2;
        SharedLoad *shared = NEW(s->context, SharedLoad, 1);
        *shared = (SharedLoad){{run->stream, (1U << count) - 1, .index_stream = NONE, .offset = run->offset}, NONE};
        for (int i = 0; i < count; i++) s->shared_loads[run[i].index] = shared;
    }
}

/* A mask is clear on few trips, so one test for all its lanes pays. NONE if no plain transfer has several of them. */
static int select_all_set(Selector *s, int mask, unsigned lanes) {
    if (mask == NONE || lanes == 1 || !is_plain_width(lanes)) return NONE;
    bool is_whole = lanes == all_lanes(s->block);
    void **place = map_place(s->context, &s->tested_masks, 2 * (uint64_t)mask + is_whole);
    if (!*place)
        *place = COPY(s->context, int,
                      &(int){arithmetic(s, is_whole ? A64_UMINV : A64_UMINP, mask, is_whole ? NONE : mask)}, 1);
    return *(const int *)*place;
}

static int select_access(Selector *s, const Access *access, int mask, int stored) {
    int bytes =
        mask == NONE && is_plain_width(access->lanes) ? __builtin_popcount(access->lanes) * s->block->real_bytes : 0;
    bool is_resident = bytes && access->index_stream == NONE && can_be_read_again(s->block, access);
    Role role = stored != NONE ? ROLE_STORE : is_resident ? ROLE_RESIDENT : ROLE_LOAD;
    int index = append(s, role, (A64){.bytes = bytes}, mask, stored, select_all_set(s, mask, access->lanes));
    s->instructions.items[index].access = *access;
    return index;
}

static Selected select_broadcast(Selector *s, int index) {
    SharedLoad *shared = s->shared_loads[index];
    if (shared->loaded == NONE) shared->loaded = select_access(s, &shared->access, NONE, NONE);
    return (Selected){NONE, shared->loaded,
                      (int)(op_at(s, index)->access.offset - shared->access.offset) / s->block->real_bytes};
}

/* The one lane that the shuffle takes, or NONE. */
static int repeated_lane(const Selector *s, const Op *op) {
    int lane = NONE;
    for (int i = 0; i < s->block->lanes; i++) {
        if (op->pattern[i] == NONE) continue;
        if (lane != NONE && lane != op->pattern[i]) return NONE;
        lane = op->pattern[i];
    }
    return lane;
}

static Selected select_shuffle(Selector *s, const Op *op) {
    int values[] = {whole(s, op->operand[0]), whole(s, op->operand[1]), NONE, NONE}, lane = repeated_lane(s, op);
    if (lane != NONE) return (Selected){NONE, values[lane >= s->block->lanes], lane % s->block->lanes};
    Words pattern = pattern_words(s->block, op->pattern);
    ShuffleStep steps[2];
    int count = neon_plan_shuffle(&pattern, steps);
    for (const ShuffleStep *step = steps; step < steps + count; step++) {
        if (step->operand[1] == SHUFFLE_INDICES) values[SHUFFLE_INDICES] = select_words(s, step->indices);
        int from[MAX_OPERANDS];
        for (int k = 0; k < MAX_OPERANDS; k++) from[k] = step->operand[k] == NONE ? NONE : values[step->operand[k]];
        values[SHUFFLE_SO_FAR] =
            append(s, from[2] == NONE ? ROLE_PLAIN : ROLE_TIED, step->form, from[0], from[1], from[2]);
    }
    return (Selected){values[SHUFFLE_SO_FAR], NONE};
}

static Selected select_op(Selector *s, int index) {
    const Op *op = op_at(s, index);
    int result = NONE;
    switch (op->opcode) {
    case OP_SHUFFLE: return select_shuffle(s, op);
    case OP_LOAD:
    case OP_STORE:
    case OP_ADD:
    case OP_SUB: {
        if (s->shared_loads[index]) return select_broadcast(s, index);
        int first = whole(s, op->operand[0]), second = whole(s, op->operand[1]);
        result = is_access(op) ? select_access(s, &op->access, first, second)
                               : arithmetic(s, op->opcode == OP_ADD ? A64_FADD : A64_FSUB, first, second);
        break;
    }
    case OP_MUL: result = select_product(s, index, A64_FMUL, NONE); break;
    case OP_FMA: result = select_product(s, index, A64_FMLA, whole(s, op->operand[2])); break;
    case OP_FNMA: result = select_product(s, index, A64_FMLS, whole(s, op->operand[2])); break;
    case OP_FMS:
    case OP_FMADDSUB:
    case OP_FMSUBADD: result = select_subtracting(s, index); break;
    case OP_CONSTANT:
    case OP_COUNT: break;
    }
    return (Selected){result, NONE};
}

NeonInstructions neon_select(Context *context, Pool *pool, const Block *block) {
    int count = block->ops.count;
    Selector s = {context, block, .selected = NEW(context, Selected, count),
                  .shared_loads = NEW(context, SharedLoad *, count), .flips = NEW(context, unsigned, count)};
    find_flips(&s);
    find_shared_loads(&s);
    for (int i = 0; i < count; i++) s.selected[i] = select_op(&s, i);
    for (int c = 0; c < s.constants.count; c++) {
        int64_t entry = pool_index(context, pool, &s.constants.items[c].words);
        s.instructions.items[s.constants.items[c].instruction].access =
            (Access){STREAM_POOL, .index_stream = NONE, .offset = entry * NEON_BYTES};
    }
    neon_find_pairs(context, s.instructions);
    return s.instructions;
}
