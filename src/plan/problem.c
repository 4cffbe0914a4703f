#include "plan/problem.h"

#include "base/integers.h"
#include "base/reals.h"
#include "formula/operands.h"
#include "formula/parser.h"
#include "formula/syntax.h"
#include "machine/machine.h"
#include "run/workers.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const double default_time_limits[] = {
    [WHORL_ESTIMATE] = 0, [WHORL_MEASURE] = WHORL_MEASURE_SECONDS, [WHORL_PATIENT] = WHORL_PATIENT_SECONDS};

void check_version(Context *context, const char *what, const void *given, size_t bytes, size_t known_bytes) {
    if (!given) context_fail(context, WHORL_INVALID, "%s is NULL", what);
    if (bytes < known_bytes)
        context_fail(context, WHORL_INVALID, "the size of %s is %zu, less than any version's", what, bytes);
    for (size_t i = known_bytes; i < bytes; i++)
        if (((const char *)given)[i])
            context_fail(context, WHORL_INVALID, "%s sets a field that Whorl %s does not have", what, WHORL_VERSION);
}

void check_enumerator(Context *context, const char *name, unsigned value, unsigned last) {
    if (value > last) context_fail(context, WHORL_INVALID, "%s is %d, which is not a whorl_%s", name, (int)value, name);
}

static void check_choices(Context *context, const whorl_problem *given) {
    check_enumerator(context, "kind", given->kind, WHORL_COPY);
    check_enumerator(context, "type", given->type, WHORL_BOTH);
    if (given->type == WHORL_BOTH) context_fail(context, WHORL_INVALID, "a plan's type is WHORL_F64 or WHORL_F32");
    check_enumerator(context, "norm", given->norm, WHORL_ORTHO);
    check_enumerator(context, "input", given->input, WHORL_COMPLEX);
    check_enumerator(context, "effort", given->effort, WHORL_PATIENT);
    check_enumerator(context, "wisdom", given->wisdom, WHORL_ONLY_WISDOM);
    if (!(fabs(given->scale) <= (given->type == WHORL_F32 ? FLT_MAX : DBL_MAX)))
        context_fail(context, WHORL_INVALID, "scale must be finite in the problem's type");
    if (given->threads < 0 || (given->exact_threads && given->threads > MAX_THREADS))
        context_fail(context, WHORL_INVALID, "threads is %d; it must be from 0 to %d", given->threads, MAX_THREADS);
    if (!(given->time_limit >= 0)) context_fail(context, WHORL_INVALID, "time_limit must not be negative");
    if (given->timing_offset < 0 || given->timing_offset >= MAX_VECTOR_BYTES ||
        given->timing_offset % real_bytes_of(given->type))
        context_fail(context, WHORL_INVALID, "timing_offset must be a multiple of the real type's size, from 0 to 63");
    if (given->formula && (given->rank > 1 || given->n[0] || given->kind || given->kinds[0] || given->norm ||
                           given->unordered || given->opposite_sign))
        context_fail(context, WHORL_INVALID,
                     "a formula stands in for kind, n, norm, unordered and opposite_sign, which must then be left out");
}

static int rank_of(Context *context, const char *name, int stated, const int64_t *sizes, int64_t least) {
    if (stated < 0 || stated > WHORL_MAX_RANK)
        context_fail(context, WHORL_INVALID, "the rank of %s is %d; it must be from 0 to %d", name, stated,
                     WHORL_MAX_RANK);
    int rank = stated;
    for (int i = 0; !stated && i < WHORL_MAX_RANK; i++)
        if (sizes[i]) rank = i + 1;
    for (int i = 0; i < rank; i++)
        if (sizes[i] < (stated ? least : 1))
            context_fail(context, WHORL_INVALID, "%s[%d] is %lld; a size must be positive", name, i,
                         (long long)sizes[i]);
    return rank;
}

static whorl_kind kind_of(Context *context, const whorl_problem *given, int axis, int rank) {
    check_enumerator(context, "kind", given->kinds[axis], WHORL_COPY);
    if (!given->kind) return given->kinds[axis];
    if (given->kinds[axis]) context_fail(context, WHORL_INVALID, "set kind or kinds, not both");
    return axis == rank - 1 || given->kind == WHORL_COPY ? given->kind
                                                         : (whorl_kind)kind_of_leading_axes((TermKind)given->kind);
}

static Dimension dimension_of(Context *context, const whorl_problem *given, int i, int rank) {
    Dimension d = {given->n[i],         given->in_n[i],       given->out_n[i],
                   given->in_stride[i], given->out_stride[i], (int32_t)kind_of(context, given, i, rank),
                   given->shift_in[i],  given->shift_out[i]};
    if (given->opposite_sign && is_complex_kind(d.kind)) d.kind = d.kind == WHORL_DFT ? WHORL_IDFT : WHORL_DFT;
    d.has_conjugate_spectrum = given->opposite_sign && is_halving_kind(d.kind);
    if (d.in_n < 0 || d.out_n < 0)
        context_fail(context, WHORL_INVALID, "%s[%d] is negative", d.in_n < 0 ? "in_n" : "out_n", i);
    bool alters_spectrum = d.kind == WHORL_DFT ? d.shift_out || (d.out_n && d.out_n != d.n)
                                               : d.kind == WHORL_IDFT && (d.shift_in || (d.in_n && d.in_n != d.n));
    if (given->unordered && alters_spectrum)
        context_fail(context, WHORL_INVALID, "an unordered spectrum cannot be shifted, cut or padded, as on axis %d",
                     i);
    return d;
}

