#include "cli/out_of_core/tiling.h"

#include "base/integers.h"
#include "cli/out_of_core/panel_problem.h"
#include "plan/pipeline.h"
#include "plan/request.h"

#include <math.h>

/* Larger packets move no faster, and larger panels leave the caches. */
enum { AMPLE_PACKET_BYTES = 2 << 20 };

typedef struct {
    const whorl_problem *problem;
    double bytes;
} Estimate;

static void estimate(Context *context, void *argument) {
    Estimate *e = argument;
    Terms terms = {.context = context};
    size_t problem_bytes = 0;
    Request request = problem_request(&terms, problem_read(context, e->problem, sizeof *e->problem, &problem_bytes));
    request.effort = WHORL_ESTIMATE;
    Cost cost = pipeline_rewrite(&terms, &request).cost;
    e->bytes = cost.table_bytes + cost.buffer_bytes + cost.planning_bytes;
}

int64_t plan_bytes(Context *context, const whorl_problem *problem) {
    Estimate e = {problem};
    context_run_nested(context, estimate, &e);
    return (int64_t)fmin(e.bytes, 0x1p60);
}

/* One more share is for the plan. */
int64_t buffer_share(int64_t memory_bytes) { return memory_bytes / (2 * BUFFERS_PER_SIDE + 1); }

static int64_t buffer_bytes(const Trip *trip) {
    Panel panel = trip_panel(trip, 0);
    return BUFFERS_PER_SIDE * (panel_bytes(trip, &panel, IN) + panel_bytes(trip, &panel, OUT));
}

typedef struct {
    int64_t packet_bytes;
    int axis; /* whose tile ends those packets */
} Bottleneck;

static Bottleneck bottleneck_of(const Trip *trip) {
    Bottleneck worst = {INT64_MAX, NO_AXIS};
    Panel panel = trip_panel(trip, 0);
    for (int side = IN; side <= OUT; side++) {
        int innermost = NO_AXIS;
        for (int i = 0; i < trip->rank; i++)
            if (!trip->axes[i].whole[side] && trip->axes[i].tile < trip->axes[i].size[side] &&
                (innermost == NO_AXIS || trip->axes[i].place[side] > trip->axes[innermost].place[side]))
                innermost = i;
        if (innermost == NO_AXIS) break;
        /* Counted as if a whole axis that is cut were all used, as no tile can join its packets. */
        int64_t strides[MAX_TRIP_AXES];
        trip_strides(trip, side, panel.extent[side], strides);
        int64_t bytes =
            strides[innermost] * trip->axes[innermost].tile * item_bytes(trip->common.type, trip->is_real[side]);
        if (bytes < worst.packet_bytes) worst = (Bottleneck){bytes, innermost};
    }
    return worst;
}

int64_t trip_packet_bytes(const Trip *trip) { return bottleneck_of(trip).packet_bytes; }

/* Returns whether any tile is larger than 1. */
static bool grow_tiles(Trip *trip, int64_t most_buffer_bytes) {
    for (int i = 0; i < trip->rank; i++) trip->axes[i].tile = 1;
    for (bool has_grown = false;; has_grown = true) {
        Bottleneck worst = bottleneck_of(trip);
        /* Weights have a plan for each panel, so theirs are as few as can be. */
        if (worst.axis == NO_AXIS || (worst.packet_bytes >= AMPLE_PACKET_BYTES && trip->work != WORK_WEIGHTS))
            return has_grown;
        TripAxis *axis = &trip->axes[worst.axis];
        int64_t before = axis->tile;
        axis->tile = min64(2 * before, axis->size[IN]);
        if (buffer_bytes(trip) <= most_buffer_bytes) continue;
        axis->tile = before;
        return has_grown;
    }
}

/* A ragged last panel may have the larger tables. */
static int64_t largest_plan_bytes(Context *context, const Trip *trip) {
    ArenaMark mark = context->arena;
    Panel ends[] = {trip_panel(trip, 0), trip_panel(trip, trip_panel_count(trip) - 1)};
    int64_t most = 0;
    for (int i = panels_share_plan(trip, &ends[0], &ends[1]); i < LENGTH(ends); i++) {
        whorl_problem problem = panel_problem(context, trip, &ends[i]);
        most = max64(most, plan_bytes(context, &problem));
    }
    arena_release(context, mark);
    return most;
}

int64_t trip_tile(Context *context, Trip *trip, int64_t memory_bytes) {
    for (int64_t most = memory_bytes - buffer_share(memory_bytes);; most = buffer_bytes(trip) - 1) {
        bool can_shrink = grow_tiles(trip, most);
        int64_t bytes = buffer_bytes(trip) + largest_plan_bytes(context, trip);
        if (bytes <= memory_bytes || !can_shrink) return bytes;
    }
}
