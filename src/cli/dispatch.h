/* From a command line to one of a program's commands. */
#pragma once

#include "cli/command.h"

typedef struct {
    const char *name, *usage;
    Use use;
    int operands; /* after the formula */
    void (*run)(Invocation *);
} Command;

typedef struct {
    const Command *commands; /* ends with a NULL name */
    int count;
    char **words;
    char quotation[256]; /* the part of a formula that an error points at, with a caret */
    Invocation call;
} Tool;

/* A job whose argument is a Tool. */
void dispatch(Context *context, void *argument);
