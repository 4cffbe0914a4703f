/* whorl explain --ranks, and whorl model --ranks */
#include "base/integers.h"
#include "cli/ranks/ranks.h"
#include "cli/report.h"
#include "formula/syntax.h"

#include <stdio.h>
#include <string.h>

static const char *line_of(Context *context, const Term *term) {
    enum { LEVELS_SHOWN = 6 };
    Text text = text_create(context);
    formula_print_outline(&text, term, LEVELS_SHOWN);
    return text.bytes;
}

static void print_legs(const Task *task, const Description *cluster, const Course *course, bool with_times) {
    Terms *t = task->terms;
    for (int at = 0; at < course->legs.count; at++) {
        const Leg *leg = &course->legs.items[at];
        ExchangeEstimate exchange = at ? estimate_exchange(task, cluster, course, at) : (ExchangeEstimate){0};
        if (at)
            printf("%-10s%-10sabout %s with %.0f partner%s\n", "exchange",
                   with_times ? time_text(exchange.seconds).bytes : "", bytes_text(exchange.bytes).bytes,
                   exchange.partners, exchange.partners > 1 ? "s" : "");
        printf("%-10s%-10s%s\n", "lies as", with_times ? time_text(estimate_leg(task, cluster, course, at)).bytes : "",
               line_of(t->context, placement_term(t, leg->entry)));
        for (int i = 0; i < leg->operations.count; i++)
            printf("%-20s%s\n", "  step", line_of(t->context, operation_term(t, &leg->operations.items[i])));
    }
}

static Task task_with(Invocation *call, int ranks) {
    return task_for(call, problem_for(call, call->formula), dist_options_for(call, WHORL_ANY_SPREAD, ranks), 0, ranks);
}

void explain_for_ranks(Invocation *call) {
    const char *stage = call->options.stage;
    if (stage && strcmp(stage, "formula") != 0)
        context_fail(call->context, WHORL_INVALID, "with --ranks, the only --stage is formula");
    Task task = task_with(call, call->options.ranks);
    Description cluster = cluster_for(call);
    Course course = course_for(&task, &cluster);
    Text formula = text_create(call->context);
    formula_print(&formula, course_term(&call->terms, &course));
    if (!stage) printf("== distributions: %s\n", course_summary(call->context, &course));
    if (!stage) print_legs(&task, &cluster, &course, false);
    printf("%s%s\n", stage ? "" : "\n== formula\n", formula.bytes);
}

static void print_row(Context *context, const char *label, const Task *task, const Description *cluster,
                      const Course *course) {
    double computing = 0;
    for (int leg = 0; leg < course->legs.count; leg++) computing += estimate_leg(task, cluster, course, leg);
    printf("%-10s%-11s%-11s%-15s%s\n", label, time_text(course->seconds).bytes, time_text(computing).bytes,
           time_text(course->seconds - computing).bytes, course_summary(context, course));
}

void model_for_ranks(Invocation *call) {
    enum { OTHERS_SHOWN = 6, FEWER_BY = 4 };
    Context *context = call->context;
    int ranks = call->options.ranks;
    Task task = task_with(call, ranks);
    Description cluster = cluster_for(call);
    const NetworkRates *net = &cluster.network;
    Courses courses = courses_for(&task, &cluster);
    printf("%-10s%s: %d ranks on a node, %g us, links of %g GB/s, ", "cluster",
           call->described ? cluster.machine.name : "assumed", net->node_ranks, net->latency_us, net->link_gbs);
    printf(net->bisection_gbs > 0 ? "bisection of %g GB/s\n" : "full bisection\n", net->bisection_gbs);
    printf("\nAll times are predicted. The best decomposition for %d ranks:\n", ranks);
    print_legs(&task, &cluster, courses.items, true);
    printf("\n%-10s%-11s%-11s%-15s%s\n", "choice", "predicted", "computing", "communicating", "decomposition");
    for (int i = 0, shown = 0; i < courses.count && shown < OTHERS_SHOWN; i++)
        if (i == 0 ||
            strcmp(course_summary(context, &courses.items[i]), course_summary(context, &courses.items[i - 1])) != 0)
            print_row(context, formatted(context, "%d", ++shown), &task, &cluster, &courses.items[i]);
    /* Grids that are given are for one number of ranks. */
    if (task.options.in.spread == WHORL_GRID || task.options.out.spread == WHORL_GRID ||
        parse_given(call, NULL)->has_directives)
        return;
    printf("\n%-10s%-11s%-11s%-15s%s\n", "ranks", "predicted", "computing", "communicating", "decomposition");
    for (int fewer = ranks; fewer > 0; fewer /= FEWER_BY) {
        task = task_with(call, fewer);
        print_row(context, formatted(context, "%d", fewer), &task, &cluster, courses_for(&task, &cluster).items);
    }
}
