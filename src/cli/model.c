/* whorl model */
#include "base/integers.h"
#include "cli/command.h"
#include "cli/dma.h"
#include "cli/model/prediction.h"
#include "cli/model/rates.h"
#include "cli/ranks/ranks.h"
#include "cli/report.h"

#include <math.h>
#include <stdio.h>

static void print_packets(const Demand *total) {
    for (int i = 0; i < PACKET_SIZES; i++) {
        double percent = round(100 * total->packets[i] / total->bytes[LEVEL_MEMORY]);
        if (percent > 0) printf(", %.0f%% in packets of %d B", percent, SMALLEST_PACKET_BYTES << i);
    }
}

static void print_bounds(const Request *request, const Work *work, const Rates *rates) {
    const Machine *machine = &request->target.machine;
    Prediction p = predict(work, machine, rates);
    double flops = nominal_flops(request->formula),
           peak = peak_flops(rates, request->target.real_bytes) * work->threads;
    printf("\nOn %d thread%s, any plan:\n", work->threads, work->threads > 1 ? "s" : "");
    if (flops > 0)
        printf("%-12s%-10s%.4g flops, counting 5 n log2(n), at the peak of %.1f GFLOP/s\n", "nominal",
               time_text(flops / peak).bytes, flops, 1e-9 * peak);
    printf("%-12s%-10s%s of input and output, in %s\n", "compulsory", time_text(p.compulsory).bytes,
           bytes_text(work->array_bytes).bytes, level_name(machine, work->array_level));
    printf("\nThis plan:\n%-12s%-10s%.0f vector operations, of which %.0f multiply\n", "arithmetic",
           time_text(p.arithmetic).bytes, work->total.operations, work->total.multiplications);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        double bytes = work->total.bytes[level];
        if (bytes == 0) continue;
        printf("%-12s%-10s%s", level_name(machine, level), time_text(p.traffic[level]).bytes, bytes_text(bytes).bytes);
        if (work->array_bytes > 0) printf(", %.1f trips", bytes / work->array_bytes);
        if (level == LEVEL_MEMORY) print_packets(&work->total);
        printf("\n");
    }
}

static void print_row(const Work *work, const Machine *machine, const Rates *rates) {
    Prediction p = predict(work, machine, rates);
    printf("%-9d%-12s%-12s%-12s%s\n", work->threads, time_text(p.arithmetic).bytes,
           time_text(p.traffic[p.slowest_level]).bytes, binding_name(&p, machine), time_text(p.seconds).bytes);
}

void command_model(Invocation *call) {
    if (is_for_local_stores(call)) {
        model_for_local_stores(call);
        return;
    }
    if (is_for_several_ranks(call)) {
        model_for_ranks(call);
        return;
    }
    Context *context = call->context;
    const Request *request = request_for(call, call->formula);
    const Machine *machine = &request->target.machine;
    int most = (int)min64(machine_cores(machine), call->options.threads ? call->options.threads : MAX_THREADS);
    LIST(Work) works = {0};
    const Term *rewritten = NULL;
    int ceiling = 0;
    do {
        ceiling = call->options.threads = (int)min64(max64(2 * ceiling, 1), most);
        Compilation compiled = pipeline_compile(&call->terms, request_for(call, call->formula));
        Work work = work_of(context, machine, &compiled.program);
        if (works.count > 0 && work.threads == works.items[works.count - 1].threads) continue;
        PUSH(context, works, work);
        rewritten = compiled.formula;
    } while (ceiling < most);
    Rates rates =
        call->described ? call->described->rates : measure_rates_for(context, machine, works.items, works.count);
    print_heading(context, rewritten, &request->target);
    print_bounds(request, &works.items[works.count - 1], &rates);
    printf("\n%-9s%-12s%-12s%-12s%s\n", "threads", "arithmetic", "traffic", "bound by", "predicted");
    for (int i = 0; i < works.count; i++) print_row(&works.items[i], machine, &rates);
}
