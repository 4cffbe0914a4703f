/* whorl search */
#include "base/drafts.h"
#include "base/files.h"
#include "cli/gen.h"
#include "cli/ranks/ranks.h"
#include "cli/report.h"
#include "cli/search/results.h"
#include "cli/search/space_file.h"
#include "formula/syntax.h"
#include "gen/targets.h"
#include "plan/wisdom/use.h"
#include "plan/wisdom/verify.h"
#include "rules/directives.h"
#include "rules/fixed_point.h"

#include <stdio.h>
#include <string.h>

enum { BEST_SHOWN = 5, MOST_LISTED = 100000 };
static const double OPEN_SECONDS = 10, FIXED_SECONDS = 120;

typedef struct {
    Judge judge;
    Text names;
    int count;
} Lister;

static double list_one(Judge *self, const Proposal *proposal) {
    Lister *lister = (Lister *)self;
    lister->count++;
    text_print(&lister->names, "%s\n", proposal->name);
    return 0;
}

static bool has_listed_enough(Judge *self) { return ((Lister *)self)->count >= MOST_LISTED; }

static void list_space(Context *context, Space *space) {
    Lister lister = {{list_one, has_listed_enough}, text_create(context)};
    bool is_all = explore_space(context, space, STRATEGY_EXHAUSTIVE, 0, &lister.judge);
    printf("%s%d formula%s%s\n", lister.names.bytes, lister.count, lister.count > 1 ? "s" : "",
           is_all ? "" : ", and more");
}

/* That of the library's own code for the machine, unless a command is named. */
static int usual_target(const Invocation *call) {
    Isa isa = call->described ? call->described->machine.isa : machine_current(call->context).isa;
    for (int i = 0; dialects[i] && !call->options.compiler && !call->options.runner; i++)
        if (dialects[i]->isa == (call->options.is_q15 && isa > ISA_AVX2 ? ISA_AVX2 : isa)) return i;
    return 0;
}

static bool library_can_time(const Invocation *call) {
    const Options *o = &call->options;
    Isa isa = style_of(call).dialect->isa;
    return !o->compiler && !o->runner && isa != ISA_INTERPRETER &&
           isa_includes(machine_current(call->context).isa, isa) && !o->avoids_fma && !o->schedule && !o->temporaries;
}

static void check_candidates(Invocation *call, const Term *problem, const Term *const *formulas) {
    const Options *o = &call->options;
    for (int i = 0; i < o->candidates.count; i++)
        if (formulas[i]->rows != problem->rows || formulas[i]->columns != problem->columns)
            context_fail(call->context, WHORL_INVALID,
                         "the candidate '%.40s' is %lld x %lld, but the problem is %lld x %lld", o->candidates.items[i],
                         (long long)formulas[i]->rows, (long long)formulas[i]->columns, (long long)problem->rows,
                         (long long)problem->columns);
}

static WisdomEntries saved_wisdom(Context *context, const char *path) {
    const char *text = text_to_be_replaced(context, path, MAX_WISDOM_BYTES);
    return *text ? wisdom_parse(context, path, text) : (WisdomEntries){0};
}

/* Before the search, so that it is not in vain. */
static void check_outputs(Invocation *call) {
    const Options *o = &call->options;
    const char *paths[] = {o->report_file, o->saved_file};
    for (int i = 0; i < LENGTH(paths); i++) {
        if (paths[i]) check_is_no_input(call, paths[i]);
        if (paths[i] && is_replaceable(paths[i])) draft_drop(draft_create(call->context, paths[i], 0));
    }
    if (o->saved_file && o->report_file && is_same_file(o->saved_file, o->report_file))
        fail_on_file(call->context, o->saved_file, "--save and --report each need a file of their own");
    if (o->saved_file) saved_wisdom(call->context, o->saved_file);
}

static void save_winner(const Workbench *bench, const Term *problem, const char *path) {
    Invocation *call = bench->call;
    Request request = request_with(bench, problem);
    WisdomEntry entry = wisdom_for_any_layout(call->context, &request,
                                              formula_parse(&call->terms, bench->candidates.items[0].finished));
    Text alone = text_create(call->context), text = text_create(call->context);
    wisdom_print(&alone, (WisdomEntries){&entry, 1});
    /* One that is refused would spoil the file. */
    wisdom_import(call->context, "the winner", wisdom_parse(call->context, "the winner", alone.bytes));
    WisdomEntries entries = saved_wisdom(call->context, path);
    wisdom_put(call->context, &entries, entry);
    wisdom_print(&text, entries);
    replace_file(call->context, path, &(Part){text.bytes, text.length}, 1);
}

