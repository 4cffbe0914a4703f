#include "cli/options.h"

#include "base/integers.h"
#include "gen/c/statements.h"
#include "gen/targets.h"
#include "machine/sizes.h"

#include <getopt.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* LIST and EACH may be repeated, and LIST is also parted by commas. */
typedef enum { FLAG, TEXT, CHOICE, TARGET, PLATFORM, COUNT, INTEGERS, LENGTHS, NUMBER, SECONDS, SIZE, LIST, EACH } Sort;

typedef struct {
    const char *name;
    Sort sort;
    unsigned offset, uses;
    char letter;
    const char *const *choices;
} Option;

#define AT(member) offsetof(Options, member)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const Option table[] = {
    {"file", TEXT, AT(formula_file), FOR_FORMULAS, .letter = 'f'},
    {"type", CHOICE, AT(type), FOR_PLANS | FOR_C, .choices = WORDS("f64", "f32", "q15")},
    {"in-place", FLAG, AT(in_place), FOR_FORMULAS & ~FOR_RUN},
    {"effort", CHOICE, AT(effort), FOR_PLANS, .choices = WORDS("estimate", "measure", "patient")},
    {"time-limit", SECONDS, AT(time_limit), FOR_PLANS | FOR_SEARCH | FOR_LIBRARY | FOR_SPACE},
    {"threads", COUNT, AT(threads), FOR_PLANS | FOR_SEARCH},
    {"memory", SIZE, AT(memory_bytes), FOR_PLANS},
    {"machine", TEXT, AT(machine_file), FOR_EXPLAIN | FOR_BENCH | FOR_MODEL | FOR_MACHINE | FOR_C},
    {"wisdom", TEXT, AT(wisdom_file), FOR_PLANS},
    {"data", EACH, AT(data_files), FOR_PLANS | FOR_SEARCH},
    {"second", TEXT, AT(second_file), FOR_RUN},
    {"stage", TEXT, AT(stage), FOR_EXPLAIN},
    {"equals", TEXT, AT(equals), FOR_VERIFY},

    {"axes", INTEGERS, AT(axes), FOR_RUN},
    {"n", LENGTHS, AT(lengths), FOR_RUN},
    {"keep", LENGTHS, AT(kept), FOR_RUN},
    {"norm", CHOICE, AT(norm), FOR_RUN, .choices = WORDS("none", "divide", "ortho")},
    {"scale", NUMBER, AT(scale), FOR_RUN},
    {"shift", CHOICE, AT(shifts), FOR_RUN, .choices = WORDS("none", "in", "out", "both")},
    {"unordered", TEXT, AT(order_file), FOR_RUN},
    {"transpose", INTEGERS, AT(transposition), FOR_RUN},
    {"raw", TEXT, AT(raw_type), FOR_RUN},
    {"shape", LENGTHS, AT(raw_shape), FOR_RUN},

    {"name", TEXT, AT(name), FOR_GEN | FOR_CODELET},
    {"output", TEXT, AT(output), FOR_GEN | FOR_CODELET | FOR_LIBRARY, .letter = 'o'},
    {"target", PLATFORM, AT(target), FOR_C | FOR_RUN | FOR_EXPLAIN},
    {"no-fma", FLAG, AT(avoids_fma), FOR_C},
    {"schedule", CHOICE, AT(schedule), FOR_C, .choices = order_names},
    {"temporaries", CHOICE, AT(temporaries), FOR_C, .choices = WORDS("scalar", "array")},
    {"split", FLAG, AT(is_split), FOR_GEN | FOR_CODELET},
    {"digit-reversed", COUNT, AT(reversed_radix), FOR_GEN | FOR_CODELET},
    {"codelet", FLAG, AT(makes_codelet), FOR_CODELET},
    {"twiddles", CHOICE, AT(twiddles), FOR_CODELET, .choices = WORDS("none", "in", "out")},
    {"rotation", COUNT, AT(rotation), FOR_CODELET},
    {"strides", INTEGERS, AT(strides), FOR_CODELET},
    {"loop", FLAG, AT(loops), FOR_CODELET},
    {"distances", INTEGERS, AT(distances), FOR_CODELET},
    {"library", FLAG, AT(makes_library), FOR_LIBRARY},
    {"kinds", LIST, AT(kinds), FOR_LIBRARY},
    {"code-size", SIZE, AT(code_bytes), FOR_LIBRARY},
    {"tune", FLAG, AT(tunes), FOR_LIBRARY},
    {"cc", TEXT, AT(compiler), FOR_LIBRARY | FOR_SEARCH},
    {"run", TEXT, AT(runner), FOR_LIBRARY | FOR_SEARCH},

    {"top", LIST, AT(top), FOR_SEARCH | FOR_SPACE},
    {"bottom", LIST, AT(bottom), FOR_SEARCH | FOR_SPACE},
    {"factors", LIST, AT(factors), FOR_SEARCH | FOR_SPACE},
    {"radices", LIST, AT(radices), FOR_SEARCH | FOR_SPACE},
    {"candidate", EACH, AT(candidates), FOR_SEARCH | FOR_SPACE},
    {"strategy", CHOICE, AT(strategy), FOR_SEARCH | FOR_SPACE, .choices = WORDS("dp", "exhaustive", "random")},
    {"seed", COUNT, AT(seed), FOR_SEARCH | FOR_SPACE},
    {"space", TEXT, AT(space_file), FOR_SEARCH},
    {"list", FLAG, AT(only_lists), FOR_SEARCH},
    {"save", TEXT, AT(saved_file), FOR_SEARCH},
    {"report", TEXT, AT(report_file), FOR_SEARCH},
    {"json", FLAG, AT(wants_json), FOR_SEARCH},

    {"ranks", COUNT, AT(ranks), FOR_RANKS},
    {"from", TEXT, AT(from), FOR_RANKS | FOR_MPI},
    {"to", TEXT, AT(to), FOR_RANKS | FOR_MPI},
    {"exchange", CHOICE, AT(exchange), FOR_RANKS | FOR_MPI, .choices = WORDS("any", "alltoall", "pairwise", "shared")},
    {"algorithm", CHOICE, AT(algorithm), FOR_RANKS | FOR_MPI, .choices = WORDS("any", "transposing", "binary")},
    {"chunks", COUNT, AT(chunks), FOR_RANKS | FOR_MPI},
    {"node-ranks", COUNT, AT(node_ranks), FOR_RANKS | FOR_MPI},
    {"mpi", FLAG, AT(has_mpi), FOR_LIBRARY},

    {"kernels", TARGET, AT(target), FOR_GEN | FOR_MODEL},
    {"cores", COUNT, AT(cores), FOR_GEN | FOR_MODEL},
    {"spread", CHOICE, AT(spread), FOR_GEN | FOR_MODEL, .choices = WORDS("any", "across", "each", "stream")},
    {"transfers", CHOICE, AT(transfers), FOR_GEN | FOR_MODEL, .choices = WORDS("any", "direct", "packed")},

    {"device", CHOICE, AT(device), FOR_RUN | FOR_BENCH | FOR_VERIFY, .choices = WORDS("cpu", "cuda", "opencl")},
    {"shared-memory", SIZE, AT(shared_bytes), FOR_RUN | FOR_BENCH | FOR_VERIFY | FOR_GEN | FOR_EXPLAIN},

    {"help", FLAG, AT(wants_help), ~0U, .letter = 'h'},
    {"version", FLAG, AT(wants_version), ~0U},
};

