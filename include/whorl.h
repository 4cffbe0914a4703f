/* Whorl: a compiler for fast transforms. docs/c-interface.md is the manual.
 *
 *     whorl_plan *plan;
 *     whorl_error error;
 *     if (whorl_plan_create(&plan, &(whorl_problem){.n = {1024}}, &error)) puts(error.message);
 *     whorl_execute(plan, in, out);
 *     whorl_plan_destroy(plan);
 *
 * Every function may be called from any thread. None exits or aborts, or prints without WHORL_VERBOSE=1. */
#ifndef WHORL_H
#define WHORL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WHORL_API __attribute__((visibility("default")))
#else
#define WHORL_API
#endif

#define WHORL_VERSION "0.1.0"
#define WHORL_MAX_RANK 32

/* The default time limits of the efforts. */
#define WHORL_MEASURE_SECONDS 0.04
#define WHORL_PATIENT_SECONDS 2.0

/* The clock that planning assumes, where it turns cycles into seconds. */
#define WHORL_NOMINAL_HERTZ 3e9

typedef enum whorl_status {
    WHORL_OK = 0,
    WHORL_INVALID = 1,   /* the problem, the formula or an argument is wrong */
    WHORL_TOO_LARGE = 2, /* past one of the limits in docs/c-interface.md */
    WHORL_NO_MEMORY = 3,
    WHORL_INTERNAL = 4,  /* a fault in Whorl; please report it */
    WHORL_NO_WISDOM = 5, /* for the problem, with WHORL_ONLY_WISDOM; or for this machine, in what is imported */
    WHORL_NO_DEVICE = 6, /* of whorl_gpu.h: there is none, or it has failed */
} whorl_status;

typedef struct whorl_error {
    whorl_status status;
    int line, column; /* where in a formula's text, from 1; 0 for other errors */
    char message[244];
} whorl_error;

/* All are unscaled, and those that FFTW has are defined as there. */
typedef enum whorl_kind {
    WHORL_DFT = 0,   /* y[k] = sum of x[j] exp(-2 pi i jk/n) */
    WHORL_IDFT = 1,  /* the same with +2 pi i */
    WHORL_RDFT = 2,  /* n reals to n/2 + 1 complex values */
    WHORL_IRDFT = 3, /* and back */
    WHORL_R2HC = 4,  /* n reals to half-complex order */
    WHORL_HC2R = 5,
    WHORL_DHT = 6,
    WHORL_DCT1 = 7,
    WHORL_DCT2 = 8,
    WHORL_DCT3 = 9,
    WHORL_DCT4 = 10,
    WHORL_DST1 = 11,
    WHORL_DST2 = 12,
    WHORL_DST3 = 13,
    WHORL_DST4 = 14,
    WHORL_MDCT = 15,  /* 2n reals to n */
    WHORL_IMDCT = 16, /* its transpose */
    WHORL_WHT = 17,   /* Walsh-Hadamard, in natural order */
    WHORL_SWHT = 18,  /* the same in sequency order */
    WHORL_COPY = 19,  /* no transform */
} whorl_kind;

typedef enum whorl_norm {
    WHORL_UNSCALED = 0,
    WHORL_DIVIDE = 1, /* by what a transform and its inverse together multiply by: n, for a DFT */
    WHORL_ORTHO = 2,  /* orthonormal, as SciPy defines it */
} whorl_norm;

typedef enum whorl_input {
    WHORL_NATURAL = 0, /* real for the real kinds, and complex for the others */
    WHORL_REAL = 1,
    WHORL_COMPLEX = 2,
} whorl_input;

typedef enum whorl_type {
    WHORL_F64 = 0,
    WHORL_F32 = 1,
    WHORL_BOTH = 2, /* only for the wisdom functions */
} whorl_type;

typedef enum whorl_effort {
    WHORL_ESTIMATE = 0, /* the cost model's choice: nothing is timed, so equal wisdom gives equal bits */
    WHORL_MEASURE = 1,  /* times the model's best candidates on private arrays */
    WHORL_PATIENT = 2,  /* times many more */
} whorl_effort;

