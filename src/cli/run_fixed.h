#pragma once

#include "cli/command.h"

void run_in_fixed_point(Invocation *call);
