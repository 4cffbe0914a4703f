#include "loops/prefetch.h"

#include "base/integers.h"
#include "loops/footprint.h"

/* Enough to cover the memory's latency. A table's records are asked for that much early, beside the data. */
enum { BYTES_IN_FLIGHT = 8192, TABLE_BYTES_AHEAD = 4096 };
/* In less, a loop's end comes too often. */
enum { LEAST_PANEL_BYTES = 2048, MAX_DEPTH = 16 };

/* A kernel and the loops around it. */
typedef struct {
    Kernel *kernel;
    int depth;
    const Node *loops[MAX_DEPTH];
    int64_t trips[MAX_DEPTH];
} Nested;

typedef struct {
    Context *context;
    const Machine *machine;
    LIST(Nested) sites;
} Planner;

static void list_sites(Planner *p, const Node *node, Nested site) {
    for (; node && site.depth < MAX_DEPTH; node = node->next) {
        Nested inside = site;
        if (node->kind == NODE_KERNEL) {
            inside.kernel = node->kernel;
            PUSH(p->context, p->sites, inside);
            continue;
        }
        inside.loops[inside.depth] = node;
        inside.trips[inside.depth++] = node->loop.trips;
        list_sites(p, node->loop.body, inside);
    }
}

static int64_t trips_within(const Nested *site, int first, int end) {
    int64_t trips = 1;
    for (int d = first; d < end; d++) trips *= site->trips[d];
    return trips;
}

/* What a stream touches in one trip of a loop, as evenly spaced rows. */
typedef struct {
    const Nested *site;
    const Stream *stream;
    int loop;
    int64_t start, rows, row_bytes, spacing;
} Rows;

/* It has no rows if they are not evenly spaced. Small gaps count as data. */
static Rows panel_at(const Planner *p, const Nested *site, int stream, const Pattern *pattern, int loop) {
    static const double DENSE = 0.75;
    Footprint f = footprint_of(site->kernel, stream, pattern, (Loops){site->trips, loop + 1, site->depth});
    Rows panel = {site, &site->kernel->streams[stream], loop, (int64_t)f.low, 1, (int64_t)(f.high - f.low)};
    if (footprint_bytes(f, p->machine->line_bytes) >= DENSE * (f.high - f.low)) return panel;
    panel.rows = f.low + (f.runs - 1) * f.spacing + f.run <= f.high ? (int64_t)f.runs : 0;
    panel.rows *= f.low + (f.runs + 1) * f.spacing > f.high;
    panel.row_bytes = (int64_t)f.run;
    panel.spacing = (int64_t)f.spacing;
    return panel;
}

/* The outermost loop around several kernels whose panels fit, or else the innermost; for a kernel alone, the innermost
 * whose panels are large enough. */
static Rows find_panel(const Planner *p, const Nested *site, int stream) {
    Pattern pattern = pattern_of(p->context, site->kernel, stream);
    Rows best = {0};
    if (pattern.index_table != NONE || pattern.mirrored.runs > 0 || pattern.plain.runs == 0) return best;
    int64_t room = fast_memory_bytes(p->machine) / 2;
    for (int loop = site->depth - 1; loop >= 0; loop--) {
        Rows panel = panel_at(p, site, stream, &pattern, loop);
        bool has_company = site->loops[loop]->loop.body->next != NULL;
        bool is_alone_so_far = !best.site || !site->loops[best.loop]->loop.body->next;
        if (panel.rows == 0 || (has_company && !is_alone_so_far && panel.rows * panel.row_bytes > room)) continue;
        if (has_company || !best.site ||
            (is_alone_so_far && best.rows * best.row_bytes < LEAST_PANEL_BYTES && panel.rows * panel.row_bytes <= room))
            best = panel;
    }
    return best;
}

