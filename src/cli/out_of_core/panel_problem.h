/* What a trip does to one panel, as a problem. */
#pragma once

#include "cli/out_of_core/trip.h"

whorl_problem panel_problem(Context *context, const Trip *trip, const Panel *panel);
bool panels_share_plan(const Trip *trip, const Panel *a, const Panel *b);
