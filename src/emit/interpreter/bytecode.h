/* A program as a flat array of steps. The interpreter rounds as the hardware does, so it gives the emitters' bits. */
#pragma once

#include "emit/emit.h"

typedef enum {
    STEP_BEGIN_PHASE,
    STEP_BEGIN_LOOP,
    STEP_END_LOOP,
    STEP_AIM,
    STEP_ADVANCE,
    STEP_OPERATE,
    STEP_CALL
} StepKind;

/* The frame is an array of these, growing downwards. An f32 is kept in a double. */
typedef union {
    double lane[MAX_LANES];
    int64_t trip;
} Register;

typedef struct {
    StepKind kind;
    int target; /* the register of the result, or of the loop's counter; or the phase */
    union {
        struct {
            int64_t trips, body; /* body is the index of the loop's first step, or of the step after the phase */
            bool is_assigned;
            int stream;
            Memory memory;
            int64_t offset;
            Motion motion;
        };
        struct { /* the codelet does the innermost loop itself */
            Codelet *codelet;
            int64_t words, own_trips; /* the former counts down from the steps */
            int stream_count;
            bool overlaps;
            int64_t back[MAX_STREAMS];
        };
        struct {
            int real_bytes, lanes;
            Op op; /* with registers for operands */
            double constant[MAX_LANES];
        };
    };
} Step;

/* The pool ends with the codelets' words, the steps, and then this. */
typedef struct {
    int64_t step_count;
} Trailer;

Entry interpret;
