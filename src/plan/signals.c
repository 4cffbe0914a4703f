#include "plan/signals.h"

#include "base/integers.h"
#include "base/text.h"
#include "formula/wavelet_filters.h"
#include "formula/wavelets.h"
#include "plan/problem.h"

#include <math.h>
#include <string.h>

whorl_problem *signal_options(Context *context, const whorl_problem *given, size_t bytes) {
    if (!given) return NEW(context, whorl_problem, 1);
    check_version(context, "the options", given, bytes, sizeof *given);
    if (given->formula || given->data || given->kind || given->n[0] || given->norm || given->unordered ||
        given->opposite_sign)
        context_fail(context, WHORL_INVALID,
                     "the options can have no kind, n, norm, unordered, opposite_sign, formula or data");
    return COPY(context, whorl_problem, given, 1);
}

void state_signal(Context *context, const char *formula, whorl_data data, whorl_problem *problem) {
    whorl_data *list = NEW(context, whorl_data, 2);
    *list = data;
    problem->formula = formula;
    problem->data = data.name ? list : NULL;
}

void plan_signal(Context *context, whorl_plan **plan, const whorl_problem *problem) {
    whorl_error error;
    if (!whorl_plan_create(plan, problem, &error)) return;
    /* The place would be in a text that the caller has not seen. */
    context_fail(context, error.status, "%s",
                 error.column ? strstr(error.message, ": ") + strlen(": ") : error.message);
}

typedef struct {
    whorl_plan **plan;
    const void *given;
    const whorl_problem *options;
    size_t options_size;
} Call;

static whorl_problem *checked_options(Context *context, const Call *call) {
    if (call->plan) *call->plan = NULL;
    if (!call->plan || !call->given)
        context_fail(context, WHORL_INVALID, "the place for the plan, or its description, is NULL");
    return signal_options(context, call->options, call->options_size);
}

void state_convolution(Context *context, const whorl_convolution *c, whorl_problem *options) {
    check_enumerator(context, "mode", c->mode, WHORL_CIRCULAR);
    int rank = LENGTH(c->n);
    while (rank > 1 && !c->n[rank - 1] && !c->k[rank - 1]) rank--;
    Text axes = text_create(context);
    int64_t taps = 1;
    for (int i = 0; i < rank; i++) {
        if (rank > 1 && (!c->n[i] || !c->k[i]))
            context_fail(context, WHORL_INVALID, "%s[%d] is 0, but the convolution has %d axes", c->n[i] ? "k" : "n", i,
                         rank);
        taps = checked_product(context, taps, sliding_for(context, (Mode)c->mode, c->n[i], c->k[i]).taps);
        text_print(&axes, ", %s(%lld,%lld)", mode_names[c->mode], (long long)c->n[i], (long long)c->k[i]);
    }
    const char *kernel = c->kernel
                             ? "kernel_values"
                             : formatted(context, "second(%s(%lld))", c->is_complex ? "I" : "real", (long long)taps);
    state_signal(context, formatted(context, "%s(%s%s)", c->correlate ? "CORR" : "CONV", kernel, axes.bytes),
                 (whorl_data){c->kernel ? kernel : NULL, c->kernel, taps, c->is_complex}, options);
}

static void plan_convolution(Context *context, void *argument) {
    const Call *call = argument;
    whorl_problem *options = checked_options(context, call);
    state_convolution(context, call->given, options);
    plan_signal(context, call->plan, options);
}

whorl_status whorl_plan_convolution_sized(whorl_plan **plan, const whorl_convolution *convolution,
                                          const whorl_problem *options, size_t options_size, whorl_error *error) {
    return context_run(plan_convolution, &(Call){plan, convolution, options, options_size}, error);
}

static const char *known_wavelet(Context *context, const char *name) {
    if (!wavelet_filters(&(Terms){context}, name, strlen(name), false))
        context_fail(context, WHORL_INVALID, "unknown wavelet '%.40s'; the named ones are " KNOWN_WAVELETS, name);
    return name;
}

static const char *known_mode(Context *context, const char *mode) {
    for (int i = 0; i < BORDER_COUNT; i++)
        if (!mode || strcmp(mode, border_names[i]) == 0) return border_names[i];
    context_fail(context, WHORL_INVALID, "unknown mode '%.40s'; the modes are " KNOWN_BORDERS, mode);
}

/* They are written out, so that rules can factor them, and plans are cached. */
static const char *own_filters(Context *context, const whorl_wavelet *w) {
    enum { MOST_TAPS = 1 << 12 };
    if (!w->low || !w->high || w->taps < 1)
        context_fail(context, WHORL_INVALID, "a wavelet needs a name, or two filters that are not empty");
    if (w->taps > MOST_TAPS)
        context_fail(context, WHORL_TOO_LARGE, "a wavelet's filters have at most %d taps", MOST_TAPS);
    Text text = text_create(context);
    for (int64_t i = 0; i < 2 * w->taps; i++) {
        double tap = (i < w->taps ? w->low : w->high)[i % w->taps];
        if (!isfinite(tap)) context_fail(context, WHORL_INVALID, "a wavelet's taps must be finite");
        text_print(&text, i ? "," : "diag(");
        number_print(&text, (Number[]){number_decimal(tap, 0)});
    }
    return formatted(context, "%s)", text.bytes);
}

static void plan_wavelet(Context *context, void *argument) {
    const Call *call = argument;
    const whorl_wavelet *w = call->given;
    whorl_problem *options = checked_options(context, call);
    if (w->name && (w->low || w->high))
        context_fail(context, WHORL_INVALID, "a wavelet has a name or filters, not both");
    const char *transform = formatted(context, "%s(%s, %s, %d, %lld%s)", w->inverse ? "IDWT" : "DWT",
                                      w->name ? known_wavelet(context, w->name) : own_filters(context, w),
                                      known_mode(context, w->mode), w->levels ? w->levels : 1, (long long)w->n[0],
                                      w->n[1] ? formatted(context, ", %lld", (long long)w->n[1]) : "");
    options->formula = transform;
    plan_signal(context, call->plan, options);
}

whorl_status whorl_plan_wavelet_sized(whorl_plan **plan, const whorl_wavelet *wavelet, const whorl_problem *options,
                                      size_t options_size, whorl_error *error) {
    return context_run(plan_wavelet, &(Call){plan, wavelet, options, options_size}, error);
}
