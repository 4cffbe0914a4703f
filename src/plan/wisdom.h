/* The process's wisdom. */
#pragma once

#include "plan/pipeline.h"
#include "plan/wisdom_text.h"

/* Verifies each entry, and then adds them all. It needs a deep stack. Errors name the source. */
void wisdom_import(Context *context, const char *source, const char *text);

bool wisdom_exists(void);

/* What is known for the request's formula and its parts. */
const Recollection *wisdom_for(Terms *t, const Request *request);

WisdomEntry wisdom_entry(Context *context, const Request *request, const Term *finished);
