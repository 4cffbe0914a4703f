/* Gives each tour the largest panels that fit, and takes the quickest. */
#include "gen/dma/plan.h"

#include "base/integers.h"
#include "gen/dma/tally.h"

#include <math.h>
#include <string.h>

/* Costs are in the time that a byte takes from main memory. These are guesses for such chips in general: a byte
 * between stores, a byte through one level of butterflies, and in packets, a transfer's set-up and a barrier. */
static const double STORE_BYTE = 0.25, COMPUTED_BYTE = 0.06, SET_UP_PACKETS = 0.125, BARRIER_PACKETS = 4;
/* With two slots: the part of the arithmetic or the transfers, whichever is shorter, that does not hide. */
static const double EXPOSED = 0.25;

/* Walking more would take minutes, and more twiddles would make a file that no C compiler takes. */
#define MOST_ELEMENTS (INT64_C(1) << 30)
enum { MOST_TWIDDLE_BYTES = 32 << 20 };

typedef struct {
    const DmaJob *job;
    Context *context;
    Map programs; /* by their formula and layouts */
} Chooser;

static const Program *compiled(Chooser *c, const Request *request) {
    const Arrays *arrays = &request->arrays;
    const char *key = formatted(c->context, "%d %d %d %s", request->formula->id, (int)arrays->in.imaginary,
                                (int)arrays->out.imaginary, layouts_text(c->context, arrays->in, arrays->out));
    void **place = map_place(c->context, &c->programs, hash_bytes(0, key, strlen(key)));
    if (!*place) *place = COPY(c->context, Program, (Program[]){pipeline_compile(c->job->terms, request).program}, 1);
    return *place;
}

static bool fits(Chooser *c, DmaPlan *plan, int slots) {
    bool has_one_panel = plan->script.rounds == 1;
    for (const dma_trip *trip = plan->trips; trip < plan->trips + plan->script.trip_count; trip++) {
        if (trip->twiddle_bytes * trip->loops[trip->twiddle_loop] > MOST_TWIDDLE_BYTES) return false;
        has_one_panel &= trip->run == 1 && trip->panels <= c->job->cores;
    }
    if (has_one_panel) slots = 1;
    lay_out_arena(c->job, plan, slots);
    if (plan->arena_bytes <= c->job->room) {
        for (int i = 0; i < plan->script.trip_count; i++)
            plan->passes[i].program = compiled(c, &plan->passes[i].request);
        lay_out_arena(c->job, plan, slots);
    }
    return plan->arena_bytes <= c->job->room;
}

/* Two slots if they can be had. */
static bool fit_tour(Chooser *c, const Tour *tour, DmaPlan *plan) {
    for (int slots = 2; slots > 0; slots--) {
        for (int64_t bytes = c->job->room; bytes >= c->job->target.real_bytes; bytes /= 2) {
            *plan = cut_into_panels(c->job, tour, bytes);
            if (fits(c, plan, slots)) return true;
        }
    }
    return false;
}

static double estimate_of(const DmaJob *job, const DmaPlan *plan, const Tally *busiest) {
    double packet = job->target.machine.packet_bytes, moving = 0, computing = 0;
    for (int i = 0; i < 4; i++) {
        Moved moved = busiest->moved[i / 2][i % 2];
        moving += (double)moved.bytes * (i % 2 ? STORE_BYTE : 1) + (double)moved.transfers * SET_UP_PACKETS * packet;
    }
    for (int i = 0; i < plan->script.trip_count; i++) {
        const Sweep *sweep = &plan->tour->sweeps.items[i];
        double levels = term_is(sweep->term, IS_MOVE) ? 1 : 1 + log2((double)sweep->term->widest) + (sweep->done > 0);
        computing += COMPUTED_BYTE * levels * (double)(busiest->panels[i] * side_bytes(plan->trips[i].sides));
    }
    return fmax(moving, computing) + (plan->script.slots > 1 ? EXPOSED : 1) * fmin(moving, computing) +
           (double)busiest->barriers * BARRIER_PACKETS * packet;
}

static void check_formula(Context *context, const Term *formula) {
    if (takes_third_pointer(formula) || formula->has_imports || formula->has_directives || formula->threads)
        context_fail(context, WHORL_INVALID,
                     "--target dma takes no formula with a second array, a state, an import, a directive or threads");
    if (formula->widest > MOST_ELEMENTS)
        context_fail(context, WHORL_TOO_LARGE, "--target dma takes at most 2^30 elements");
}

DmaPlan dma_plan_for(const DmaJob *job) {
    Context *context = job->terms->context;
    check_formula(context, job->formula);
    Chooser c = {job, context};
    Tours tours = tours_for(job);
    uint64_t align = (uint64_t)job->limits.align_bytes;
    DmaPlan best = {0}, plan = {0};
    double least = INFINITY;
    bool any_fits = false;
    for (const Tour *tour = tours.items; tour < tours.items + tours.count; tour++) {
        if (!fit_tour(&c, tour, &plan)) continue;
        any_fits = true;
        Tally busiest = tally_of(context, &plan.script, 1);
        double cost = estimate_of(job, &plan, &busiest);
        if (cost >= least || busiest.address_bits % align) continue;
        if (tally_of(context, &plan.script, job->cores).address_bits % align == 0) least = cost, best = plan;
    }
    if (best.tour) return best;
    if (!any_fits)
        context_fail(context, WHORL_TOO_LARGE,
                     "that does not fit the stores: no cut has an arena within %lld bytes and twiddles within 32 MiB. "
                     "Only complex DFTs are cut, and between stores only along one or two axes",
                     (long long)job->room);
    context_fail(context, WHORL_INVALID,
                 "of the cuts that fit the stores, none keeps its transfers to multiples of dma_align_bytes = %d; "
                 "f64, an even batch, or other lengths or blocks may",
                 job->limits.align_bytes);
}