_Static_assert(LENGTH(table) <= MAX_OPTIONS, "each option has a flag");
_Static_assert(sizeof(whorl_type) == sizeof(int), "a choice is an int");

int choose(Context *context, const char *option, const char *value, const char *const *choices) {
    Text known = text_create(context);
    for (int i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) return i;
        text_print(&known, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    context_fail(context, WHORL_INVALID, "--%s must be %s, not '%s'", option, known.bytes, value);
}

static IntegerList integers_in(Context *context, const char *option, const char *value, bool must_be_positive) {
    IntegerList list = {0};
    char *end = NULL;
    for (const char *next = value; !end || *end; next = end + 1) {
        int64_t integer = strtoll(next, &end, 10);
        if (end == next || (*end && *end != ',') || (must_be_positive && integer < 1))
            context_fail(context, WHORL_INVALID, "--%s must be %sintegers parted by commas, not '%s'", option,
                         must_be_positive ? "positive " : "", value);
        PUSH(context, list, integer);
    }
    return list;
}

int64_t count_in(Context *context, const char *option, const char *value) {
    char *end = NULL;
    int64_t count = strtoll(value, &end, 10);
    if (*end || count < 1)
        context_fail(context, WHORL_INVALID, "--%s must be one positive integer, not '%s'", option, value);
    return count;
}

static double number_in(Context *context, const char *option, const char *value, bool must_be_positive) {
    char *end = NULL;
    double number = strtod(value, &end);
    if (*end || !isfinite(number) || number == 0 || (must_be_positive && number < 0))
        context_fail(context, WHORL_INVALID, "--%s must be a %s number, not '%s'", option,
                     must_be_positive ? "positive" : "finite, non-zero", value);
    return number;
}

static int64_t size_in(Context *context, const char *option, const char *value) {
    double bytes = size_parse(value);
    if (!(bytes >= 1 && bytes <= (double)MAX_SIZE))
        context_fail(context, WHORL_INVALID, "--%s must be a size such as 256M or 2G, not '%s'", option, value);
    return (int64_t)bytes;
}

static void add_words(Context *context, WordList *list, const char *value) {
    for (const char *next = value;; next++) {
        next += strspn(next, " \t");
        size_t whole = strcspn(next, ","), length = whole;
        while (length && strchr(" \t", next[length - 1])) length--;
        PUSH(context, *list, formatted(context, "%.*s", (int)length, next));
        next += whole;
        if (!*next) return;
    }
}

/* A C target is the processor's. For another platform, the checks take the option as not given. */
static void set_platform(Context *context, Options *options, const Option *option, const char *value) {
    WordList names = {0};
    for (const char *const *name = target_names(context); *name; name++) PUSH(context, names, *name);
    int c_targets = names.count;
    static const char *const others[] = {"cuda", "opencl", "dma", NULL};
    for (int i = 0; i < LENGTH(others); i++) PUSH(context, names, others[i]);
    int chosen = choose(context, option->name, value, names.items);
    options->is_given[option - table] = chosen < c_targets;
    options->platform = chosen < c_targets ? PLATFORM_PROCESSOR : (Platform)(PLATFORM_CUDA + chosen - c_targets);
    if (chosen < c_targets) options->target = chosen;
}

static void set_option(Context *context, Options *options, const Option *option, const char *value) {
    void *field = (char *)options + option->offset;
    options->is_given[option - table] = true;
    switch (option->sort) {
    case FLAG: *(bool *)field = true; break;
    case TEXT: *(const char **)field = value; break;
    case CHOICE: *(int *)field = choose(context, option->name, value, option->choices); break;
    case TARGET: *(int *)field = choose(context, option->name, value, target_names(context)); break;
    case PLATFORM: set_platform(context, options, option, value); break;
    case COUNT: *(int *)field = (int)min64(count_in(context, option->name, value), INT32_MAX); break;
    case INTEGERS:
    case LENGTHS: *(IntegerList *)field = integers_in(context, option->name, value, option->sort == LENGTHS); break;
    case NUMBER:
    case SECONDS: *(double *)field = number_in(context, option->name, value, option->sort == SECONDS); break;
    case SIZE: *(int64_t *)field = size_in(context, option->name, value); break;
    case LIST: add_words(context, field, value); break;
    case EACH: PUSH(context, *(WordList *)field, value); break;
    }
}

void read_options(Context *context, int count, char **words, Options *options) {
    enum { FIRST_LONG = 256 };
    struct option *known = NEW(context, struct option, LENGTH(table) + 1);
    for (int i = 0; i < LENGTH(table); i++)
        known[i] = (struct option){table[i].name, table[i].sort != FLAG, NULL,
                                   table[i].letter ? table[i].letter : FIRST_LONG + i};
    for (int code = 0; (code = getopt_long(count, words, ":f:o:h", known, NULL)) != -1;) {
        const char *word = words[optind - 1];
        if (code == ':') context_fail(context, WHORL_INVALID, "%s needs a value", word);
        if (code == '?') context_fail(context, WHORL_INVALID, "unknown option in '%s'; see whorl --help", word);
        int i = 0;
        while (known[i].val != code) i++;
        set_option(context, options, &table[i], optarg);
    }
    options->is_q15 = options->type > WHORL_F32;
    if (options->is_q15) options->type = WHORL_F64;
}

void refuse_options(Context *context, const Options *options, const char *const *names, int count, const char *reason) {
    for (int i = 0; i < count; i++)
        if (is_option_given(options, names[i])) context_fail(context, WHORL_INVALID, "--%s %s", names[i], reason);
}

static void check_q15_applies(Context *context, const Options *o, Use use, const char *command) {
    static const char *const foreign[] = {"codelet", "library",   "effort", "norm",
                                          "scale",   "unordered", "raw",    "second"};
    if (!o->is_q15 && use & FOR_RUN && is_option_given(o, "type"))
        context_fail(context, WHORL_INVALID,
                     "--type does not apply to whorl run, unless it is q15: the file has its own");
    if (!o->is_q15 && !(use & FOR_C) && is_option_given(o, "target"))
        context_fail(context, WHORL_INVALID, "--target does not apply to whorl %s without --type q15", command);
    if (!o->is_q15) return;
    if (use & (FOR_VERIFY | FOR_BENCH | FOR_MODEL | FOR_MPI))
        context_fail(context, WHORL_INVALID, "--type q15 is for whorl gen, run, explain and search");
    if (use & FOR_RUN && o->memory_bytes)
        context_fail(context, WHORL_INVALID, "whorl run --type q15 holds both arrays, so --memory does not apply");
    refuse_options(context, o, foreign, LENGTH(foreign), "does not go with --type q15");
}

static void check_gpu_applies(Context *context, const Options *o, Use use, const char *command) {
    static const char *const foreign[] = {"threads", "effort",  "time-limit", "wisdom",   "machine",     "unordered",
                                          "memory",  "split",   "no-fma",     "schedule", "temporaries", "ranks",
                                          "cores",   "kernels", "spread",     "transfers"};
    if (!is_for_a_gpu(o) && o->shared_bytes) context_fail(context, WHORL_INVALID, "--shared-memory is for a GPU");
    if (!is_for_a_gpu(o)) return;
    if (use != FOR_GEN && use != FOR_EXPLAIN && o->platform)
        context_fail(
            context, WHORL_INVALID,
            "a GPU is a --target of whorl gen for a whole formula and of explain, and a --device of run, bench "
            "and verify");
    if (o->is_q15) context_fail(context, WHORL_INVALID, "a GPU takes f32 and f64, not q15");
    refuse_options(context, o, foreign, LENGTH(foreign), "does not go with a GPU");
}

void check_options_apply(Context *context, const Options *options, Use use, const char *command) {
    for (int i = 0; i < LENGTH(table); i++)
        if (options->is_given[i] && !(table[i].uses & use))
            context_fail(context, WHORL_INVALID, "--%s does not apply to whorl %s%s", table[i].name, command,
                         use != FOR_GEN                ? ""
                         : table[i].uses & FOR_CODELET ? " without --codelet"
                         : table[i].uses & FOR_LIBRARY ? " without --library"
                                                       : "");
    if (options->platform == PLATFORM_DMA && use != FOR_GEN && use != FOR_MODEL)
        context_fail(context, WHORL_INVALID, "--target dma is for whorl model, and for whorl gen of a whole formula");
    check_gpu_applies(context, options, use, command);
    check_q15_applies(context, options, use, command);
}

/* NULL if there is none. */
static const Option *option_named(const char *name) {
    for (const Option *option = table; option < table + LENGTH(table); option++)
        if (strcmp(option->name, name) == 0) return option;
    return NULL;
}

bool is_option_given(const Options *options, const char *name) { return options->is_given[option_named(name) - table]; }

bool set_option_for_space(Context *context, Options *options, const char *name, const char *value) {
    const Option *option = option_named(name);
    if (option && option->uses & FOR_SPACE) set_option(context, options, option, value);
    return option && option->uses & FOR_SPACE;
}
