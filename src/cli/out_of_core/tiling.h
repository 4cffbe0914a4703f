/* Fits a trip's panels to a limit on memory. */
#pragma once

#include "cli/out_of_core/trip.h"

/* One panel is computed while the next is read and the last is written, so each side has two buffers. */
enum { BUFFERS_PER_SIDE = 2 };

/* The tables and workspace that the cost model expects of the problem's plan, which is not made. */
int64_t plan_bytes(Context *context, const whorl_problem *problem);

/* The most that one buffer should take. */
int64_t buffer_share(int64_t memory_bytes);

/* Sets the tiles, and returns the memory that the trip then takes. That is over the limit only with the least tiles. */
int64_t trip_tile(Context *context, Trip *trip, int64_t memory_bytes);

/* The smallest of its packets that larger tiles would lengthen. INT64_MAX if there is none. */
int64_t trip_packet_bytes(const Trip *trip);
