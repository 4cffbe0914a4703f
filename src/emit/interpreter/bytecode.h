/* A program as a flat array of steps. The interpreter rounds as the hardware does, so it gives the emitters' bits. */
#pragma once

#include "emit/emit.h"

typedef enum { STEP_BEGIN_PHASE, STEP_BEGIN_LOOP, STEP_END_LOOP, STEP_KERNEL, STEP_OPERATE } StepKind;

/* The frame is an array of these, growing downwards. An f32 is kept in a double. */
typedef union {
    double lane[MAX_LANES];
    int64_t trip;
} Register;

/* Where a stream starts. It is followed by an Advance for each loop that moves it. */
typedef struct {
    Memory memory;
    int advances;
    int64_t offset, own_back;
} Aim;

typedef struct {
    int64_t counter, last_trip;
    Motion motion;
} Advance;

typedef struct {
    StepKind kind;
    int target; /* the register of the result, or of the loop's counter; or the phase */
    union {
        struct {
            int64_t trips, body; /* body is the index of the loop's first step, or of the step after the phase */
            bool is_assigned;
        };
        struct { /* it aims the streams, and calls the codelet if there is one, which does the innermost loop itself */
            Codelet *codelet;
            int64_t aims, words; /* in bytes from the steps */
            int64_t own_trips;
            int stream_count;
            bool overlaps;
        };
        struct {
            int real_bytes, lanes;
            Op op; /* with registers for operands */
            double constant[MAX_LANES];
        };
    };
} Step;

/* The pool ends with the kernels' aims and words, the steps, and then this. */
typedef struct {
    int64_t step_count;
} Trailer;

Entry interpret;
