/* What the commands that print C share. */
#pragma once

#include "cli/command.h"
#include "gen/standalone.h"

Style style_of(const Invocation *call);
Target c_target_of(const Invocation *call, whorl_type type);

/* Gives it the --target and the --type, and the wisdom for those. */
void aim_at_c_target(Invocation *call, Request *request);

/* For the --target, with exactly the --threads. */
Request c_request_of(Invocation *call, const Term *formula);
