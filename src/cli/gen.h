/* What the commands that print C share. */
#pragma once

#include "cli/command.h"
#include "gen/standalone.h"

Style style_of(const Options *options);
Target c_target_of(const Invocation *call, whorl_type type);

/* For the --target, with exactly the --threads. */
Request c_request_of(Invocation *call, const Term *formula);
