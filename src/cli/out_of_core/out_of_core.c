#include "cli/out_of_core/out_of_core.h"

#include "base/drafts.h"
#include "base/files.h"
#include "cli/out_of_core/panel_problem.h"
#include "cli/out_of_core/progress.h"
#include "cli/out_of_core/transfer.h"
#include "run/pages.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const Trip *trip;
    int number;
    Store stores[2];
    Progress *progress;
} Leg;

/* What a trip holds while it runs. */
typedef struct {
    const Trip *trip;
    Transfer transfers[2];
    char *buffers[2][BUFFERS_PER_SIDE];
    whorl_plan *plan;
    Panel planned;
} Pipeline;

static void drop_plan(Pipeline *p) {
    whorl_plan_destroy(p->plan);
    p->plan = NULL;
    whorl_cache_clear(); /* which would hold it against the limit */
}

static void end_pipeline(void *object) {
    Pipeline *p = object;
    for (int side = IN; side <= OUT; side++) {
        transfer_wait(&p->transfers[side]);
        for (int i = 0; i < BUFFERS_PER_SIDE; i++) free(p->buffers[side][i]);
    }
    drop_plan(p);
}

static Pipeline *start_pipeline(Context *context, const Leg *leg) {
    Pipeline *p = context_owned(context, sizeof *p, end_pipeline);
    p->trip = leg->trip;
    Panel largest = trip_panel(p->trip, 0);
    for (int side = IN; side <= OUT; side++) {
        p->transfers[side] = (Transfer){.trip = p->trip, .side = side, .store = &leg->stores[side]};
        size_t bytes = (size_t)panel_bytes(p->trip, &largest, side);
        for (int i = 0; i < BUFFERS_PER_SIDE; i++) {
            p->buffers[side][i] = exceeds_machine(bytes) ? NULL : allocate_for_streaming(bytes);
            if (!p->buffers[side][i])
                context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for a panel", bytes);
        }
    }
    return p;
}

static void make_plan(Context *context, void *argument) {
    Pipeline *p = argument;
    whorl_problem problem = panel_problem(context, p->trip, &p->planned);
    whorl_error error;
    if (whorl_plan_create(&p->plan, &problem, &error)) context_fail(context, error.status, "%s", error.message);
}

static void compute(Context *context, Pipeline *p, int64_t index) {
    Panel panel = trip_panel(p->trip, index);
    if (!p->plan || !panels_share_plan(p->trip, &panel, &p->planned)) {
        drop_plan(p);
        p->planned = panel;
        context_run_nested(context, make_plan, p);
    }
    whorl_execute(p->plan, p->buffers[IN][index % BUFFERS_PER_SIDE], p->buffers[OUT][index % BUFFERS_PER_SIDE]);
}

static void start_transfer(Pipeline *p, int side, int64_t index) {
    Panel panel = trip_panel(p->trip, index);
    transfer_start(&p->transfers[side], &panel, p->buffers[side][index % BUFFERS_PER_SIDE]);
}

static void make_trip(Context *context, void *argument) {
    const Leg *leg = argument;
    Pipeline *p = start_pipeline(context, leg);
    int64_t count = trip_panel_count(p->trip);
    start_transfer(p, IN, 0);
    for (int64_t i = 0; i < count; i++) {
        progress_show(leg->progress, leg->number, (double)i / (double)count);
        transfer_finish(context, &p->transfers[IN]);
        if (i + 1 < count) start_transfer(p, IN, i + 1);
        compute(context, p, i);
        transfer_finish(context, &p->transfers[OUT]);
        start_transfer(p, OUT, i);
    }
    transfer_finish(context, &p->transfers[OUT]);
}

/* Each trip's destination. One that stays in place has its input put there by the trip before it. All are reserved
 * now, so that a full disk shows at once. */
static Draft **create_files(Context *context, const Job *job, Itinerary trips, Text preamble) {
    Draft **files = NEW(context, Draft *, trips.count);
    Draft *output = draft_create(context, job->out_path, (int64_t)preamble.length + array_bytes(&job->out));
    if (write(output->descriptor, preamble.bytes, preamble.length) != (ssize_t)preamble.length)
        fail_on_file(context, job->out_path, strerror(errno));
    files[trips.count - 1] = output;
    for (int i = trips.count - 2; i >= 0; i--) {
        const Trip *trip = &trips.items[i], *next = trip + 1;
        files[i] = trip->is_real[OUT] == next->is_real[IN] && trip_stays_in_place(next)
                       ? files[i + 1]
                       : draft_create_scratch(context, job->out_path, trip_output_bytes(trip));
    }
    return files;
}

/* Left to itself, glibc keeps freed blocks of up to 32 MiB, which would count against the limit. */
static void return_freed_memory(void) {
#ifdef M_MMAP_THRESHOLD
    enum { MOST_KEPT_BYTES = 256 << 10 };
    mallopt(M_MMAP_THRESHOLD, MOST_KEPT_BYTES);
#endif
}

void run_out_of_core(Context *context, const Job *job, Itinerary trips) {
    return_freed_memory();
    Text preamble = array_preamble(context, &job->out, job->out_is_raw);
    Draft **files = create_files(context, job, trips, preamble), *output = files[trips.count - 1];
    Leg leg = {.progress = progress_start(context, trips.count)};
    leg.stores[IN] = (Store){job->input.path, fileno(job->input.file), job->input.offset, job->input.header};
    leg.stores[IN].numbers.fortran_order = false; /* the trips see to that */
    for (int i = 0; i < trips.count; i++) {
        leg.trip = &trips.items[leg.number = i];
        leg.stores[OUT] =
            (Store){job->out_path, files[i]->descriptor, files[i] == output ? (int64_t)preamble.length : 0,
                    array_header(&(Array){.type = job->out.type, .is_real = leg.trip->is_real[OUT]})};
        context_run_nested(context, make_trip, &leg);
        leg.stores[IN] = leg.stores[OUT];
        if (i > 0 && files[i - 1] != files[i]) draft_drop(files[i - 1]);
    }
    progress_show(leg.progress, trips.count, 0);
    draft_commit(context, output);
}
