/* A cache keeps what was used last. So a loop whose single trip fits in it moves each byte of its footprint once, and
 * any other loop moves on each trip what its body does. */
#include "cli/model/work.h"

#include "base/integers.h"
#include "loops/footprint.h"

#include <math.h>
#include <stdlib.h>

/* A loop that lengthens no more runs than this at a time reads like one long run to the prefetchers. */
enum { MOST_RUNS_FOLLOWED = 32 };

/* A kernel in its loops. */
typedef struct {
    const Kernel *kernel;
    const int64_t *trips;
    int depth;
    Pattern patterns[MAX_STREAMS];
} Site;

typedef struct {
    Context *context;
    const Machine *machine;
    Work work;
    LIST(Site) sites; /* in the program's order, as are the work's kernels */
    bool bypasses;
} Survey;

/* Consecutive sites, within the loops from a depth inwards. */
typedef struct {
    int first, end, depth;
} Extent;

static Demand demand_of(const Block *block, double calls) {
    Demand demand = {calls};
    for (const Op *op = block->ops.items; op < block->ops.items + block->ops.count; op++) {
        demand.operations += calls * (op->opcode >= OP_SHUFFLE);
        demand.multiplications += calls * (op->opcode >= OP_MUL);
        demand.stores += calls * (op->opcode == OP_STORE);
        demand.bytes[0] += calls * access_bytes(block, op);
    }
    return demand;
}

static void find_sites(Survey *s, const Node *node, const int64_t *trips, int depth, double calls) {
    for (; node; node = node->next) {
        if (node->kind == NODE_LOOP) {
            int64_t *inner = NEW(s->context, int64_t, depth + 1);
            for (int d = 0; d <= depth; d++) inner[d] = d < depth ? trips[d] : node->loop.trips;
            find_sites(s, node->loop.body, inner, depth + 1, calls * (double)node->loop.trips);
            continue;
        }
        Site site = {node->kernel, trips, depth};
        for (int i = 0; i < node->kernel->stream_count; i++) site.patterns[i] = pattern_of(s->context, node->kernel, i);
        PUSH(s->context, s->sites, site);
        Demand demand = demand_of(&node->kernel->block, calls);
        double by_blas =
            calls * blas_products(node->kernel) * node->kernel->block.real_bytes / s->machine->vector_bytes;
        demand.operations += by_blas;
        demand.multiplications += by_blas;
        PUSH(s->context, s->work.kernels, demand);
        s->bypasses |= node->kernel->streams[STREAM_OUT].bypasses;
    }
}

static int kernels_in(const Node *node) {
    int count = node->kind == NODE_KERNEL;
    for (const Node *inner = count ? NULL : node->loop.body; inner; inner = inner->next) count += kernels_in(inner);
    return count;
}

static Footprint site_footprint(const Site *site, int stream, int depth) {
    Loops loops = {site->trips, (int)min64(depth, site->depth), site->depth};
    return footprint_of(site->kernel, stream, &site->patterns[stream], loops);
}

/* One stream's part in a region. */
typedef struct {
    int site, stream;
    Memory memory;
    double low, high, bytes;
} Use;

/* Uses that overlap are taken for one buffer, as large as the largest of them. */
typedef struct {
    Memory memory;
    double high, bytes;
    int uses;
    Use first, last_write; /* the latter has no bytes if nothing is written */
} Region;

typedef LIST(Region) Regions;

static int by_address(const void *a, const void *b) {
    const Use *x = a, *y = b;
    return x->memory != y->memory ? (int)x->memory - (int)y->memory : (x->low > y->low) - (x->low < y->low);
}

/* A use much smaller than its region, such as that of one odd element, says little about how the region moves. */
static bool replaces(Use use, Use old, bool by_order) {
    return use.bytes > 2 * old.bytes || (by_order && 2 * use.bytes >= old.bytes);
}

