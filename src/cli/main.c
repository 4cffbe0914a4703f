#include "base/integers.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/help.h"
#include "formula/syntax.h"
#include "machine/sizes.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct option long_options[] = {
    {"file", required_argument, NULL, 'f'},
    {"type", required_argument, NULL, 't'},
    {"in-place", no_argument, NULL, 'p'},
    {"effort", required_argument, NULL, 'e'},
    {"time-limit", required_argument, NULL, 'l'},
    {"stage", required_argument, NULL, 's'},
    {"equals", required_argument, NULL, 'q'},
    {"axes", required_argument, NULL, 'a'},
    {"n", required_argument, NULL, 'n'},
    {"keep", required_argument, NULL, 'k'},
    {"norm", required_argument, NULL, 'o'},
    {"scale", required_argument, NULL, 'c'},
    {"shift", required_argument, NULL, 'i'},
    {"unordered", required_argument, NULL, 'u'},
    {"transpose", required_argument, NULL, 'r'},
    {"threads", required_argument, NULL, 'j'},
    {"memory", required_argument, NULL, 'm'},
    {"raw", required_argument, NULL, 'w'},
    {"shape", required_argument, NULL, 'z'},
    {"machine", required_argument, NULL, 'M'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

typedef struct {
    const char *name, *usage;
    const char *options; /* their letters in long_options; with f, it takes a formula */
    int operands;
    void (*run)(Invocation *);
} Command;

static const Command commands[] = {
    {"run", "run FORMULA IN.npy OUT.npy", "jfelankociurmwz", 2, command_run},
    {"explain", "explain FORMULA", "jftpelsMm", 0, command_explain},
    {"verify", "verify FORMULA [--equals FORMULA]", "jftpelqm", 0, command_verify},
    {"bench", "bench FORMULA", "jftpelMm", 0, command_bench},
    {"model", "model FORMULA", "jftpelMm", 0, command_model},
    {"machine", "machine", "M", 0, command_machine},
};

typedef struct {
    int count;
    char **words;
    char quotation[256]; /* the part of a formula that an error points at, with a caret */
    Invocation call;
} Tool;

static int choose(Context *context, const char *option, const char *value, const char *const *choices, int count) {
    Text known = text_create(context);
    for (int i = 0; i < count; i++) {
        if (strcmp(value, choices[i]) == 0) return i;
        text_print(&known, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", choices[i]);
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

static int count_in(Context *context, const char *option, const char *value) {
    char *end = NULL;
    int64_t count = strtoll(value, &end, 10);
    if (*end || count < 1)
        context_fail(context, WHORL_INVALID, "--%s must be one positive integer, not '%s'", option, value);
    return (int)min64(count, INT32_MAX);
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

static void set_option(Context *context, Options *o, int letter, const char *value) {
    static const char *const types[] = {[WHORL_F64] = "f64", [WHORL_F32] = "f32"};
    static const char *const efforts[] = {
        [WHORL_ESTIMATE] = "estimate", [WHORL_MEASURE] = "measure", [WHORL_PATIENT] = "patient"};
    static const char *const norms[] = {[WHORL_UNSCALED] = "none", [WHORL_DIVIDE] = "divide", [WHORL_ORTHO] = "ortho"};
    static const char *const shifts[] = {"none", "in", "out", "both"};
    switch (letter) {
    case 'f': o->formula_file = value; break;
    case 't': o->type = choose(context, "type", value, types, LENGTH(types)); break;
    case 'p': o->in_place = true; break;
    case 'e': o->effort = choose(context, "effort", value, efforts, LENGTH(efforts)); break;
    case 's': o->stage = value; break;
    case 'q': o->equals = value; break;
    case 'a': o->axes = integers_in(context, "axes", value, false); break;
    case 'r': o->transposition = integers_in(context, "transpose", value, false); break;
    case 'j': o->threads = count_in(context, "threads", value); break;
    case 'n': o->lengths = integers_in(context, "n", value, true); break;
    case 'k': o->kept = integers_in(context, "keep", value, true); break;
    case 'o': o->norm = choose(context, "norm", value, norms, LENGTH(norms)); break;
    case 'c': o->scale = number_in(context, "scale", value, false); break;
    case 'i': o->shifts = choose(context, "shift", value, shifts, LENGTH(shifts)); break;
    case 'u': o->order_file = value; break;
    case 'm': o->memory_bytes = size_in(context, "memory", value); break;
    case 'w': o->raw_type = value; break;
    case 'z': o->raw_shape = integers_in(context, "shape", value, true); break;
    case 'M': o->machine_file = value; break;
    default: o->time_limit = number_in(context, "time-limit", value, true);
    }
}

/* False if it was only asked for help or its version. given gets the letters of the options. */
static bool read_options(Context *context, Tool *tool, Text *given) {
    for (int letter = 0; (letter = getopt_long(tool->count, tool->words, ":f:h", long_options, NULL)) != -1;) {
        const char *word = tool->words[optind - 1];
        if (letter == ':') context_fail(context, WHORL_INVALID, "%s needs a value", word);
        if (letter == '?') context_fail(context, WHORL_INVALID, "unknown option in '%s'; see whorl --help", word);
        if (letter == 'h') fputs(help_text, stdout);
        if (letter == 'v') printf("whorl %s\n", whorl_version());
        if (letter == 'h' || letter == 'v') return false;
        set_option(context, &tool->call.options, letter, optarg);
        text_print(given, "%c", letter);
    }
    return true;
}

static const Command *command_named(Context *context, const char *name, const char *given) {
    for (const Command *command = commands; command < commands + LENGTH(commands); command++) {
        if (strcmp(name, command->name) != 0) continue;
        for (const struct option *option = long_options; option->name; option++)
            if (strchr(given, option->val) && !strchr(command->options, option->val))
                context_fail(context, WHORL_INVALID, "--%s does not apply to whorl %s", option->name, name);
        return command;
    }
    context_fail(context, WHORL_INVALID, "unknown command '%s'; see whorl --help", name);
}

/* Runs while the text that the error points into is still there. */
static void quote_error(void *object) {
    enum { AROUND = 50 };
    Tool *tool = *(Tool **)object;
    const Context *context = tool->call.context;
    if (!context->error->column || !context->text) return;
    const char *start = context->cursor;
    int before = 0;
    for (; start > context->text && start[-1] != '\n' && (context->cursor - start < AROUND || (*start & 0xC0) == 0x80);
         start--)
        before += (start[-1] & 0xC0) != 0x80;
    int length = (int)strcspn(start, "\r\n");
    for (length = length < 2 * AROUND ? length : 2 * AROUND; (start[length] & 0xC0) == 0x80 && length > 0;) length--;
    snprintf(tool->quotation, sizeof tool->quotation, "  %.*s\n  %*s^\n", length, start, before, "");
    for (char *c = tool->quotation; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n') *c = ' ';
}

static void dispatch(Context *context, void *argument) {
    Tool *tool = argument;
    Invocation *call = &tool->call;
    *call = (Invocation){.context = context, .terms.context = context};
    *(Tool **)context_owned(context, sizeof(Tool *), quote_error) = tool;
    Text given = text_create(context);
    if (!read_options(context, tool, &given)) return;
    if (optind == tool->count) context_fail(context, WHORL_INVALID, "no command; see whorl --help");
    if (strcmp(tool->words[optind], "help") == 0) {
        fputs(help_text, stdout);
        return;
    }
    const Command *command = command_named(context, tool->words[optind++], given.bytes);
    bool formula_is_operand = strchr(command->options, 'f') && !call->options.formula_file;
    if (tool->count - optind != command->operands + formula_is_operand)
        context_fail(context, WHORL_INVALID, "usage: whorl %s", command->usage);
    if (formula_is_operand) call->formula = tool->words[optind++];
    if (call->options.formula_file)
        call->formula = read_text_file(context, call->options.formula_file, MAX_FORMULA_BYTES);
    if (call->options.machine_file) call->described = read_description(context, call->options.machine_file);
    call->options.operands = tool->words + optind;
    command->run(call);
    if (fflush(stdout) != 0) context_fail(context, WHORL_INVALID, "cannot write the output: %s", strerror(errno));
}

int main(int argc, char **argv) {
    Tool tool = {.count = argc, .words = argv};
    whorl_error error;
    if (context_run(dispatch, &tool, &error) == WHORL_OK) return tool.call.exit_status;
    fprintf(stderr, "whorl: %s\n%s", error.message, tool.quotation);
    return EXIT_BAD_INPUT;
}
