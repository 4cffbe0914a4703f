/* whorl run --type q15: the interpreter runs the program that whorl gen would print for the --target. */
#include "cli/run_fixed.h"

#include "base/files.h"
#include "cli/array_problem.h"
#include "cli/gen.h"
#include "cli/npy.h"
#include "formula/syntax.h"
#include "plan/request.h"

static bool takes_reals(const Term *formula, Kinds kinds) {
    for (int i = 0; i < kinds.count; i++)
        if (kinds.kind[i] == WHORL_RDFT) return true;
    return formula && term_is(formula, TAKES_REAL);
}

/* NumPy has no complex integers, so their parts are a last axis. */
static Array numbers_in(Context *context, const ArrayFile *file, Array stored, bool is_real) {
    if (file->header.kind != 'i' || file->header.item_bytes != sizeof(int16_t))
        fail_on_file(context, file->path, "--type q15 takes an array of int16");
    if (!is_real && (stored.rank < 2 || stored.shape[stored.rank - 1] != 2))
        fail_on_file(context, file->path,
                     "the transform takes complex values, which in q15 are a last axis of length 2");
    if (stored.rank == 0) fail_on_file(context, file->path, "it holds one number, with no axis to transform");
    stored.rank -= !is_real;
    stored.is_real = is_real;
    array_count(context, &stored);
    return stored;
}

static const int16_t *read_samples(Context *context, const ArrayFile *file, Array stored) {
    int16_t *samples = NEW(context, int16_t, stored.count);
    array_read(context, file, &stored);
    for (int64_t i = 0; i < stored.count; i++) samples[i] = (int16_t)((const double *)stored.data)[i];
    return samples;
}

void run_in_fixed_point(Invocation *call) {
    Context *context = call->context;
    Kinds kinds = kinds_named(context, call->formula);
    const Term *formula = kinds.count ? NULL : parse_given(call, NULL);
    ArrayFile file = npy_open(context, call->options.operands[0]);
    Array stored = array_in(context, &file), in = numbers_in(context, &file, stored, takes_reals(formula, kinds)),
          out = in;
    whorl_problem problem =
        formula ? problem_of_formula(call, formula, &in, &out) : problem_of_kinds(call, kinds, &in, &out);
    problem.exact_threads = true;
    size_t bytes = 0;
    Request request = problem_request(&call->terms, problem_read(context, &problem, sizeof problem, &bytes));
    if (!out.is_real && out.rank == MAX_ARRAY_RANK) fail_on_file(context, file.path, "the result has too many axes");
    if (!out.is_real) out.shape[out.rank++] = 2;
    array_count(context, &out);
    out.data = NEW(context, int16_t, out.count);
    if (request.formula) {
        aim_at_c_target(call, &request);
        pipeline_run_once(&call->terms, &request, pipeline_rewrite(&call->terms, &request).formula,
                          read_samples(context, &file, stored), NULL, out.data);
    }
    NpyHeader header = array_header(&out);
    header.kind = 'i';
    header.item_bytes = sizeof(int16_t);
    npy_write(context, call->options.operands[1], &header, out.data, out.count);
}
