/* whorl-mpi bench */
#include "base/clock.h"
#include "base/integers.h"
#include "cli/ranks/ranks.h"
#include "cli/report.h"
#include "cli_mpi/commands.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { TOTAL, COMPUTING, PACKING, COMMUNICATING, FIGURES };

typedef struct {
    double seconds[FIGURES];
} Figures;

/* The mean over the ranks, in the best round. On zeros, which take as long as other numbers and stay finite in place.
 */
static Figures best_round(whorl_dist_plan *plan, const void *in, void *out, bool only_exchanges) {
    enum { ROUNDS = 15 };
    static const double ROUND_SECONDS = 0.004;
    Figures best = {{INFINITY}};
    for (int round = 0, runs = 1; round < ROUNDS; round++) {
        Figures f = {{0}};
        double start = seconds_now(), share = 1.0 / runs / crew.network->ranks;
        for (int run = 0; run < runs; run++) {
            whorl_dist_times times;
            whorl_dist_profile(plan, in, out, only_exchanges, &times);
            f.seconds[COMPUTING] += share * times.computing;
            f.seconds[PACKING] += share * times.packing;
            f.seconds[COMMUNICATING] += share * times.communicating;
        }
        f.seconds[TOTAL] = share * (seconds_now() - start);
        MPI_Allreduce(MPI_IN_PLACE, f.seconds, FIGURES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (f.seconds[TOTAL] < best.seconds[TOTAL]) best = f;
        runs = 1 + (int)(ROUND_SECONDS / best.seconds[TOTAL]);
        MPI_Bcast(&runs, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    return best;
}

void command_bench_on_ranks(Invocation *call) {
    static const char *const names[] = {"time", "  computing", "  packing", "  communicating"};
    Context *context = call->context;
    if (call->described) context_fail(context, WHORL_INVALID, "--machine does not apply to whorl-mpi bench");
    whorl_problem problem = problem_for(call, call->formula);
    whorl_dist_options options = dist_options_for(call, WHORL_SLABS, crew.network->ranks);
    double start = seconds_now();
    whorl_dist_plan *plan = dist_plan_for(call, &problem, &options);
    double planning = seconds_now() - start, flops = nominal_flops(parse_given(call, NULL));
    int64_t bytes = (max64(whorl_dist_share(plan, false)->room, whorl_dist_share(plan, true)->room) + 1) *
                    (problem.type == WHORL_F32 ? 8 : 16);
    char *in = arena_allocate_pages(context, bytes),
         *out = problem.in_place ? in : arena_allocate_pages(context, bytes);
    crew_agree(&crew);
    Figures whole = best_round(plan, in, out, false), alone = best_round(plan, in, out, true);
    whorl_dist_traffic traffic = whorl_dist_plan_traffic(plan);
    printf("%-17s%s\n%-17s%d\n%-17s%s\n", "formula", whorl_dist_formula(plan), "ranks", crew.network->ranks, "planning",
           time_text(planning).bytes);
    for (int i = 0; i < FIGURES; i++) printf("%-17s%s\n", names[i], time_text(whole.seconds[i]).bytes);
    printf("%-17s%s\n", "exchanges alone", time_text(alone.seconds[TOTAL]).bytes);
    printf("%-17s%lld messages of %s in all; exchanges: %lld\n", "rank 0 sends", (long long)traffic.messages,
           bytes_text((double)traffic.bytes).bytes, (long long)traffic.exchanges);
    if (flops > 0)
        printf("%-17s%.1f GFLOP/s, counting 5 n log2(n), or half for real data\n", "speed",
               1e-9 * flops / whole.seconds[TOTAL]);
}
