/* The trips that do a job within --memory. A job that no trips can do is refused here, before any file is made. */
#pragma once

#include "cli/command.h"
#include "cli/job.h"
#include "cli/out_of_core/tiling.h"

typedef LIST(Trip) Itinerary;

Itinerary itinerary_of(Invocation *call, const Job *job);
