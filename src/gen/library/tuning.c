/* Times variants of each of a library's kernels through the user's compiler: first its formulas, and then the ways to
 * print the best. */
#include "gen/library/library.h"

#include "base/clock.h"
#include "base/integers.h"
#include "formula/atoms.h"
#include "formula/syntax.h"
#include "gen/codelet.h"
#include "gen/embedded.h"

#include <stdlib.h>
#include <string.h>

enum { FORMULAS_TRIED = 10, CONVOLUTIONS_TRIED = 3, LONGEST_STRIDE = 1 << 16 };

/* Less is noise, and the model's choice stays. */
static const double CLEAR_GAIN = 0.98;

typedef struct {
    const Term *kernel;
    Style style;
    const char *name;
    double seconds;
} Variant;

typedef LIST(Variant) Variants;

typedef struct {
    Library *library;
    Radix *radix;
    const Toolchain *toolchain;
} Job;

static void add_solution(Search *search, Variants *variants, Style style) {
    enum { LEVELS_NAMED = 2 };
    const Term *kernel = search_solution(search).term;
    for (int i = 0; i < variants->count; i++)
        if (variants->items[i].kernel == kernel) return;
    Text name = text_create(search->terms->context);
    for (int g = 0; g < min64(search->derivation.count, LEVELS_NAMED); g++) {
        const Option *option = &search->derivation.items[g]->options[search->derivation.items[g]->chosen];
        text_print(&name, option->choice.value > 1 ? "%s%s %lld" : "%s%s", g ? ", " : "", option->rule->name,
                   (long long)option->choice.value);
    }
    PUSH(search->terms->context, *variants, (Variant){kernel, style, name.bytes});
}

/* Each way to break the transform down; and where that is through another transform, as with Rader's, some for that. */
static Variants formulas_of(Search *search, Style style) {
    Variants variants = {0};
    add_solution(search, &variants, style);
    Goal *top = search->derivation.items[0];
    for (top->chosen = 0; top->chosen < min64(top->option_count, FORMULAS_TRIED); top->chosen++) {
        add_solution(search, &variants, style);
        Goal *inner = search->derivation.count > 1 ? search->derivation.items[1] : NULL;
        if (!inner || 2 * inner->term->widest <= top->term->widest) continue;
        for (inner->chosen = 1; inner->chosen < min64(inner->option_count, CONVOLUTIONS_TRIED); inner->chosen++)
            add_solution(search, &variants, style);
        inner->chosen = 0;
    }
    return variants;
}

static Variants styles_of(Context *context, Variant best) {

    Variants variants = {0};
    for (int i = 0; i < 2 * ORDER_COUNT; i++) {
        Variant v = best;
        v.style.order = (Order)((best.style.order + i / 2) % ORDER_COUNT);
        v.style.has_array ^= i % 2;
        v.name = formatted(context, "%s order, %s temporaries", order_names[v.style.order],
                           v.style.has_array ? "array" : "scalar");
        PUSH(context, variants, v);
    }
    return variants;
}

/* A radix is timed on one vector of transforms, at strides of so many vectors. Returns the best. */
static Variant race(Terms *t, const Job *job, Variants variants) {
    Context *context = t->context;
    const KnownKernel *known = &job->radix->known;
    Target target = {job->library->machine, known->real_bytes};
    bool is_radix = known->vec == 1;
    CodeletForm form = {{!is_radix, !is_radix}, {1, 1}, .loops = is_radix};
    Text source = text_create(context), calls = text_create(context);
    TEMPLATE(&source, "stopwatch.in", NULL);
    print_includes(&source, job->library->style.dialect);
    for (int i = 0; i < variants.count; i++) {
        const char *name = formatted(context, "variant%d", i);
        print_codelet(&source, t, &target, variants.items[i].kernel, form, &(Wishes){name, variants.items[i].style});
        text_print(&calls, "%s, ", name);
    }
    const Term *body = variants.items[0].kernel->child[0];
    TEMPLATE(&source, "tuning.in", real_type(known->real_bytes), calls.bytes,
             is_radix ? ", ptrdiff_t, ptrdiff_t, ptrdiff_t" : "",
             is_radix ? ", stride * lanes, stride * lanes, lanes" : "",
             formatted(context, "%d", plain_lanes(&target, body, 1)),
             formatted(context, "%lld", (long long)max64(body->rows, body->columns)),
             formatted(context, "%d", is_radix ? LONGEST_STRIDE : 1));
    char *next = toolchain_run(context, job->toolchain, &source, false, NULL, 0).bytes;
    Variant *best = variants.items;
    for (Variant *v = variants.items; v < variants.items + variants.count; v++) {
        v->seconds = strtod(next, &next);
        if (!(v->seconds > 0)) context_fail(context, WHORL_INVALID, "the compiled program gave no times");
        if (v->seconds < CLEAR_GAIN * best->seconds) best = v;
    }
    for (const Variant *v = variants.items; v < variants.items + variants.count; v++)
        text_print(&job->library->tuning_log, "  %c %8.1f ns  %s\n", v == best ? '*' : ' ', 1e9 * v->seconds, v->name);
    return *best;
}

static void tune_radix(Context *context, void *argument) {
    const Job *job = argument;
    Radix *radix = job->radix;
    Terms terms = {.context = context};
    Target target = {job->library->machine, radix->known.real_bytes};
    const Term *transform = ATOM(&terms, radix->known.kind, radix->known.length);
    text_print(&job->library->tuning_log, "\nf%d %s(%lld), %s\n", 8 * target.real_bytes,
               spelling_of(transform->kind)->name, (long long)radix->known.length,
               radix->known.vec > 1 ? "by itself" : "as a radix");
    Variants formulas =
        formulas_of(codelet_search(&terms, &target, transform, radix->known.vec > 1, FORMULAS_TRIED), radix->style);
    Variant best =
        race(&terms, job, styles_of(context, formulas.count == 1 ? formulas.items[0] : race(&terms, job, formulas)));
    Text text = text_create(context);
    formula_print(&text, best.kernel->child[0]);
    radix->known.body = formatted(job->library->terms->context, "%s", text.bytes);
    radix->body = formula_parse(job->library->terms, radix->known.body);
    radix->style = best.style;
}

static int compare_merit(const void *left, const void *right) {
    const Radix *a = left, *b = right;
    return (a->merit < b->merit) - (a->merit > b->merit);
}

void library_tune(Library *library, const Toolchain *toolchain, double deadline, void (*progress)(int done, int all)) {
    int count = library->radices.count, done = 0;
    qsort(library->radices.items, (size_t)count, sizeof(Radix), compare_merit);
    library->tuning_log = text_create(library->terms->context);
    text_print(
        &library->tuning_log,
        "The time of each variant, as a geometric mean over the strides. A star marks those that were chosen.\n");
    do {
        progress(done, count);
        context_run_nested(library->terms->context, tune_radix,
                           &(Job){library, &library->radices.items[done], toolchain});
    } while (++done < count && seconds_now() < deadline);
    text_print(&library->tuning_log, "\n%d of %d kernels were tuned, the most used first.\n", done, count);
}