typedef enum whorl_wisdom {
    WHORL_USE_WISDOM = 0,  /* where the process has some of at least the problem's effort */
    WHORL_ADD_WISDOM = 1,  /* the same, and where it has none, add this plan */
    WHORL_ONLY_WISDOM = 2, /* where it has none, fail */
} whorl_wisdom;

/* Numbers that a formula uses under a name, as a diagonal. The plan keeps what it needs of them. */
typedef struct whorl_data {
    const char *name;
    const void *values; /* of the problem's type; interleaved if they are complex */
    int64_t count;
    bool is_complex;
} whorl_data;

/* Zero is the default for every field, so a designated initialiser names only what it needs.
 * Later versions add fields at the end. */
typedef struct whorl_problem {
    whorl_kind kind; /* of every axis; RDFT and IRDFT mean the last one, with DFT or IDFT before it */
    whorl_type type;
    int rank;       /* 0: up to the last entry of n that is not zero */
    int batch_rank; /* 0: likewise for batch. Set it to allow an empty batch */
    int64_t n[WHORL_MAX_RANK], batch[WHORL_MAX_RANK];
    whorl_kind kinds[WHORL_MAX_RANK]; /* one for each axis, instead of kind */
    const char *formula;              /* instead of kind and n: one axis, whose lengths are the formula's */

    /* These count the array's elements, which are reals in a real or a split array. A list that is all zeros means
     * row-major order with the batch outermost, unless exact_strides is set. */
    int64_t in_stride[WHORL_MAX_RANK], out_stride[WHORL_MAX_RANK];
    int64_t in_distance[WHORL_MAX_RANK], out_distance[WHORL_MAX_RANK];
    int64_t in_split, out_split; /* for a split array: the reals from a real part to its imaginary part */

    int64_t in_n[WHORL_MAX_RANK],
        out_n[WHORL_MAX_RANK]; /* the arrays' lengths, where they are cut or padded with zeros */
    bool shift_in[WHORL_MAX_RANK], shift_out[WHORL_MAX_RANK]; /* ifftshift before the transform, fftshift after it */
    double scale;                                             /* multiplies the result; 0 means 1 */
    whorl_norm norm;
    whorl_input input;

    bool opposite_sign; /* of the exponent in DFT, IDFT, RDFT and IRDFT, as in NumPy's hfft */
    bool in_place;      /* the plan runs with in == out */
    bool destroy_input; /* out of place, it may overwrite the input */
    bool unordered;     /* spectra may be in the order that whorl_plan_order tells */
    bool exact_strides;

    bool exact_threads; /* use them all, even where that does not pay */
    int threads;        /* at most this many; 0 means 1 */

    whorl_effort effort;
    whorl_wisdom wisdom;
    int timing_offset;   /* timing uses arrays this many bytes past a multiple of 64; the plan still runs on any */
    double time_limit;   /* seconds after which planning should end, if it times; 0 means the effort's default */
    size_t memory_limit; /* the most bytes of tables and workspace together; 0 means no limit */

    const whorl_data *data; /* for the formula; the list ends with a NULL name */
} whorl_problem;

typedef struct whorl_plan whorl_plan;

/* For bindings: problem_size is the caller's sizeof(whorl_problem), which lets the structure grow. */
WHORL_API whorl_status whorl_plan_create_sized(whorl_plan **plan, const whorl_problem *problem, size_t problem_size,
                                               whorl_error *error);

/* On failure *plan is NULL and *error, if error is not NULL, names the cause. */
static inline whorl_status whorl_plan_create(whorl_plan **plan, const whorl_problem *problem, whorl_error *error) {
    return whorl_plan_create_sized(plan, problem, sizeof *problem, error);
}

/* NULL is allowed. */
WHORL_API void whorl_plan_destroy(whorl_plan *plan);

