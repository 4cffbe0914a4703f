#include "cli/out_of_core/itinerary.h"

#include "base/drafts.h"
#include "base/integers.h"
#include "cli/array_problem.h"
#include "plan/axis.h"
#include "rules/stream/trips.h"

#include <math.h>

enum {
    LEAST_MEMORY_BYTES = 256 << 10,
    GOOD_PACKET_BYTES = 16 << 10, /* where the system call is a small part of a packet's cost */
    /* Packets may be this many times smaller than that before it pays to make one more trip, or several more. */
    SHORTFALL_WORTH_A_TRIP = 4,
    SHORTFALL_WORTH_EMBEDDING = 128,
};

typedef struct {
    Invocation *call;
    const Job *job;
    const Problem *problem;
    int64_t good_packet_bytes, longest_digit;
    Itinerary trips;
    long double scale; /* what is left for the last trip to apply */
    Trip copy;         /* takes the array, as the trips so far leave it, to the order of the output's axes */
} Planner;

static _Noreturn void refuse(const Planner *p, const char *cause, int64_t needed_bytes) {
    context_fail(p->call->context, WHORL_TOO_LARGE, "%s; that needs --memory %lldM", cause,
                 (long long)ceiling_division(min64(needed_bytes, p->job->bytes_in_memory), 1 << 20));
}

static const char NO_ROOM[] = "the least panel and its plan do not fit";

static void add_trip(Planner *p, Trip *trip, const char *cause_of_refusal) {
    int64_t limit = p->call->options.memory_bytes, bytes = trip_tile(p->call->context, trip, limit);
    if (bytes > limit) refuse(p, cause_of_refusal, bytes);
    PUSH(p->call->context, p->trips, *trip);
    p->copy.is_real[IN] = p->copy.is_real[OUT] = trip->is_real[OUT];
    for (int i = 0; i < p->copy.rank; i++) p->copy.axes[i].place[IN] = p->copy.axes[i].place[OUT];
}

static void resize(TripAxis *axis, int64_t size) { axis->size[IN] = axis->size[OUT] = size; }

/* The lengths that an axis's transform takes and gives, and the one that the output has. */
typedef struct {
    int64_t columns, rows, kept;
} Lengths;

static Lengths lengths_of(const Planner *p, int axis) {
    const Dimension *d = &p->problem->dimensions[axis];
    const Term *term = ATOM(&p->call->terms, d->kind == WHORL_COPY ? TERM_IDENTITY : (TermKind)d->kind, d->n);
    return (Lengths){term->columns, term->rows, d->out_n ? d->out_n : term->rows};
}

/* Axes that a panel holds whole. */

static void take_whole(const Planner *p, Trip *trip, int axis) {
    const Dimension *d = &p->problem->dimensions[axis];
    Lengths lengths = lengths_of(p, axis);
    TripAxis *a = &trip->axes[axis];
    a->size[OUT] = lengths.kept;
    a->whole[IN] = min64(a->size[IN], lengths.columns);
    a->whole[OUT] = min64(a->size[OUT], lengths.rows);
    a->kind = (whorl_kind)d->kind;
    a->n = d->n;
    a->shift[IN] = d->shift_in;
    a->shift[OUT] = d->shift_out;
    if (d->kind <= WHORL_IRDFT) trip->is_real[OUT] = d->kind == WHORL_IRDFT;
    trip->common.norm = (whorl_norm)p->problem->norm;
    trip->common.unordered = p->problem->unordered;
}

static bool runs_well(const Planner *p, Trip *trip, int64_t shortfall) {
    int64_t limit = p->call->options.memory_bytes;
    return trip_tile(p->call->context, trip, limit) <= limit &&
           trip_packet_bytes(trip) >= p->good_packet_bytes / shortfall;
}

static void add_whole_axes(Planner *p, Trip *trip, const char *cause_of_refusal) {
    add_trip(p, trip, cause_of_refusal);
    for (int i = 0; i < trip->rank; i++) resize(&p->copy.axes[i], trip->axes[i].size[OUT]);
}

