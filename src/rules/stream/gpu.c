/* The stream tag on a GPU. Its fast memory is a block's shared memory, and its packet what a warp should read at once.
 * Both levels are Cooley-Tukey in time, whose first factor reads neighbours in neighbouring trips of its loops, and
 * whose last one writes them so. gpu/launches.c gives those trips to the threads. */
#include "rules/stream/stream.h"

#include "rules/stream/trips.h"

/* A caller's row of this length or more is shared, so that its threads alone fill a sector. */
enum { SHORTEST_SHARED = 16 };

/* The elements of a block, less the padding of its rows. */
static int64_t block_elements(const Setting *setting) {
    enum { PADDING = 8 }; /* one part in this many */
    const Target *target = setting->target;
    return target->machine.local_store_bytes / element_bytes(target) * (PADDING - 1) / PADDING;
}

/* The longest columns of which a block holds so many that each row is half a packet, or at the least a quarter. */
static int64_t longest_column(const Setting *setting, int part_of_packet) {
    const Target *target = setting->target;
    return max64(block_elements(setting) * element_bytes(target) * part_of_packet / target->machine.packet_bytes,
                 MAX_GPU_RADIX);
}

/* The length of the last factor. Prime factors above the longest come first, each by itself. */
static int64_t last_length(int64_t n, int64_t longest) {
    int64_t smooth = n;
    while (largest_prime_factor(smooth) > longest) smooth /= largest_prime_factor(smooth);
    return smooth > 1 ? first_trip_length(smooth, longest) : smallest_prime_factor(n);
}

/* Within a block. Rows of odd pitch put the threads that write them into different banks. */
static const Term *in_passes(Terms *t, const Term *dft, int64_t radix) {
    int64_t size = dft->rows, m = last_length(size, radix), n = size / m;
    if (n == 1) return size <= MAX_GPU_RADIX ? kernel(t, dft) : dft;
    return PRODUCT(t, kron(t, in_passes(t, resized(t, dft, m), radix), identity(t, n)), twiddles(t, dft, n),
                   ATOM(t, TERM_BUFFER, size, n, n | 1),
                   kron(t, identity(t, m), in_passes(t, resized(t, dft, n), radix)), stride_permutation(t, size, m));
}

/* DFT ⊗ I(columns) in trips over the device's memory. The first transposes, so it cannot be in place. */
static const Term *in_trips(Terms *t, const Term *dft, int64_t columns, int64_t longest, bool in_place) {
    enum { LONGEST_WHOLE_TABLE = 1 << 16 }; /* a longer one would not stay in the cache */
    int64_t size = dft->rows, m = last_length(size, longest), n = size / m;
    const Term *across = identity(t, columns);
    if (n == 1) return kron(t, dft, across);
    const Term *turns = size > LONGEST_WHOLE_TABLE
                            ? split_twiddles(t, m, (Columns){0, n, n}, divisor_up_to_root(n, n), root_order(dft))
                            : twiddles(t, dft, n);
    return PRODUCT(t, kron(t, resized(t, dft, m), identity(t, n * columns)), kron(t, turns, across),
                   boundary(t, in_place ? TERM_BUFFER : TERM_IN_PLACE, size * columns),
                   kron(t, identity(t, m), in_trips(t, resized(t, dft, n), columns, longest, false)),
                   kron(t, stride_permutation(t, size, m), across));
}

static void if_within_a_block(const Term *dft, const Setting *setting, Choices *choices) {
    enum { RADIX_BYTES = 256 }; /* of a thread's registers */
    int64_t n = dft->rows, prime = largest_prime_factor(n);
    int64_t radix = RADIX_BYTES / element_bytes(setting->target);
    if (n < SHORTEST_SHARED || prime == n || n > block_elements(setting)) return;
    if (setting->in_crowding || setting->out_crowding) radix = min64(radix, n / 2);
    offer(choices, max64(radix, prime <= MAX_GPU_RADIX ? prime : 1), 0);
}

static const Term *pass_by_pass(Terms *t, const Term *dft, const Setting *setting, Choice radix) {
    return in_passes(t, dft, radix.value);
}

const Rule gpu_passes = {"block-passes", SUBJECT_DFT, if_within_a_block, pass_by_pass};

/* A thread that has a whole short row would use little of each sector, so the rows go in and out by way of buffers. */
static void if_short_rows(const Term *term, const Setting *setting, Choices *choices) {
    Repeated rows = as_repeated(term);
    if (!rows.body || !rows.in_front || !is_dft(rows.body) || !setting->in_crowding || !setting->out_crowding) return;
    int64_t n = rows.body->rows;
    if (n > 1 && (n < SHORTEST_SHARED || (n <= MAX_GPU_RADIX && is_prime(n)))) offer(choices, 0, 0);
}

static const Term *staged(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    const Term *dft = term->child[1], *copy = kron(t, kernel(t, identity(t, 1)), identity(t, dft->rows)),
               *stage = boundary(t, TERM_BUFFER, dft->rows);
    return kron(t, term->child[0], PRODUCT(t, copy, stage, kernel(t, dft), stage, copy));
}

const Rule gpu_short_rows = {"staged-rows", SUBJECT_ANY, if_short_rows, staged};

/* Narrower panels are worth it only where they save a trip. The choice is the longest factor. */
static void offer_longest(int64_t n, const Setting *setting, Choices *choices) {
    int64_t wide = longest_column(setting, 2), narrow = longest_column(setting, 4);
    if (!is_prime(n)) offer(choices, min64(trips_needed(n, narrow) < trips_needed(n, wide) ? narrow : wide, n / 2), 0);
}

static void if_beyond_a_block(const Term *dft, const Setting *setting, Choices *choices) {
    if (dft->rows > block_elements(setting)) offer_longest(dft->rows, setting, choices);
}

static const Term *trip_by_trip(Terms *t, const Term *dft, const Setting *setting, Choice longest) {
    return in_trips(t, dft, 1, longest.value, setting->in_place);
}

const Rule gpu_trips = {"device-trips", SUBJECT_DFT, if_beyond_a_block, trip_by_trip};

static void if_long_columns(const Term *term, const Setting *setting, Choices *choices) {
    Repeated columns = as_repeated(term);
    if (!columns.body || columns.in_front || !is_dft(columns.body) || term->rows <= block_elements(setting)) return;
    if (columns.body->rows > longest_column(setting, 4)) offer_longest(columns.body->rows, setting, choices);
}

static const Term *columns_in_trips(Terms *t, const Term *term, const Setting *setting, Choice longest) {
    return in_trips(t, term->child[0], term->child[1]->rows, longest.value, setting->in_place);
}

const Rule gpu_columns = {"device-columns", SUBJECT_ANY, if_long_columns, columns_in_trips};
