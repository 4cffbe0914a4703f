/* Chooses a library's codelets: lowers the samples, adds what they miss most for its size, and does so again. */
#include "gen/library/library.h"

#include "base/integers.h"
#include "formula/syntax.h"
#include "plan/row_sums.h"

#include <stdlib.h>

enum { ROUNDS = 4 };

typedef struct {
    Witness witness;
    Library *library;
    Map forms;
    int sample;
    double share;     /* of the samples' time, for each operation of this one */
    const Term *body; /* or while the forms of one radix are made: it, and the first and last that it was tried in */
    Form *first, *last;
} Selector;

int64_t codelet_bytes(Context *context, const Block *block, Style style) {
    /* Measured with GCC and Clang at -O2, and rounded up. An access has its offset to fetch, and a long block spills.
     */
    enum { FUNCTION = 128, OPERATION = 7, ACCESS = 7, LANE_BY_LANE = 16, UNFUSED = 6, WITHOUT_SPILLS = 40, SPILL = 3 };
    Block printed = block_in_style(context, block, style);
    int64_t bytes =
        FUNCTION + SPILL * max64(printed.ops.count - WITHOUT_SPILLS, 0) * (1 + (style.order != ORDER_DEPTH));
    for (const Op *op = printed.ops.items; op < printed.ops.items + printed.ops.count; op++) {
        bytes += OPERATION + (op->opcode >= OP_FMA && (style.avoids_fma || !style.dialect->has_fma) ? UNFUSED : 0);
        if (op->opcode == OP_CONSTANT) bytes += block_vector_bytes(&printed) / 2;
        if (!is_access(op)) continue;
        bool is_by_lane =
            style.dialect->isa < ISA_AVX2 && (op->operand[0] != NONE || !is_plain_width(op->access.lanes));
        bytes += ACCESS * (accesses_data(op) + (op->access.index_stream != NONE)) +
                 is_by_lane * LANE_BY_LANE * printed.lanes;
    }
    return bytes;
}

static Block lasting_copy(Context *context, const Block *block) {
    Block copy = *block;
    copy.ops.items = COPY(context, Op, block->ops.items, block->ops.count);
    for (Op *op = copy.ops.items; op < copy.ops.items + copy.ops.count; op++)
        if (op->opcode == OP_CONSTANT) op->constant = COPY(context, double, op->constant, block->lanes);
    return copy;
}

/* A form that only one sample wants is unlikely to serve any other problem. */
static void saw(Witness *self, const Term *body, const Block *block, uint64_t key, double gain) {
    Selector *s = (Selector *)self;
    Library *library = s->library;
    Context *context = library->terms->context;
    void **place = map_place(context, &s->forms, key);
    if (!*place) *place = COPY(context, Form, (&(Form){key, .last_sample = NONE}), 1);
    Form *form = *place;
    form->samples += form->last_sample != s->sample;
    form->last_sample = s->sample;
    form->gain += gain * s->share;
    if (body == s->body) s->last = form;
    if (!s->first) s->first = form;
    if (form->block.ops.count || (form->samples < 2 && body != s->body)) return;
    form->block = lasting_copy(context, block);
    form->style = style_for(library, body, block->real_bytes);
    form->bytes = codelet_bytes(context, block, form->style);
    form->length = body->columns;
    PUSH(context, library->forms, form);
}

typedef struct {
    Library *library;
    Sample *sample;
} Job;

static Request request_for(Context *context, const Job *job) {
    Target target = {job->library->machine, job->sample->real_bytes};
    target.machine.catalogue = &job->library->catalogue;
    return contiguous_request(context, target, job->sample->formula, job->sample->in_place);
}

static void plan_sample(Context *context, void *argument) {
    const Job *job = argument;
    Terms terms = terms_extending(context, job->library->terms);
    Request request = request_for(context, job);
    Compilation compiled = pipeline_rewrite(&terms, &request);
    Text text = text_create(context);
    formula_print(&text, compiled.formula);
    job->sample->finished = formula_parse(job->library->terms, text.bytes);
    job->sample->cycles = compiled.cost.cycles;
}

/* Its tables are never written, so any entries will do. */
static const double *made_up_sums(const RowSummer *self, const Term *term) {
    double *sums = NEW(((const CompilingSummer *)self)->terms->context, double, 2 * term->rows);
    for (int64_t i = 0; i < 2 * term->rows; i++) sums[i] = (double)(i + 2);
    return sums;
}