/* Axes that are too long for that. */

/* Where the axis comes from or goes to, as in Window. */
typedef struct {
    int64_t period, rotation, stored;
} End;

/* A trip that sees the axis with the given length. */
static Trip trip_between(const Planner *p, int axis, int64_t length, End in, End out) {
    Trip trip = p->copy;
    resize(&trip.axes[axis], length);
    trip.axis = axis;
    for (int side = IN; side <= OUT; side++) {
        End end = side == IN ? in : out;
        int64_t strides[MAX_TRIP_AXES];
        trip_file_strides(&trip, side, strides);
        if (end.rotation || end.period != length || end.stored != length)
            trip.window[side] = (Window){length, end.period, end.rotation, end.stored, strides[axis]};
    }
    return trip;
}

static End plain(int64_t length) { return (End){length, 0, length}; }

/* The digits, outermost first, take the axis's place. */
static void split_axis(Trip *trip, int axis, const int64_t *digits, int count, bool reverses) {
    for (int i = trip->rank - 1; i >= axis; i--) trip->axes[i + count - 1] = trip->axes[i];
    trip->rank += count - 1;
    for (int i = 0; i < count; i++) {
        TripAxis *digit = &trip->axes[axis + i];
        *digit = trip->axes[axis + count - 1];
        resize(digit, digits[i]);
        digit->place[IN] += i;
        digit->place[OUT] += reverses ? count - 1 - i : i;
    }
}

static void add_dft(Planner *p, int axis, const Embedding *e, End in, End out, bool gives_real) {
    int64_t digits[MOST_TRIPS];
    int count = trip_lengths(e->length, p->longest_digit, digits);
    for (int64_t i = 0, done = 1; i < count; done *= digits[i++]) {
        Trip trip = trip_between(p, axis, e->length, i ? plain(e->length) : in, i + 1 < count ? plain(e->length) : out);
        if (i == 0) {
            split_axis(&trip, axis, digits, count, true);
        } else {
            split_axis(&trip, axis, (int64_t[]){e->length / digits[i] / done, digits[i], done}, 3, false);
            trip.work = WORK_DIGIT;
            trip.axis++;
        }
        TripAxis *digit = &trip.axes[trip.axis];
        digit->kind = (whorl_kind)e->kind;
        digit->n = digit->whole[IN] = digit->whole[OUT] = digits[i];
        trip.is_real[OUT] = gives_real && i + 1 == count;
        Text cause = text_create(p->call->context);
        text_print(&cause, "a DFT of length %lld has the %sfactor %lld, which a panel must hold whole",
                   (long long)e->length, is_prime(digits[i]) ? "prime " : "", (long long)digits[i]);
        add_trip(p, &trip, cause.bytes);
    }
}

static void add_weights(Planner *p, int axis, const Weights *weights, End in, End out, bool gives_real) {
    Trip trip = trip_between(p, axis, in.period, in, out);
    trip.work = WORK_WEIGHTS;
    trip.weights = *weights;
    trip.is_real[IN] = false;
    trip.is_real[OUT] = gives_real;
    add_trip(p, &trip, NO_ROOM);
}