/* Such an entry is a slip, and ignoring it would give another transform than was meant. */
static void check_nothing_past(Context *context, const whorl_problem *p, int rank, int batch_rank) {
    for (int i = rank; i < WHORL_MAX_RANK; i++)
        if (p->n[i] || p->kinds[i] || p->in_stride[i] || p->out_stride[i] || p->in_n[i] || p->out_n[i] ||
            p->shift_in[i] || p->shift_out[i])
            context_fail(context, WHORL_INVALID, "an entry is set for axis %d, but the rank is %d", i, rank);
    for (int i = batch_rank; i < WHORL_MAX_RANK; i++)
        if (p->batch[i] || p->in_distance[i] || p->out_distance[i])
            context_fail(context, WHORL_INVALID, "an entry is set for batch axis %d, but there are %d", i, batch_rank);
}

/* In the key, so that a plan made on a pinned thread is not handed to one that may use more processors. */
static int threads_of(const whorl_problem *given) {
    if (given->threads < 2) return 1;
    return given->exact_threads ? given->threads
                                : (int)min64(min64(given->threads, MAX_THREADS), processors_for_tasks());
}

static int64_t bytes_of_values(const whorl_problem *given, const whorl_data *d) {
    return min64(d->count, MAX_SIZE) * real_bytes_of(given->type) * (d->is_complex ? 2 : 1);
}

bool is_cacheable(const whorl_problem *given) {
    enum { MOST_BYTES = 1 << 20 };
    int64_t bytes = 0;
    for (const whorl_data *d = given->data; d && d->name; d++)
        if (d->count < 1 || !d->values || (bytes += bytes_of_values(given, d)) > MOST_BYTES) return false;
    return true;
}

static Text data_for_key(Context *context, const whorl_problem *given) {
    if (!given->data || !is_cacheable(given)) return (Text){.bytes = ""};
    Text key = text_create(context);
    for (const whorl_data *d = given->data; d->name; d++) {
        text_append(&key, d->name, strlen(d->name) + 1);
        text_append(&key, (int64_t[]){d->count, d->is_complex}, 2 * sizeof(int64_t));
        text_append(&key, d->values, (size_t)bytes_of_values(given, d));
    }
    return key;
}

const Problem *problem_read(Context *context, const whorl_problem *given, size_t given_bytes, size_t *bytes) {
    check_version(context, "the problem", given, given_bytes, sizeof *given);
    check_choices(context, given);
    int rank = given->formula ? 1 : rank_of(context, "n", given->rank, given->n, 1);
    int batch_rank = rank_of(context, "batch", given->batch_rank, given->batch, 0);
    if (rank == 0) context_fail(context, WHORL_INVALID, "n[0] is 0; a size must be positive");
    check_nothing_past(context, given, rank, batch_rank);
    size_t text_bytes = given->formula ? strnlen(given->formula, MAX_FORMULA_BYTES + 1) : 0;
    Text data = data_for_key(context, given);
    *bytes = sizeof(Problem) + (size_t)(rank + batch_rank) * sizeof(Dimension) + text_bytes + 1 + data.length;

    Problem *problem = arena_allocate(context, 1, *bytes);
    bool is_timed = given->effort != WHORL_ESTIMATE;
    *problem = (Problem){.type = (int32_t)given->type,
                         .norm = (int32_t)given->norm,
                         .input = (int32_t)given->input,
                         .effort = (int32_t)given->effort,
                         .isa = (int32_t)machine_current(context).isa,
                         .wisdom = (int32_t)given->wisdom,
                         .rank = (int16_t)rank,
                         .batch_rank = (int16_t)batch_rank,
                         .threads = (int16_t)threads_of(given),
                         .exact_threads = given->exact_threads,
                         .has_formula = given->formula != NULL,
                         .in_place = given->in_place,
                         .destroy_input = given->destroy_input,
                         .unordered = given->unordered,
                         .exact_strides = given->exact_strides,
                         .in_split = given->in_split,
                         .out_split = given->out_split,
                         .memory_limit = given->memory_limit > (size_t)MAX_SIZE ? 0 : (int64_t)given->memory_limit,
                         .scale = given->scale != 0 ? given->scale : 1,
                         .time_limit = is_timed && given->time_limit > 0 ? given->time_limit
                                                                         : default_time_limits[given->effort]};
    Dimension *next = problem->dimensions;
    for (int i = 0; i < batch_rank; i++)
        *next++ = (Dimension){given->batch[i], 0, 0, given->in_distance[i], given->out_distance[i], WHORL_COPY, 0, 0};
    for (int i = 0; i < rank; i++) *next++ = dimension_of(context, given, i, rank);
    if (given->formula) memcpy(next, given->formula, text_bytes);
    memcpy((char *)next + text_bytes + 1, data.bytes, data.length);
    return problem;
}

DataList problem_data(Context *context, const whorl_problem *given) {
    Terms known = {context};
    if (given->data && !given->formula) context_fail(context, WHORL_INVALID, "data is for a formula");
    for (const whorl_data *d = given->data; d && d->name; d++) {
        if (d->count < 1 || !d->values) context_fail(context, WHORL_INVALID, "the data '%.40s' is empty", d->name);
        if (is_reserved((Word){d->name, strlen(d->name)}))
            context_fail(context, WHORL_INVALID, "data cannot be named '%.40s', which is a word of the language",
                         d->name);
        if (data_named(&known, d->name, strlen(d->name)))
            context_fail(context, WHORL_INVALID, "two data are named '%.40s'", d->name);
        int64_t reals = checked_product(context, d->count, d->is_complex ? 2 : 1);
        double *widened = given->type == WHORL_F32 ? NEW(context, double, reals) : NULL;
        for (int64_t i = 0; widened && i < reals; i++) widened[i] = ((const float *)d->values)[i];
        PUSH(context, known.data, (Data){d->name, widened ? widened : d->values, d->count, d->is_complex});
    }
    return known.data;
}