static Regions regions_of(const Survey *s, Extent extent) {
    LIST(Use) uses = {0};
    for (int i = extent.first; i < extent.end; i++) {
        const Site *site = &s->sites.items[i];
        for (int stream = 0; stream < site->kernel->stream_count; stream++) {
            Footprint f = site_footprint(site, stream, extent.depth);
            Use use = {i,     stream, site->kernel->streams[stream].memory,
                       f.low, f.high, footprint_bytes(f, s->machine->line_bytes)};
            if (use.bytes > 0) PUSH(s->context, uses, use);
        }
    }
    if (uses.count > 0) qsort(uses.items, (size_t)uses.count, sizeof(Use), by_address);
    Regions regions = {0};
    Region *r = NULL;
    for (int i = 0; i < uses.count; i++) {
        Use use = uses.items[i];
        if (!r || r->memory != use.memory || r->high <= use.low) {
            PUSH(s->context, regions, (Region){use.memory, use.high});
            r = &regions.items[regions.count - 1];
        }
        r->uses++;
        r->high = fmax(r->high, use.high);
        r->bytes = fmax(r->bytes, use.bytes);
        bool is_earlier = use.site < r->first.site || (use.site == r->first.site && use.stream < r->first.stream);
        if (replaces(use, r->first, is_earlier)) r->first = use;
        if (use.stream == STREAM_OUT && replaces(use, r->last_write, use.site > r->last_write.site))
            r->last_write = use;
    }
    return regions;
}

/* A store past the caches leaves nothing in them, and a local store holds a transfer only until it has been used. */
static bool passes_through(const Survey *s, const Region *region) {
    const Stream *stream = &s->sites.items[region->first.site].kernel->streams[region->first.stream];
    return region->uses == 1 && (stream->bypasses || (stream->is_far && s->machine->local_store_bytes));
}

/* The room that one thread needs, if that many divide all but their scratch between them. */
static double bytes_held(const Survey *s, Extent extent, int threads) {
    Regions regions = regions_of(s, extent);
    double bytes = 0;
    for (int i = 0; i < regions.count; i++) {
        const Region *r = &regions.items[i];
        if (!passes_through(s, r)) bytes += r->bytes / (r->memory == MEMORY_SCRATCH ? 1 : threads);
    }
    return bytes;
}

/* What one thread can keep nearer than the level. A cache may hold other lines than the ones before it. */
static double capacity_before(const Survey *s, int level) {
    const Machine *m = s->machine;
    if (m->local_store_bytes) return (double)m->local_store_bytes;
    double bytes = (double)m->cache[level - 1].bytes;
    return level < LEVEL_MEMORY ? bytes
                                : fmax(bytes / sharing_last_cache(m, s->work.threads), capacity_before(s, level - 1));
}

/* The runs as the caches meet them, when the loop at that depth is the one that moves the data. */
static Footprint runs_met(const Site *site, int stream, int depth) {
    Footprint trip = site_footprint(site, stream, depth + 1);
    return trip.runs > MOST_RUNS_FOLLOWED ? trip : site_footprint(site, stream, depth);
}

static bool share_sets(Footprint runs, Cache cache) {
    return fmod(runs.spacing, (double)cache.bytes / cache.ways) == 0;
}

static void charge(Survey *s, int level, Use use, int depth, double bytes) {
    const Site *site = &s->sites.items[use.site];
    const Stream *stream = &site->kernel->streams[use.stream];
    Demand *demand = &s->work.kernels.items[use.site];
    if (stream->bypasses && level < LEVEL_MEMORY) return;
    demand->bytes[level] += bytes;
    Footprint runs = runs_met(site, use.stream, depth);
    double run = fmax(runs.run, SMALLEST_PACKET_BYTES);
    bool is_announced = stream->is_far || stream->bypasses;
    if (level == CACHE_LEVELS - 1 && !is_announced && share_sets(runs, s->machine->cache[0]))
        demand->crowded_runs += bytes / run;
    if (level < LEVEL_MEMORY) return;
    int size = (int)ceil(log2(run / SMALLEST_PACKET_BYTES));
    if (size < PACKET_SIZES) demand->packets[size] += bytes;
    if (!is_announced) demand->unannounced_bytes += bytes;
}

