#include "cli/dispatch.h"
#include "cli/openblas.h"
#include "cli/signals.h"

#include <stdio.h>

/* --codelet and --library choose the two after gen. */
static const Command commands[] = {
    {"run", "run FORMULA IN.npy OUT.npy", FOR_RUN, 2, command_run},
    {"explain", "explain FORMULA", FOR_EXPLAIN, 0, command_explain},
    {"verify", "verify FORMULA [--equals FORMULA]", FOR_VERIFY, 0, command_verify},
    {"bench", "bench FORMULA", FOR_BENCH, 0, command_bench},
    {"model", "model FORMULA", FOR_MODEL, 0, command_model},
    {"machine", "machine", FOR_MACHINE, 0, command_machine},
    {"search", "search FORMULA", FOR_SEARCH, 0, command_search},
    {"gen", "gen FORMULA [--name NAME] [-o FILE.c]", FOR_GEN, 0, command_gen},
    {"gen --codelet", "gen --codelet FORMULA [--name NAME] [-o FILE.c]", FOR_CODELET, 0, command_gen},
    {"gen --library", "gen --library -o FOLDER", FOR_LIBRARY, 0, command_library},
    {0},
};

int main(int argc, char **argv) {
    Tool tool = {commands, argc, argv};
    whorl_error error;
    guard_drafts();
    blas_lend(load_openblas);
    if (context_run(dispatch, &tool, &error) == WHORL_OK) return tool.call.exit_status;
    fprintf(stderr, "whorl: %s\n%s", error.message, tool.quotation);
    return EXIT_BAD_INPUT;
}