static void add_long_axis(Planner *p, int axis) {
    const Dimension *d = &p->problem->dimensions[axis];
    if (d->kind == WHORL_WHT || d->kind == WHORL_SWHT)
        context_fail(p->call->context, WHORL_NO_MEMORY, "a Walsh-Hadamard transform's axis must fit in --memory");
    Lengths lengths = lengths_of(p, axis);
    End in = {lengths.columns, d->shift_in ? lengths.columns / 2 : 0, p->copy.axes[axis].size[IN]};
    End out = {lengths.rows, d->shift_out ? lengths.rows / 2 : 0, lengths.kept};
    if (d->kind == WHORL_COPY) {
        Trip trip = trip_between(p, axis, d->n, in, out);
        add_trip(p, &trip, NO_ROOM);
    } else {
        Embedding e = embedding_of(ATOM(&p->call->terms, (TermKind)d->kind, d->n), p->problem->norm == WHORL_ORTHO);
        /* By kinds, so with no real parts. */
        bool is_one_trip = trip_lengths(e.length, p->longest_digit, (int64_t[MOST_TRIPS]){0}) == 1;
        bool weighs_before = !weights_are_ones(&e.before, in.period);
        bool weighs_after = !weights_are_ones(&e.after, out.period) || (e.gives_real && is_one_trip);
        if (weighs_before) add_weights(p, axis, &e.before, in, plain(in.period), false);
        add_dft(p, axis, &e, weighs_before ? plain(in.period) : in, weighs_after ? plain(out.period) : out,
                e.gives_real && !weighs_after);
        if (weighs_after) add_weights(p, axis, &e.after, plain(out.period), out, e.gives_real);
    }
    p->scale *= axis_scale(p->problem, axis);
    resize(&p->copy.axes[axis], lengths.kept);
}

/* The order of the axes. */

/* Why the axis must be held whole, or NULL. */
static const char *obstacle_to_splitting(const Planner *p, int axis) {
    int kind = p->problem->dimensions[axis].kind;
    if (is_real_to_real_kind(kind) && !p->copy.is_real[IN])
        return "on complex data, a panel must hold the whole axis of a real-to-real transform";
    if (is_complex_kind(kind) && p->problem->unordered) return "with --unordered, a panel must hold a whole axis";
    return NULL;
}

/* An RDFT comes before the complex kinds and an IRDFT after them. The other real kinds go where the data is real. */
static int stage_of(const Planner *p, int kind) {
    if (kind <= WHORL_IRDFT) return kind == WHORL_RDFT ? 1 : kind == WHORL_IRDFT ? 3 : 2;
    return p->job->in.is_real ? 0 : 4;
}

