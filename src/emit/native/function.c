#include "emit/native/function.h"

#include "base/integers.h"

#include <string.h>

#define ASSIGNED(field) ((int)offsetof(Assignment, field))

static int counter_of(int depth) { return -(depth + 1) * (int)sizeof(int64_t); }

static int assigned_first(const Function *f) { return ASSIGNED(trips[0].first) + f->trips.count * (int)sizeof(Trips); }
static int assigned_count(const Function *f) { return ASSIGNED(trips[0].count) + f->trips.count * (int)sizeof(Trips); }

static int64_t counter_bytes(const Function *f) {
    return round_up(f->trips.count * (int64_t)sizeof(int64_t), MAX_VECTOR_BYTES);
}

int64_t emitter_need_slots(Emitter *emitter, int count, int slot_bytes) {
    int64_t below = emitter->reserved_frame_bytes + (int64_t)count * slot_bytes;
    emitter->frame_bytes = max64(emitter->frame_bytes, round_up(below, MAX_VECTOR_BYTES));
    return below;
}

static void add(Function *f, int reg, int64_t value) {
    if (value != 0) f->processor->add(&f->emitter.code, reg, value);
}

static void advance(Function *f, int reg, int64_t step, int trips) {
    if (step != 0) f->processor->add_product(&f->emitter.code, reg, step, trips);
}

static void aim(Function *f, const Stream *stream, int reg) {
    const Processor *p = f->processor;
    Text *code = &f->emitter.code;
    if (stream->memory == MEMORY_NONE)
        p->set(code, reg, stream->offset);
    else if (stream->memory == MEMORY_SECOND)
        p->load(code, reg, ASSIGNED(second));
    else
        p->point(code, reg, p->bases[stream->memory], stream->offset);
    if (stream->memory == MEMORY_SECOND) add(f, reg, stream->offset);
    for (int d = 0; d < f->trips.count; d++) {
        Motion motion = stream->motion[d];
        advance(f, reg, motion.step, counter_of(d));
        if (motion.back == 0) continue;
        p->compare_counter(code, counter_of(d), f->trips.items[d] - 1);
        size_t not_last = p->jump_ahead(code, WHEN_UNEQUAL);
        add(f, reg, -motion.back);
        p->land(code, not_last);
    }
}

static void close_own_loop(Function *f, const Kernel *kernel, const Pointer *pointers, size_t top) {
    const Processor *p = f->processor;
    Text *code = &f->emitter.code;
    int depth = f->trips.count;
    bool overlaps = false;
    for (int s = 0; s < kernel->stream_count; s++) {
        add(f, pointers[s].reg, kernel->streams[s].motion[depth].step);
        overlaps |= kernel->streams[s].motion[depth].back != 0;
    }
    p->count_down(code, p->trip_counter);
    if (overlaps) p->compare(code, p->trip_counter, 1);
    p->jump_back(code, WHEN_GREATER, top);
    if (!overlaps) return;
    size_t done = p->jump_ahead(code, WHEN_LESS);
    for (int s = 0; s < kernel->stream_count; s++) add(f, pointers[s].reg, -kernel->streams[s].motion[depth].back);
    p->jump_back(code, WHEN_ALWAYS, top);
    p->land(code, done);
}

/* loop is the kernel's own, or NULL. */
static void emit_own_loop(Function *f, const Kernel *kernel, const Pointer *pointers, const Node *loop) {
    const Processor *p = f->processor;
    if (loop && loop->loop.sharing == LOOP_DEALT)
        p->load(&f->emitter.code, p->trip_counter, assigned_count(f));
    else if (loop)
        p->set(&f->emitter.code, p->trip_counter, loop->loop.trips);
    size_t top = p->block(&f->emitter, kernel, pointers, loop != NULL);
    if (loop) close_own_loop(f, kernel, pointers, top);
}

/* Only execution knows whether the caller's array is aligned, so where that matters the kernel is written both ways. */
static void emit_bypassing(Function *f, const Kernel *kernel, const Pointer *pointers, const Node *loop) {
    const Processor *p = f->processor;
    Text *code = &f->emitter.code;
    Pointer bypassing[MAX_STREAMS];
    for (int s = 0; s < MAX_STREAMS; s++) {
        bypassing[s] = pointers[s];
        bypassing[s].bypasses = kernel->streams[s].bypasses;
        if (bypassing[s].bypasses) bypassing[s].prefetches = (Lines){0};
    }
    bool may_be_unaligned = p->test_alignment && kernel->streams[STREAM_OUT].memory <= MEMORY_OUTPUT;
    size_t unaligned = 0;
    if (may_be_unaligned) {
        p->test_alignment(code, pointers[STREAM_OUT].reg, block_vector_bytes(&kernel->block));
        unaligned = p->jump_ahead(code, WHEN_UNEQUAL);
    }
    emit_own_loop(f, kernel, bypassing, loop);
    f->bypasses_caches = true;
    if (!may_be_unaligned) return;
    size_t done = p->jump_ahead(code, WHEN_ALWAYS);
    p->land(code, unaligned);
    emit_own_loop(f, kernel, pointers, loop);
    p->land(code, done);
}

