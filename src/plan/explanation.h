/* The stages of a compilation, as text for people. */
#pragma once

#include "plan/pipeline.h"

typedef struct {
    const Request *request;
    const char *stage;   /* its name, "all", or NULL for the usual ones */
    const char *preface; /* before several stages; or NULL */
    void (*disassemble)(Text *text, Isa isa, const Text *instructions);
} Explanation;

const char *explained(Terms *t, const Explanation *explanation);