/* The arrays need only the alignment of their real type. They are the same array if the plan is in place, and
 * disjoint otherwise. The only failure is WHORL_INVALID, for a NULL argument or the wrong one of those two cases. */
WHORL_API whorl_status whorl_execute(const whorl_plan *plan, const void *in, void *out);

/* The same in a workspace of whorl_workspace_bytes(plan) bytes, at any alignment. On one thread it neither allocates
 * nor locks. */
WHORL_API whorl_status whorl_execute_with(const whorl_plan *plan, const void *in, void *out, void *workspace);
WHORL_API size_t whorl_workspace_bytes(const whorl_plan *plan);

/* For a plan with a second array, which is contiguous and is only read. whorl_execute refuses such a plan. */
WHORL_API whorl_status whorl_execute_pair(const whorl_plan *plan, const void *in, const void *second, void *out);

/* For a plan with a state, which goes from each call to the next and starts as whorl_state_bytes(plan) zero bytes. */
WHORL_API whorl_status whorl_execute_stream(const whorl_plan *plan, const void *in, void *state, void *out);
WHORL_API size_t whorl_state_bytes(const whorl_plan *plan);

/* The twiddles, indices and constants that the plan holds. */
WHORL_API size_t whorl_table_bytes(const whorl_plan *plan);

/* The fully rewritten formula, batch and scale included; empty for an empty batch. It lives as long as the plan. */
WHORL_API const char *whorl_plan_formula(const whorl_plan *plan);

/* Of one execution. Operations count every lane of a vector, also one that is not needed. */
typedef struct whorl_cost {
    double additions, multiplications, fused_multiply_adds;
    double predicted_cycles; /* by the cost model */
    double measured_seconds; /* 0 unless planning timed it */
} whorl_cost;

WHORL_API whorl_cost whorl_plan_cost(const whorl_plan *plan);

/* For an axis of kind DFT or IDFT: frequencies[i] gets the frequency at place i of the spectrum, for all n places.
 * Unordered plans of one length and type agree on it. */
WHORL_API whorl_status whorl_plan_order(const whorl_plan *plan, int axis, int64_t *frequencies);

/* The length from least on at which a DFT should be quickest, for padding; with is_real, an RDFT. It is under twice
 * least, and 0 if least is negative or past the longest transform. */
WHORL_API int64_t whorl_fast_length(int64_t least, bool is_real);

/* Convolutions, wavelets and filters; docs/signals.md is their manual. Each takes a whorl_problem, which may be NULL,
 * for its type, batch, threads, effort and so on; that has no kind, n, formula or data. */

/* As in SciPy. */
typedef enum whorl_mode {
    WHORL_FULL = 0,
    WHORL_SAME = 1,
    WHORL_VALID = 2,
    WHORL_CIRCULAR = 3,
} whorl_mode;

typedef struct whorl_convolution {
    int64_t n[3], k[3]; /* the row-major sizes of the signal and of the kernel, up to the last that is not zero */
    const void *kernel; /* NULL makes it the second array of whorl_execute_pair */
    whorl_mode mode;
    bool correlate;
    bool is_complex; /* the signal and the kernel both */
} whorl_convolution;

WHORL_API whorl_status whorl_plan_convolution_sized(whorl_plan **plan, const whorl_convolution *convolution,
                                                    const whorl_problem *options, size_t options_size,
                                                    whorl_error *error);
static inline whorl_status whorl_plan_convolution(whorl_plan **plan, const whorl_convolution *convolution,
                                                  const whorl_problem *options, whorl_error *error) {
    return whorl_plan_convolution_sized(plan, convolution, options, sizeof *options, error);
}

typedef struct whorl_wavelet {
    const char *name;         /* haar, db1 to db20, cdf53 or cdf97; NULL for the caller's filters */
    const double *low, *high; /* those: for analysis, or with inverse, for synthesis */
    int64_t taps;
    const char *mode; /* symmetric, which NULL means too, zero, periodic, periodization, reflect or constant */
    int64_t n[2];     /* of the signal or image, also with inverse */
    int levels;       /* 0 means 1 */
    bool inverse;
} whorl_wavelet;