static void emit_kernel(Function *f, const Kernel *kernel, const Node *loop) {
    Pointer pointers[MAX_STREAMS] = {{0}};
    for (int s = 0; s < kernel->stream_count; s++) {
        const Stream *stream = &kernel->streams[s];
        pointers[s] = (Pointer){.reg = f->processor->bases[stream->memory], .offset = stream->offset};
        if (f->trips.count == 0 && !loop && stream->memory != MEMORY_SECOND) continue;
        pointers[s] = (Pointer){.reg = f->processor->streams[s], .prefetches = stream->prefetches};
        f->stream_registers_used = (int)max64(f->stream_registers_used, s + 1);
        aim(f, stream, pointers[s].reg);
        if (loop && loop->loop.sharing == LOOP_DEALT)
            advance(f, pointers[s].reg, stream->motion[f->trips.count].step, assigned_first(f));
    }
    f->emitter.reserved_frame_bytes = counter_bytes(f);
    if (kernel->streams[STREAM_OUT].bypasses)
        emit_bypassing(f, kernel, pointers, loop);
    else
        emit_own_loop(f, kernel, pointers, loop);
}

void function_load_argument(Function *f, const Kernel *kernel, int word, int reg) {
    MatrixCall call = {.shape = *kernel->matrices, .real_bytes = kernel->block.real_bytes};
    int64_t words[MATRIX_CALL_WORDS];
    memcpy(words, &call, sizeof call);
    if (word < kernel->stream_count)
        aim(f, &kernel->streams[word], reg);
    else
        f->processor->set(&f->emitter.code, reg, words[word]);
}

static void emit_nodes(Function *f, const Node *node);

static void emit_loop(Function *f, const Node *loop) {
    const Node *body = loop->loop.body;
    Sharing sharing = loop->loop.sharing;
    bool ends_plainly = sharing == LOOP_PRIVATE || (sharing == LOOP_DEALT && !loop->loop.overlaps);
    if (body && body->kind == NODE_KERNEL && !body->next && !body->kernel->matrices && ends_plainly) {
        emit_kernel(f, body->kernel, loop);
        return;
    }
    const Processor *p = f->processor;
    Text *code = &f->emitter.code;
    int counter = counter_of(f->trips.count);
    if (sharing == LOOP_PRIVATE)
        p->set(code, p->trip_counter, 0);
    else
        p->load(code, p->trip_counter, assigned_first(f));
    size_t top = code->length;
    p->store(code, p->trip_counter, counter);
    PUSH(code->context, f->trips, loop->loop.trips);
    f->emitter.frame_bytes = max64(f->emitter.frame_bytes, counter_bytes(f));
    emit_nodes(f, body);
    f->trips.count--;
    if (sharing == LOOP_IN_TURN) return; /* a call does one trip */
    p->load(code, p->trip_counter, counter);
    add(f, p->trip_counter, 1);
    if (sharing == LOOP_DEALT)
        p->compare_with_sum(code, p->trip_counter, assigned_first(f), assigned_count(f));
    else
        p->compare(code, p->trip_counter, loop->loop.trips);
    p->jump_back(code, WHEN_LESS, top);
}

static void emit_nodes(Function *f, const Node *node) {
    const Processor *p = f->processor;
    Text *code = &f->emitter.code;
    for (; node; node = node->next) {
        size_t other_phase = 0;
        if (node->phase) {
            p->compare_phase(code, ASSIGNED(phase), node->phase);
            other_phase = p->jump_ahead(code, WHEN_UNEQUAL);
        }
        switch (node->kind) {
        case NODE_KERNEL:
            if (node->kernel->matrices)
                p->call_blas(f, node->kernel);
            else
                emit_kernel(f, node->kernel, NULL);
            break;
        case NODE_LOOP: emit_loop(f, node); break;
        }
        if (node->phase) p->land(code, other_phase);
    }
}

void function_write_body(Function *f, const Program *program) {
    if (program->threads) f->processor->load(&f->emitter.code, f->processor->bases[MEMORY_SHARED], ASSIGNED(shared));
    emit_nodes(f, program->first);
}

Prefetches prefetches_of(Context *context, const Pointer *streams) {
    Prefetches prefetches = {0};
    for (int s = 0; s < MAX_STREAMS; s++) {
        Lines lines = streams[s].prefetches;
        for (int64_t i = 0; i < lines.rows * lines.per_row; i++)
            PUSH(context, prefetches.lines,
                 (Access){.stream = s,
                          .index_stream = NONE,
                          .offset = i / lines.per_row * lines.spacing + i % lines.per_row * lines.line_bytes});
    }
    return prefetches;
}

const Access *prefetch_due(Prefetches *prefetches, int instruction, int instruction_count) {
    int count = prefetches->lines.count;
    bool is_due =
        prefetches->done < count && (int64_t)prefetches->done * instruction_count <= (int64_t)instruction * count;
    return is_due ? &prefetches->lines.items[prefetches->done++] : NULL;
}