/* Has the kernel's trips within the panel go through its rows in order, the innermost loop along them if it can. */
static Lines lines_for_each_trip(const Planner *p, const Rows *panel, Motion *motion) {
    const Nested *site = panel->site;
    int64_t line = p->machine->line_bytes, inner = site->trips[site->depth - 1];
    bool has_rows = panel->rows > 1;
    int end = site->depth -
              (has_rows && site->depth - 1 > panel->loop && inner <= 2 * ceiling_division(panel->row_bytes, line));
    int64_t each =
        ceiling_division(has_rows ? panel->rows : panel->row_bytes, trips_within(site, panel->loop + 1, end));
    int64_t spacing = has_rows ? panel->spacing : 1, bytes = has_rows ? panel->row_bytes : each;
    if (end < site->depth) bytes = motion[end].step = ceiling_division(bytes, inner);
    for (int d = panel->loop + 1; d < end; d++) motion[d].step = each * spacing * trips_within(site, d + 1, end);
    return (Lines){has_rows ? each : 1, spacing, ceiling_division(bytes, line), line};
}

/* After the last panel of its loop comes the first of that loop's next run. The panel's other kernels take no part,
 * since that gains nothing. */
static void ask_for_next(const Planner *p, const Rows *panel) {
    const Nested *site = panel->site;
    int loop = panel->loop;
    int64_t ahead = min64(ceiling_division(BYTES_IN_FLIGHT, panel->rows * panel->row_bytes), site->trips[loop] - 1);
    Motion *motion = NEW(p->context, Motion, site->depth);
    for (int d = 0; d <= loop; d++) motion[d].step = panel->stream->motion[d].step;
    if (loop > 0 && ahead == 1 && loop < site->depth - 1)
        motion[loop].back = site->trips[loop] * motion[loop].step - motion[loop - 1].step;
    /* If the array is not aligned, the panel before has brought the first line. */
    int64_t start = panel->start + ahead * motion[loop].step + (motion[loop].step > 0 ? p->machine->line_bytes - 1 : 0);
    site->kernel->streams[site->kernel->stream_count++] =
        (Stream){panel->stream->memory, start, motion, lines_for_each_trip(p, panel, motion),
                 .bypasses = panel->stream->bypasses};
}

/* Whether an earlier kernel of the same panels asks for what this one writes. */
static bool is_fetched_already(const Nested *site, const Nested *sites, int loop) {
    const Stream *out = &site->kernel->streams[STREAM_OUT];
    for (const Nested *other = site; other >= sites && other->loops[loop] == site->loops[loop]; other--) {
        for (const Stream *s = other->kernel->streams;
             s <= &other->kernel->streams[other == site ? STREAM_IN : STREAM_OUT]; s++)
            if (s->is_far && s->memory == out->memory && s->offset == out->offset) return true;
        if (other == sites) break;
    }
    return false;
}

/* A table lies in the order that it is read in. */
static void ask_for_long_tables(const Planner *p, const Nested *site) {
    Kernel *kernel = site->kernel;
    int64_t line = p->machine->line_bytes;
    for (int s = STREAM_TABLE, count = kernel->stream_count; s < count && kernel->stream_count < MAX_STREAMS; s++) {
        Stream *table = &kernel->streams[s];
        if (table->memory != MEMORY_TABLES || table->prefetches.rows) continue;
        int64_t record = 0, bytes = 0;
        for (int d = 0; d < site->depth; d++) {
            record = table->motion[d].step ? table->motion[d].step : record;
            bytes = max64(bytes, table->motion[d].step * site->trips[d]);
        }
        table->is_far = bytes > fast_memory_bytes(p->machine);
        if (table->is_far)
            kernel->streams[kernel->stream_count++] = (Stream){MEMORY_TABLES,
                                                               table->offset + record + TABLE_BYTES_AHEAD,
                                                               table->motion,
                                                               {1, 0, ceiling_division(record, line), line}};
    }
}

void plan_prefetches(Context *context, const Machine *machine, Program *program) {
    Planner p = {context, machine};
    list_sites(&p, program->first, (Nested){0});
    for (int stream = STREAM_IN; stream <= STREAM_OUT; stream++) {
        for (const Nested *site = p.sites.items; site < p.sites.items + p.sites.count; site++) {
            if (!site->kernel->streams[stream].is_far || site->kernel->stream_count == MAX_STREAMS) continue;
            Rows panel = find_panel(&p, site, stream);
            if (panel.rows && !(stream == STREAM_OUT && is_fetched_already(site, p.sites.items, panel.loop)))
                ask_for_next(&p, &panel);
        }
    }
    for (int i = 0; i < p.sites.count; i++) ask_for_long_tables(&p, &p.sites.items[i]);
}
