/* Makes the trips of a job, with reads and writes overlapping the computation. */
#pragma once

#include "cli/out_of_core/itinerary.h"

void run_out_of_core(Context *context, const Job *job, Itinerary trips);
