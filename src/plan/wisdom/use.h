/* What planning takes from the process's wisdom, and adds to it. */
#pragma once

#include "plan/pipeline.h"
#include "plan/wisdom/format.h"

/* The entries that may serve the request's formula or its parts. Later ones take precedence. */
WisdomEntries wisdom_find(Context *context, const Request *request);

/* Their formulas need a deep stack. Returns whether they settle the whole plan, which then times nothing. */
bool wisdom_apply(Terms *t, Request *request, WisdomEntries found);

/* Both. */
void wisdom_consult(Terms *t, Request *request);

/* Adds an entry for just that request. */
void wisdom_learn(Context *context, const Request *request, const Compilation *compiled);

WisdomEntry wisdom_for_any_layout(Context *context, const Request *request, const Term *finished);

const char *wisdom_machine_name(Context *context, const Machine *machine);