static void print_ranking(const Workbench *bench) {
    int failures = 0;
    print_heading(bench->call->context, bench->request.formula, &bench->request.target);
    printf("%-10s%d, %s%s%s\n\n", "tried", bench->candidates.count,
           bench->toolchain ? "compiled by " : "in this process", bench->toolchain ? bench->toolchain->compiler : "",
           bench->is_complete ? "" : "; stopped before the end");
    printf("%-6s%-10s%-9s%-11s%s\n", "rank", "time", "/ bound", "roundings", "candidate");
    for (int i = 0; i < bench->candidates.count; i++) {
        const Candidate *c = &bench->candidates.items[i];
        if (c->failure && failures++ < BEST_SHOWN)
            printf("%-6s%s: %s\n", "failed", formatted(bench->call->context, " %s", c->name), c->failure);
        if (c->failure || i >= BEST_SHOWN) continue;
        printf("%-6d%-10s%-9s%-11.2f%s\n", i + 1, time_text(c->seconds).bytes,
               c->bound > 0 ? formatted(bench->call->context, "%.2f", c->seconds / c->bound) : "-", c->roundings,
               c->name);
    }
}

static void give_results(const Workbench *bench, const Term *problem) {
    Invocation *call = bench->call;
    const Options *o = &call->options;
    Text json = text_create(call->context), page = text_create(call->context);
    if (o->saved_file && !bench->candidates.items[0].failure) save_winner(bench, problem, o->saved_file);
    if (o->report_file) {
        print_results_as_page(&page, bench);
        replace_file(call->context, o->report_file, &(Part){page.bytes, page.length}, 1);
    }
    if (o->wants_json) print_results_as_json(&json, bench, false);
    if (o->wants_json)
        fputs(json.bytes, stdout);
    else
        print_ranking(bench);
    if (bench->candidates.items[bench->candidates.count - 1].failure) call->exit_status = EXIT_DIFFERENT;
}

static bool has_families_in(const Options *o) {
    return o->top.count || o->bottom.count || o->factors.count || o->radices.count;
}

void command_search(Invocation *call) {
    if (is_for_several_ranks(call)) {
        search_for_ranks(call);
        return;
    }
    Context *context = call->context;
    Terms *t = &call->terms;
    Options *o = &call->options;
    bool names_candidates = o->candidates.count, names_families = has_families_in(o);
    if (o->space_file) read_space_file(context, o->space_file, o);
    if (names_candidates && !names_families) o->top = o->bottom = o->factors = o->radices = (WordList){0};
    if (names_families && !names_candidates) o->candidates = (WordList){0};
    bool has_families = has_families_in(o);
    if (has_families && o->candidates.count)
        context_fail(context, WHORL_INVALID, "--candidate does not go with --top, --bottom, --factors or --radices");
    const Term **named = NEW(context, const Term *, o->candidates.count), *problem = parse_given(call, named);
    if (!problem) problem = named[0];
    check_candidates(call, problem, named);
    bool has_imports = problem->has_imports, is_open = !has_families && !o->candidates.count;
    for (int i = 0; i < o->candidates.count; i++) has_imports |= named[i]->has_imports;
    for (int i = 0; i < o->candidates.count && o->is_q15; i++) fixed_point_divisor(t, named[i]); /* or a refusal */
    if (!is_option_given(o, "target")) o->target = usual_target(call);

    Workbench bench = {.call = call, .request = c_request_of(call, problem), .wishes = {"candidate", style_of(call)}};
    bench.request.formula = follow_directives(t, problem, &bench.request.target, o->threads, true);
    bench.time_limit = o->time_limit > 0 ? o->time_limit : is_open ? OPEN_SECONDS : FIXED_SECONDS;
    Space *space = is_open        ? open_space(t, &bench.request)
                   : has_families ? family_space(t, problem, o)
                                  : named_space(context, o->candidates.items, named, o->candidates.count);
    if (o->only_lists) {
        list_space(context, space);
        return;
    }
    check_outputs(call);
#ifndef __aarch64__
    if (dialects[o->target] == &neon_dialect && !o->compiler)
        context_fail(context, WHORL_INVALID, "--target neon needs a cross compiler in --cc, and --run");
#endif
    if (has_imports || !library_can_time(call)) bench.toolchain = toolchain_create(context, o->compiler, o->runner);
    workbench_run(&bench, space, is_open || is_option_given(o, "strategy") ? o->strategy : STRATEGY_EXHAUSTIVE);
    give_results(&bench, problem);
}
