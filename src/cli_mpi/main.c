#include "cli/dispatch.h"
#include "cli/signals.h"
#include "cli_mpi/commands.h"
#include "mpi/network.h"
#include "whorl_mpi.h"

#include <stdio.h>

static const Command commands[] = {
    {"run", "run FORMULA IN.npy OUT.npy", FOR_RUN | FOR_MPI, 2, command_run_on_ranks},
    {"bench", "bench FORMULA", FOR_BENCH | FOR_MPI, 0, command_bench_on_ranks},
    {0},
};

Crew crew;
static whorl_dist_plan *plan;

whorl_dist_plan *dist_plan_for(Invocation *call, const whorl_problem *problem, const whorl_dist_options *options) {
    whorl_error error;
    crew_agree(&crew);
    if (whorl_mpi_plan_create(&plan, problem, options, MPI_COMM_WORLD, &error))
        context_fail(call->context, error.status, "%s", error.message);
    return plan;
}

static void dispatch_in_crew(Context *context, void *tool) {
    crew.context = context;
    dispatch(context, tool);
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    Network *network = crew.network = network_of(MPI_COMM_WORLD);
    if (!network) return MPI_Abort(MPI_COMM_WORLD, EXIT_BAD_INPUT);
    if (network->rank > 0 && !freopen("/dev/null", "w", stdout)) return MPI_Abort(MPI_COMM_WORLD, EXIT_BAD_INPUT);
    Tool tool = {commands, argc, argv};
    whorl_error error;
    guard_drafts();
    context_run(dispatch_in_crew, &tool, &error);
    crew_conclude(&crew, &error);
    if (error.status && network->rank == 0) fprintf(stderr, "whorl: %s\n%s", error.message, tool.quotation);
    whorl_dist_destroy(plan);
    network->destroy(network);
    MPI_Finalize();
    return error.status ? EXIT_BAD_INPUT : 0;
}
