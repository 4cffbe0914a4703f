/* One trip over a file: panels are gathered from it, go through a plan, and are scattered to a file.
 * A panel has some axes whole, and a tile of each other one. */
#pragma once

#include "cli/array.h"
#include "plan/steps.h"
#include "rules/stream/embedding.h"

/* An array's axes, of which one may be split into its digits. */
enum { MAX_DIGITS = 48, MAX_TRIP_AXES = WHORL_MAX_RANK + MAX_DIGITS };

/* Pairs are for IN and OUT. */
typedef struct {
    int place[2]; /* the file is dense, with its axes in this order, the lowest outermost */
    int64_t size[2];
    int64_t whole[2]; /* the part that a plan uses, or 0 for an axis that is tiled */
    int64_t tile;
    whorl_kind kind;
    int64_t n;
    bool shift[2];
} TripAxis;

/* Shifts, cuts and pads an axis that no panel holds, on the way from or to the file. To the trip, the axis has `length`
 * indices. An index j under `period` is the file's (j + rotation) mod period, if that is under `stored`.
 * Any other reads as zero and is not written. */
typedef struct {
    int64_t length; /* 0 for no window */
    int64_t period, rotation, stored;
    int64_t inner; /* elements from one index to the next */
} Window;

typedef enum {
    WORK_KINDS,   /* those of the axes */
    WORK_FORMULA, /* along `axis` */
    WORK_WEIGHTS, /* along `axis` */
    WORK_DIGIT,   /* later_trip(), with `axis` as the rows and the next as the columns */
} TripWork;

typedef struct {
    TripAxis axes[MAX_TRIP_AXES];
    int rank;
    Window window[2];
    bool is_real[2];
    TripWork work;
    int axis;
    Weights weights;
    whorl_problem common; /* what all its plans share: type, threads, formula, norm, scale, unordered */
} Trip;

/* Where it starts along each axis, and its lengths for IN and OUT. */
typedef struct {
    int64_t first[MAX_TRIP_AXES];
    int64_t extent[2][MAX_TRIP_AXES];
} Panel;

/* Of an array that is dense in the order of that side's file, with the given sizes. */
void trip_strides(const Trip *trip, int side, const int64_t *sizes, int64_t *strides);
/* The same with the file's own sizes, seen through its window. */
void trip_file_strides(const Trip *trip, int side, int64_t *strides);
int64_t trip_output_bytes(const Trip *trip);
/* Each panel writes just what it read, so one file can be both input and output. */
bool trip_stays_in_place(const Trip *trip);

/* Panels come in the order of the input. The first is the largest. */
int64_t trip_panel_count(const Trip *trip);
Panel trip_panel(const Trip *trip, int64_t index);
int64_t panel_elements(const Trip *trip, const Panel *panel, int side);
int64_t panel_bytes(const Trip *trip, const Panel *panel, int side);

/* The runs that are contiguous in the file. In memory they follow each other. */
typedef struct {
    int64_t elements, start;
    int rank;
    int64_t count[MAX_TRIP_AXES], stride[MAX_TRIP_AXES]; /* innermost first */
} Packets;

Packets panel_packets(const Trip *trip, const Panel *panel, int side);
