/* Chooses the kernels that a library's plans may use: those that free plans use most for their size. */
#include "gen/library/library.h"

#include "base/integers.h"
#include "formula/syntax.h"
#include "gen/codelet.h"

#include <stdlib.h>

/* A radix is needed in about so many forms: with twiddles, transposing, padded, and so on. */
enum { FORMS_OF_A_RADIX = 11, LARGEST_ESSENTIAL = 8 };
/* Of the bytes; the rest is for copies. */
static const double KERNELS_SHARE = 0.9;

static Radix *radix_for(Library *library, const Term *transform, int vec, int real_bytes) {
    for (Radix *r = library->radices.items; r < library->radices.items + library->radices.count; r++)
        if (r->known.kind == transform->kind && r->known.length == transform->param[0] && r->known.vec == vec &&
            r->known.real_bytes == real_bytes)
            return r;
    PUSH(library->terms->context, library->radices,
         (Radix){{real_bytes, vec, transform->kind, transform->param[0]}, .style = library->style});
    return &library->radices.items[library->radices.count - 1];
}

typedef struct {
    Library *library;
    const Sample *sample;
    Radix *radix;
    int64_t bytes;
} Job;

static void tally_sample(Context *context, void *argument) {
    const Job *job = argument;
    Terms terms = terms_extending(context, job->library->terms);
    Request request = contiguous_request(context, (Target){job->library->machine, job->sample->real_bytes},
                                         job->sample->formula, job->sample->in_place);
    const Search *search = pipeline_rewrite(&terms, &request).search;
    for (int g = 0, kernel_depth = INT32_MAX; g < search->derivation.count; g++) {
        const Goal *goal = search->derivation.items[g];
        if (goal->depth > kernel_depth) continue;
        bool is_kernel = goal->setting.in_kernel && is_transform(goal->term);
        kernel_depth = is_kernel ? goal->depth : INT32_MAX;
        if (is_kernel)
            radix_for(job->library, goal->term, goal->setting.vec, job->sample->real_bytes)->merit +=
                job->sample->weight;
    }
}

/* Gives it the model's choice of body, and finds the bytes of all its forms. */
static void size_radix(Context *context, void *argument) {
    Job *job = argument;
    KnownKernel *known = &job->radix->known;
    Terms terms = {.context = context};
    Target target = {job->library->machine, known->real_bytes};
    const Term *finished =
        search_solution(codelet_search(&terms, &target, ATOM(&terms, known->kind, known->length), known->vec > 1, 1))
            .term;
    Text text = text_create(context);
    formula_print(&text, finished->child[0]);
    known->body = formatted(job->library->terms->context, "%s", text.bytes);
    Request request = contiguous_request(context, target, finished, false);
    Program program = pipeline_lower(&terms, &request, finished);
    job->bytes = codelet_bytes(context, &program.first->kernel->block, job->library->style) *
                 (known->vec > 1 ? 1 : FORMS_OF_A_RADIX);
}

typedef struct {
    Radix radix;
    int64_t bytes;
    int place;
} Ranked;

/* With these, every length has a plan that needs no others. */
static bool is_essential(const KnownKernel *k) {
    return k->kind <= TERM_IRDFT && k->vec == 1 &&
           k->length <= (k->kind <= TERM_IDFT ? LARGEST_ESSENTIAL : LARGEST_ESSENTIAL / 2) && k->length != 6;
}

static int compare_worth(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    double first = a->radix.merit / (double)a->bytes, second = b->radix.merit / (double)b->bytes;
    int by_need = is_essential(&b->radix.known) - is_essential(&a->radix.known);
    return by_need ? by_need : first != second ? (first < second) - (first > second) : a->place - b->place;
}

void library_choose_radices(Library *library) {
    Context *context = library->terms->context;
    for (int i = 0; i < library->samples.count; i++)
        context_run_nested(context, tally_sample, &(Job){library, &library->samples.items[i]});
    for (int i = 0, used = library->radices.count; i < used; i++) {
        KnownKernel like = library->radices.items[i].known;
        for (like.length = 2; like.length <= LARGEST_ESSENTIAL; like.length++)
            if (is_essential(&like))
                radix_for(library, ATOM(library->terms, like.kind, like.length), 1, like.real_bytes);
    }
    int count = library->radices.count;
    Ranked *ranked = NEW(context, Ranked, count);
    for (int i = 0; i < count; i++) {
        Job job = {library, .radix = &library->radices.items[i]};
        context_run_nested(context, size_radix, &job);
        ranked[i] = (Ranked){*job.radix, job.bytes, i};
    }
    qsort(ranked, (size_t)count, sizeof *ranked, compare_worth);
    library->radices.count = 0;
    for (int64_t i = 0, bytes = 0; i < count; i++) {
        if (!is_essential(&ranked[i].radix.known) &&
            (double)(bytes + ranked[i].bytes) > KERNELS_SHARE * (double)library->most_bytes)
            continue;
        bytes += ranked[i].bytes;
        ranked[i].radix.body = formula_parse(library->terms, ranked[i].radix.known.body);
        PUSH(context, library->radices, ranked[i].radix);
    }
}

Style style_for(const Library *library, const Term *body, int real_bytes) {
    for (int i = 0; i < library->radices.count; i++)
        if (library->radices.items[i].body == body && library->radices.items[i].known.real_bytes == real_bytes)
            return library->radices.items[i].style;
    return library->style;
}
