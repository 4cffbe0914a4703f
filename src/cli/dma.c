#include "cli/dma.h"

#include "base/drafts.h"
#include "base/files.h"
#include "base/integers.h"
#include "cli/gen.h"
#include "cli/model/prediction.h"
#include "cli/report.h"
#include "gen/dma/print.h"
#include "gen/dma/tally.h"
#include "gen/embedded.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

bool is_for_local_stores(const Invocation *call) {
    static const char *const own[] = {"kernels", "cores", "spread", "transfers"};
    static const char *const foreign[] = {"in-place", "split",    "threads",   "effort", "time-limit", "wisdom",
                                          "ranks",    "exchange", "algorithm", "chunks", "node-ranks"};
    const Options *o = &call->options;
    bool is_dma = o->platform == PLATFORM_DMA;
    if (is_dma)
        refuse_options(call->context, o, foreign, LENGTH(foreign), "does not go with --target dma");
    else
        refuse_options(call->context, o, own, LENGTH(own), "needs --target dma");
    if (is_dma && o->is_q15) context_fail(call->context, WHORL_INVALID, "--type q15 does not go with --target dma");
    return is_dma;
}

static DmaEnd end_in(Context *context, const char *option, const char *text) {
    if (!text || strcmp(text, "memory") == 0) return (DmaEnd){false};
    if (strcmp(text, "block") == 0) return (DmaEnd){true};
    if (strcmp(text, "cyclic") == 0) return (DmaEnd){true, 1};
    if (strncmp(text, "cyclic:", strlen("cyclic:")) != 0)
        context_fail(context, WHORL_INVALID, "--%s must be memory, block, cyclic or cyclic:BLOCK, not '%s'", option,
                     text);
    return (DmaEnd){true, count_in(context, formatted(context, "%s cyclic:BLOCK", option), strchr(text, ':') + 1)};
}

static DmaJob dma_job_for(Invocation *call, const Term *formula) {
    Context *context = call->context;
    const Options *o = &call->options;
    if (!call->described || !call->described->machine.local_store_bytes)
        context_fail(context, WHORL_INVALID, "--target dma needs a --machine with local_store_bytes");
    const Machine *machine = &call->described->machine;
    if (o->cores > machine->cores)
        fail_on_file(context, o->machine_file, formatted(context, "it has %d cores, not %d", machine->cores, o->cores));
    const Dialect *dialect = style_of(call).dialect;
    if (!isa_includes(machine->isa, dialect == &sse2_dialect ? ISA_AVX2 : dialect->isa))
        fail_on_file(
            context, o->machine_file,
            formatted(context, "its isa, %s, does not run --kernels %s", isa_name(machine->isa), dialect->name));
    return (DmaJob){&call->terms,
                    formula,
                    c_target_of(call, o->type),
                    call->described->dma,
                    o->cores ? o->cores : machine->cores,
                    min64(machine->local_store_bytes, o->memory_bytes ? o->memory_bytes : INT64_MAX),
                    (DmaSpread)o->spread,
                    (DmaTransfers)o->transfers,
                    {end_in(context, "from", o->from), end_in(context, "to", o->to ? o->to : o->from)}};
}

Generated generate_for_local_stores(Invocation *call, const Term *formula, const Wishes *wishes) {
    DmaJob job = dma_job_for(call, formula);
    DmaPlan plan = dma_plan_for(&job);
    return generate_dma(&job, &plan, wishes);
}

void write_dma_support(Invocation *call) {
    static const char *const names[] = {"whorl_dma.h", "whorl_dma_pthreads.h", "whorl_dma_pthreads.c"};
    const char *output = call->options.output, *slash = strrchr(output, '/');
    for (int i = 0; i < LENGTH(names); i++) {
        const char *path = formatted(call->context, "%.*s%s", slash ? (int)(slash + 1 - output) : 0, output, names[i]);
        const char *text = embedded_text(formatted(call->context, "examples/dma/%s", names[i]));
        if (access(path, F_OK) != 0) replace_file(call->context, path, &(Part){text, strlen(text)}, 1);
    }
}

static void print_bounds(const DmaJob *job, const DmaPlan *plan, const Tally *all, const Rates *rates) {
    static const double GIGA = 1e9;
    Context *context = job->terms->context;
    const Machine *machine = &job->target.machine;
    Tally busiest = tally_of(context, &plan->script, 1);
    double arithmetic = 0;
    for (int i = 0; i < plan->script.trip_count; i++) {
        Work work = work_of(context, machine, plan->passes[i].program);
        arithmetic += (double)busiest.panels[i] * predict(&work, machine, rates).arithmetic;
    }
    double of_one = (double)(busiest.moved[0][0].bytes + busiest.moved[1][0].bytes) / rates->one_core[LEVEL_MEMORY];
    double of_all = (double)(all->moved[0][0].bytes + all->moved[1][0].bytes) / rates->all_cores[LEVEL_MEMORY];
    printf("\nBounds:\n%-12s%s\n%-12s%s\n", "arithmetic", time_text(arithmetic).bytes, "memory",
           time_text(fmax(of_one, of_all) / GIGA).bytes);
}

void model_for_local_stores(Invocation *call) {
    static const char *const ways[2][2] = {{"gets from memory", "gets from stores"},
                                           {"puts to memory", "puts to stores"}};
    DmaJob job = dma_job_for(call, parse_given(call, NULL));
    DmaPlan plan = dma_plan_for(&job);
    Tally all = tally_of(call->context, &plan.script, job.cores);
    print_heading(call->context, job.formula, &job.target);
    printf("%s\n%-18s%12s%14s%10s\n", dma_summary(&job, &plan), "On all cores:", "transfers", "bytes", "mean");
    for (int i = 0; i < 4; i++) {
        Moved moved = all.moved[i / 2][i % 2];
        printf("%-18s%12lld%14lld%10lld\n", ways[i / 2][i % 2], (long long)moved.transfers, (long long)moved.bytes,
               (long long)(moved.bytes / max64(moved.transfers, 1)));
    }
    printf("%-18s%12lld\n", "barriers", (long long)all.barriers);
    print_bounds(&job, &plan, &all, &call->described->rates);
}