static void move_once(Survey *s, int level, Extent extent, double times) {
    Regions regions = regions_of(s, extent);
    for (int i = 0; i < regions.count; i++) {
        const Region *r = &regions.items[i];
        if (r->first.stream != STREAM_OUT)
            charge(s, level, r->first, extent.depth, times * r->bytes);
        else if (!s->machine->local_store_bytes && !s->sites.items[r->first.site].kernel->streams[STREAM_OUT].bypasses)
            s->work.kernels.items[r->first.site].fetched[level] += times * r->bytes;
        if (r->last_write.bytes > 0) charge(s, level, r->last_write, extent.depth, times * r->last_write.bytes);
    }
}

/* Across a barrier data changes cores, and so stays in nothing that is one core's own. */
static bool stays_nearer(const Survey *s, int level, Extent extent, int threads, bool has_barriers) {
    bool is_private = level < LEVEL_MEMORY || s->machine->local_store_bytes;
    return !(has_barriers && is_private) && bytes_held(s, extent, threads) <= capacity_before(s, level);
}

static void move_nodes(Survey *s, int level, const Node *node, int first, int depth, double times) {
    for (; node; node = node->next) {
        int end = first + kernels_in(node);
        bool is_joint = node->kind == NODE_LOOP && node->loop.sharing == LOOP_IN_TURN && s->work.threads > 1;
        if (node->kind == NODE_KERNEL ||
            stays_nearer(s, level, (Extent){first, end, depth + 1}, is_joint ? s->work.threads : 1, is_joint))
            move_once(s, level, (Extent){first, end, depth}, times);
        else
            move_nodes(s, level, node->loop.body, first, depth + 1, times * (double)node->loop.trips);
        first = end;
    }
}

static bool has_level(const Machine *machine, int level) {
    return level == LEVEL_MEMORY || !machine->local_store_bytes;
}

static void move_program(Survey *s, int level, const Program *program) {
    Extent all = {0, s->sites.count, 0};
    if (s->bypasses || !stays_nearer(s, level, all, s->work.threads, s->work.barriers > 1))
        move_nodes(s, level, program->first, 0, 0, 1);
    else if (s->machine->local_store_bytes) /* which keeps nothing from run to run */
        move_once(s, level, all, 1);
}

static void place_arrays(Survey *s) {
    Work *work = &s->work;
    Regions regions = regions_of(s, (Extent){0, s->sites.count, 0});
    double held = 0;
    for (int i = 0; i < regions.count; i++) {
        const Region *r = &regions.items[i];
        if (r->memory != MEMORY_INPUT && r->memory != MEMORY_OUTPUT) continue;
        held += r->bytes;
        work->array_bytes += r->bytes * ((r->first.stream != STREAM_OUT) + (r->memory == MEMORY_OUTPUT));
    }
    work->array_level = s->machine->local_store_bytes ? LEVEL_MEMORY : 0;
    while (work->array_level < LEVEL_MEMORY && held / work->threads > capacity_before(s, work->array_level + 1))
        work->array_level++;
}

static void add_demand(Demand *sum, const Demand *part) {
    sum->operations += part->operations;
    sum->multiplications += part->multiplications;
    for (int level = 0; level < LEVEL_COUNT; level++) sum->bytes[level] += part->bytes[level];
    for (int i = 0; i < PACKET_SIZES; i++) sum->packets[i] += part->packets[i];
}

Work work_of(Context *context, const Machine *machine, const Program *program) {
    Survey s = {context, machine, .work = {.threads = 1, .balance = 1}};
    if (program->threads > 1)
        s.work = (Work){.threads = (int)min64(program->threads, machine_cores(machine)),
                        .barriers = program_barriers(program),
                        .balance = program_balance(program)};
    find_sites(&s, program->first, NULL, 0, 1);
    if (s.sites.count == 0) return s.work;
    for (int level = 1; level < LEVEL_COUNT; level++)
        if (has_level(machine, level)) move_program(&s, level, program);
    place_arrays(&s);
    for (int i = 0; i < s.work.kernels.count; i++) add_demand(&s.work.total, &s.work.kernels.items[i]);
    return s.work;
}