WHORL_API whorl_status whorl_plan_wavelet_sized(whorl_plan **plan, const whorl_wavelet *wavelet,
                                                const whorl_problem *options, size_t options_size, whorl_error *error);
static inline whorl_status whorl_plan_wavelet(whorl_plan **plan, const whorl_wavelet *wavelet,
                                              const whorl_problem *options, whorl_error *error) {
    return whorl_plan_wavelet_sized(plan, wavelet, options, sizeof *options, error);
}

/* The values that one item of the batch takes and gives, of a plan for a formula, a convolution or a wavelet. */
WHORL_API int64_t whorl_input_length(const whorl_plan *plan);
WHORL_API int64_t whorl_output_length(const whorl_plan *plan);

typedef struct whorl_fir {
    const void *taps;
    int64_t tap_count;
    int64_t block;    /* the samples in a usual call; 0 for long signals */
    int64_t up, down; /* as in SciPy's upfirdn; 0 means 1 */
    bool is_complex;  /* the signal and the taps both */
} whorl_fir;

/* A FIR filter on a stream. One thread at a time may use it. */
typedef struct whorl_filter whorl_filter;

WHORL_API whorl_status whorl_filter_create_sized(whorl_filter **filter, const whorl_fir *fir,
                                                 const whorl_problem *options, size_t options_size, whorl_error *error);
static inline whorl_status whorl_filter_create(whorl_filter **filter, const whorl_fir *fir,
                                               const whorl_problem *options, whorl_error *error) {
    return whorl_filter_create_sized(filter, fir, options, sizeof *options, error);
}

WHORL_API void whorl_filter_destroy(whorl_filter *filter);

/* Takes any number of samples, and returns how many it gave: at most count * up / down, rounded up. The arrays are
 * disjoint. Returns -1 for a NULL argument or a negative count. */
WHORL_API int64_t whorl_filter_run(whorl_filter *filter, const void *in, int64_t count, void *out);
/* Starts a new stream. */
WHORL_API void whorl_filter_reset(whorl_filter *filter);
/* Of one block. It lives as long as the filter. */
WHORL_API const whorl_plan *whorl_filter_plan(const whorl_filter *filter);

/* A host's own threads in place of Whorl's: it calls task(argument, i) once for each i under count, in any order and on
 * any threads, and returns when all are done. Set it while no plan is running; NULL restores Whorl's. */
typedef void whorl_task(void *argument, int i);
typedef void whorl_parallel_for(whorl_task *task, void *argument, int count, void *data);
WHORL_API void whorl_set_parallel_for(whorl_parallel_for *host, void *data);

/* Wisdom: the formulas that timing or `whorl search` chose. Each function concerns the entries of the given type.
 * Importing verifies them and adds them to the process's; on any failure nothing changes. It reads nothing past the
 * wisdom's end. A reader returns the next byte, or -1 at the end. */
typedef int whorl_byte_reader(void *data);
WHORL_API whorl_status whorl_wisdom_import(whorl_type type, const char *text, whorl_error *error);
WHORL_API whorl_status whorl_wisdom_read(whorl_type type, whorl_byte_reader *next, void *data, whorl_error *error);
WHORL_API whorl_status whorl_wisdom_load(whorl_type type, const char *path, whorl_error *error);

/* The text goes to free(). The file is replaced atomically, and keeps its entries for other types and machines. */
WHORL_API whorl_status whorl_wisdom_export(whorl_type type, char **text, whorl_error *error);
WHORL_API whorl_status whorl_wisdom_save(whorl_type type, const char *path, whorl_error *error);

WHORL_API void whorl_wisdom_forget(whorl_type type);

/* Frees the plans that only the cache still holds. */
WHORL_API void whorl_cache_clear(void);

WHORL_API const char *whorl_status_text(whorl_status status);
WHORL_API const char *whorl_version(void);

#ifdef __cplusplus
}
#endif
#endif