/* Those with work to do; within a stage, the innermost first. */
static int axes_in_order(const Planner *p, int *order) {
    int count = 0, ranks[WHORL_MAX_RANK];
    for (int axis = 0; axis < p->copy.rank; axis++) {
        const Dimension *d = &p->problem->dimensions[axis];
        const TripAxis *a = &p->copy.axes[axis];
        if (d->kind == WHORL_COPY && !d->shift_in && !d->shift_out && a->size[IN] == d->n &&
            lengths_of(p, axis).kept == d->n)
            continue;
        ranks[axis] = stage_of(p, d->kind) * WHORL_MAX_RANK * MAX_DIGITS - a->place[IN];
        int at = count++;
        for (; at > 0 && ranks[order[at - 1]] > ranks[axis]; at--) order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

static void add_kinds(Planner *p) {
    int order[WHORL_MAX_RANK], count = axes_in_order(p, order);
    for (int next = 0; next < count;) {
        int axis = order[next++], kind = p->problem->dimensions[axis].kind;
        const char *obstacle = obstacle_to_splitting(p, axis);
        Trip trip = p->copy;
        take_whole(p, &trip, axis);
        bool splits_cheaply = is_complex_kind(kind) || kind == WHORL_COPY;
        if (!obstacle && !runs_well(p, &trip, splits_cheaply ? SHORTFALL_WORTH_A_TRIP : SHORTFALL_WORTH_EMBEDDING)) {
            add_long_axis(p, axis);
            continue;
        }
        for (; next < count; next++) {
            Trip wider = trip;
            take_whole(p, &wider, order[next]);
            if (!runs_well(p, &wider, SHORTFALL_WORTH_A_TRIP)) break;
            trip = wider;
        }
        add_whole_axes(p, &trip, obstacle ? obstacle : NO_ROOM);
    }
}

/* Sees the array in the given shape, in C order. The places leave room for digits. */
static void reshape(Planner *p, const int64_t *shape, int rank) {
    p->copy.rank = rank;
    for (int i = 0; i < rank; i++)
        p->copy.axes[i] = (TripAxis){{i * MAX_DIGITS, i * MAX_DIGITS}, {shape[i], shape[i]}, .kind = WHORL_COPY};
}

static void add_copy(Planner *p) {
    Trip trip = p->copy;
    add_trip(p, &trip, NO_ROOM);
}

/* A formula sees the last axes as one vector, so they must be in C order first. */
static void add_formula(Planner *p) {
    Context *context = p->call->context;
    const Job *job = p->job;
    if (job->input.header.fortran_order) add_copy(p);
    whorl_problem by_axes = problem_by_axes(p->call, job->formula, &job->problem);
    if (by_axes.formula) {
        reshape(p, (int64_t[]){job->problem.batch[0], job->formula->columns}, 2);
        Trip trip = p->copy;
        trip.work = WORK_FORMULA;
        trip.common.formula = job->problem.formula;
        trip.is_real[OUT] = job->out.is_real;
        TripAxis *vector = &trip.axes[trip.axis = 1];
        vector->whole[IN] = job->formula->columns;
        vector->whole[OUT] = vector->size[OUT] = job->formula->rows;
        add_trip(p, &trip, "a panel must hold all the values of a formula that is not one transform by name");
        return;
    }
    p->problem = problem_read(context, &by_axes, sizeof by_axes, &(size_t){0});
    for (int i = 0; i < by_axes.rank; i++) by_axes.n[i] = lengths_of(p, i).columns;
    reshape(p, by_axes.n, by_axes.rank);
    if (by_axes.kinds[by_axes.rank - 1] == WHORL_IRDFT) p->copy.is_real[IN] = p->copy.is_real[OUT] = false;
    add_kinds(p);
}

static void order_axes(Planner *p) {
    IntegerList transposition = p->call->options.transposition;
    TripAxis *axes = p->copy.axes;
    int rank = p->copy.rank;
    for (int i = 0; p->job->input.header.fortran_order && i < rank; i++) axes[rank - 1 - i].place[IN] = i * MAX_DIGITS;
    for (int i = 0; i < transposition.count; i++)
        axes[(transposition.items[i] + rank) % rank].place[OUT] = i * MAX_DIGITS;
}

Itinerary itinerary_of(Invocation *call, const Job *job) {
    Planner p = {.call = call, .job = job, .scale = job->problem.scale != 0 ? job->problem.scale : 1};
    if (!job->input.is_seekable) refuse(&p, "the input is not a regular file, so it must be read at once", INT64_MAX);
    if (!is_replaceable(job->out_path))
        refuse(&p, "the output is not a regular file, so it must be written at once", INT64_MAX);
    if (call->options.memory_bytes < LEAST_MEMORY_BYTES)
        context_fail(call->context, WHORL_TOO_LARGE,
                     "the job does not fit, and trips over files need at least --memory 256K");
    if (job->in.rank > WHORL_MAX_RANK) refuse(&p, "an array of more than 32 axes must be read at once", INT64_MAX);

    int64_t size = item_bytes(job->in.type, false), panel = buffer_share(call->options.memory_bytes) / size;
    p.good_packet_bytes = min64(GOOD_PACKET_BYTES, (int64_t)sqrt((double)panel) * size);
    p.longest_digit = panel * size / p.good_packet_bytes;
    p.copy.common = (whorl_problem){.type = job->in.type, .threads = job->problem.threads};
    p.copy.is_real[IN] = p.copy.is_real[OUT] = job->in.is_real;
    reshape(&p, job->in.shape, job->in.rank);
    order_axes(&p);
    if (job->formula) {
        add_formula(&p);
    } else {
        p.problem = problem_read(call->context, &job->problem, sizeof job->problem, &(size_t){0});
        add_kinds(&p);
    }
    if (p.trips.count == 0) add_copy(&p);
    p.trips.items[p.trips.count - 1].common.scale = (double)p.scale;
    return p.trips;
}
