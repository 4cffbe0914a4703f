#include "cli/dispatch.h"

#include "base/files.h"
#include "cli/array_problem.h"
#include "cli/help.h"
#include "cli/operands.h"
#include "formula/operands.h"
#include "formula/syntax.h"
#include "plan/wisdom/verify.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const Command *command_named(Context *context, const Command *commands, const char *name, const Options *o) {
    for (const Command *command = commands; command->name; command++)
        if (strcmp(name, command->name) == 0)
            return command + (command->use != FOR_GEN ? 0 : o->makes_library ? 2 : o->makes_codelet);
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

static void run_command(Context *context, Tool *tool) {
    Invocation *call = &tool->call;
    Options *o = &call->options;
    if (optind == tool->count) context_fail(context, WHORL_INVALID, "no command; see whorl --help");
    const Command *command = command_named(context, tool->commands, tool->words[optind++], o);
    check_options_apply(context, o, command->use, command->name);
    bool formula_is_operand = command->use & FOR_FORMULAS && !o->formula_file;
    if (tool->count - optind != command->operands + formula_is_operand)
        context_fail(context, WHORL_INVALID, "usage: whorl %s", command->usage);
    if (formula_is_operand) call->formula = tool->words[optind++];
    if (formula_is_operand && strchr(call->formula, '.') && !strchr(call->formula, '(') &&
        access(call->formula, F_OK) == 0)
        fail_on_file(context, call->formula, "a formula in a file needs -f before it");
    if (o->formula_file) call->formula = read_text_file(context, o->formula_file, MAX_FORMULA_BYTES);
    if (command->use & FOR_PLANS || command->use & FOR_SEARCH)
        load_data(call, command->use & (FOR_EXPLAIN | FOR_VERIFY | FOR_BENCH | FOR_MODEL));
    if (command->use & (FOR_GEN | FOR_CODELET) && strstr(call->formula, "data"))
        with_its_data(&call->terms, parse_given(call, NULL));
    /* These commands hand the text to the library, which knows no file's name. */
    if (o->formula_file && (command->use & ~FOR_MPI) < FOR_SEARCH && !kinds_named(context, call->formula).count)
        parse_given(call, NULL);
    if (o->machine_file) call->described = read_description(context, o->machine_file);
    if (o->wisdom_file)
        wisdom_import(context, o->wisdom_file,
                      wisdom_parse(context, o->wisdom_file, read_text_file(context, o->wisdom_file, MAX_WISDOM_BYTES)));
    o->operands = tool->words + optind;
    command->run(call);
}

void dispatch(Context *context, void *argument) {
    Tool *tool = argument;
    Invocation *call = &tool->call;
    *call = (Invocation){.context = context, .terms.context = context};
    *(Tool **)context_owned(context, sizeof(Tool *), quote_error) = tool;
    Options *o = &call->options;
    read_options(context, tool->count, tool->words, o);
    if (o->wants_version) printf("whorl %s\n", whorl_version());
    if (o->wants_help || (optind < tool->count && strcmp(tool->words[optind], "help") == 0))
        print_help();
    else if (!o->wants_version)
        run_command(context, tool);
    if (fflush(stdout) != 0) context_fail(context, WHORL_INVALID, "cannot write the output: %s", strerror(errno));
}
