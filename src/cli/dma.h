/* The commands with --target dma. */
#pragma once

#include "cli/command.h"
#include "gen/standalone.h"

/* Fails if an option that needs that target is given without it, or one that does not go with it. */
bool is_for_local_stores(const Invocation *call);

Generated generate_for_local_stores(Invocation *call, const Term *formula, const Wishes *wishes);
void model_for_local_stores(Invocation *call);

/* Puts whorl_dma.h and its pthread implementation beside the output. Files that are there may be a port, and stay. */
void write_dma_support(Invocation *call);