static void lower_sample(Context *context, void *argument) {
    const Job *job = argument;
    Terms terms = terms_extending(context, job->library->terms);
    Request request = request_for(context, job);
    CompilingSummer summer = {{made_up_sums}, &terms};
    lower_formula(&terms, &request.target, job->sample->finished, &request.arrays, &summer.summer);
}

/* Each radix has the form that stands in for all others. A kernel that fills its own lanes is also wanted as it is. */
static void add_essential_forms(Selector *s) {
    Library *library = s->library;
    for (const Radix *radix = library->radices.items; radix < library->radices.items + library->radices.count;
         radix++) {
        const Term *alone = kernel(library->terms, radix->body);
        s->body = radix->body;
        s->first = NULL;
        context_run_nested(library->terms->context, lower_sample,
                           &(Job){library, &(Sample){alone, alone, radix->known.real_bytes}});
        if (!s->first) context_fail(library->terms->context, WHORL_INTERNAL, "internal error: a radix has no kernel");
        s->last->is_essential = true;
        s->first->is_essential |= radix->known.vec > 1;
    }
    s->body = NULL;
}

static int compare_worth(const void *left, const void *right) {
    const Form *a = *(Form *const *)left, *b = *(Form *const *)right;
    double first = a->gain / (double)a->bytes, second = b->gain / (double)b->bytes;
    return first != second ? (first < second) - (first > second) : (a->key > b->key) - (a->key < b->key);
}

static void never_called(const uintptr_t *at, const int64_t *words, int64_t trips) {}

/* Keeps the chosen forms that are still used, and adds the worthiest others up to so many bytes. Returns the sum. */
static int64_t choose_up_to(Library *library, int64_t most) {
    Form **forms = library->forms.items;
    int64_t bytes = 0;
    for (int i = 0; i < library->forms.count; i++) {
        forms[i]->is_chosen = forms[i]->is_essential || (forms[i]->is_chosen && forms[i]->gain > 0);
        bytes += forms[i]->is_chosen ? forms[i]->bytes : 0;
    }
    qsort((void *)forms, (size_t)library->forms.count, sizeof(Form *), compare_worth);
    LIST(KeyedCodelet) keys = {0};
    for (int i = 0; i < library->forms.count; i++) {
        bool joins = !forms[i]->is_chosen && forms[i]->gain > 0 && bytes + forms[i]->bytes <= most;
        bytes += joins ? forms[i]->bytes : 0;
        forms[i]->is_chosen |= joins;
        forms[i]->gain = 0;
        if (forms[i]->is_chosen) PUSH(library->terms->context, keys, (KeyedCodelet){forms[i]->key, never_called});
    }
    if (keys.count) qsort(keys.items, (size_t)keys.count, sizeof(KeyedCodelet), compare_keys);
    library->catalogue.codelets = keys.items;
    library->catalogue.codelet_count = keys.count;
    return bytes;
}

void library_choose_codelets(Library *library) {
    enum { LEAST_BYTES_OF_COPIES = 8 << 10 };
    Context *context = library->terms->context;
    Selector s = {{saw}, library};
    KnownKernel *known = NEW(context, KnownKernel, library->radices.count);
    for (int i = 0; i < library->radices.count; i++) known[i] = library->radices.items[i].known;
    library->catalogue = (Catalogue){.kernels = known, .kernel_count = library->radices.count, .witness = &s.witness};
    add_essential_forms(&s);
    int64_t least = choose_up_to(library, 0), most = library->most_bytes;
    if (least + LEAST_BYTES_OF_COPIES > most)
        context_fail(context, WHORL_INVALID, "--code-size is too small: these kinds and types need at least %lldK",
                     (long long)ceiling_division(least + LEAST_BYTES_OF_COPIES, 1 << 10));
    for (int i = 0; i < library->samples.count; i++)
        context_run_nested(context, plan_sample, &(Job){library, &library->samples.items[i]});
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < library->samples.count; i++) {
            Sample *sample = &library->samples.items[s.sample = i];
            s.share = sample->weight / sample->cycles;
            context_run_nested(context, lower_sample, &(Job){library, sample});
        }
        for (int i = 0; i < library->forms.count; i++) library->forms.items[i]->last_sample = NONE;
        library->bytes = choose_up_to(library, least + (most - least) * round / ROUNDS);
    }
    library->catalogue.witness = NULL;
}
