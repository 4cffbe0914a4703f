/* The legacy Fortran subroutines. Everything is passed by reference, a result comes first, and but for the guru
 * planners' dimensions, all lists of axes are reversed. */
#include "layer.h"

/* The planners refuse a rank past the limit before they read a list. */
static const int *reversed_into(int *room, const int *rank, const int *list) {
    for (int i = 0; list && *rank <= WHORL_MAX_RANK && i < *rank; i++) room[i] = list[*rank - 1 - i];
    return list ? room : NULL;
}

static const IoDim *joined_into(IoDim *room, const int *rank, const int *n, const int *is, const int *os) {
    for (int i = 0; *rank <= WHORL_MAX_RANK && i < *rank; i++) room[i] = (IoDim){n[i], is[i], os[i]};
    return room;
}

#define REVERSED(list) reversed_into((int[WHORL_MAX_RANK]){0}, rank, list)
#define JOINED(rank, ...) joined_into((IoDim[WHORL_MAX_RANK]){{0}}, rank, __VA_ARGS__)

typedef const int *Integers;

/* A planner's last parameters, and what it passes on for them, are each in parentheses. */
#define GURU(name, parameters, arguments)                                                                              \
    SUBROUTINE(plan_guru_##name, Plan **plan, Integers rank, Integers n, Integers is, Integers os,                     \
               Integers batch_rank, Integers batch, Integers in_distance, Integers out_distance, EACH parameters) {    \
        *plan = FFTW(plan_guru_##name)(*rank, JOINED(rank, n, is, os), *batch_rank,                                    \
                                       JOINED(batch_rank, batch, in_distance, out_distance), EACH arguments);          \
    }

#define OF_ANY_RANK(name, In, Out, parameters, arguments)                                                              \
    SUBROUTINE(plan_##name, Plan **plan, Integers rank, Integers n, In in, Out out, EACH parameters) {                 \
        *plan = FFTW(plan_##name)(*rank, REVERSED(n), in, out, EACH arguments);                                        \
    }                                                                                                                  \
    SUBROUTINE(plan_many_##name, Plan **plan, Integers rank, Integers n, Integers howmany, In in, Integers inembed,    \
               Integers istride, Integers idist, Out out, Integers onembed, Integers ostride, Integers odist,          \
               EACH parameters) {                                                                                      \
        *plan = FFTW(plan_many_##name)(*rank, REVERSED(n), *howmany, in, REVERSED(inembed), *istride, *idist, out,     \
                                       REVERSED(onembed), *ostride, *odist, EACH arguments);                           \
    }                                                                                                                  \
    GURU(name, (In in, Out out, EACH parameters), (in, out, EACH arguments))                                           \
    SUBROUTINE(execute_##name, Plan *const *plan, In in, Out out) { FFTW(execute_##name)(*plan, in, out); }

#define DFT(name, In, Out, parameters, arguments)                                                                      \
    OF_ANY_RANK(name, In, Out, parameters, arguments)                                                                  \
    SUBROUTINE(plan_##name##_1d, Plan **plan, Integers n, In in, Out out, EACH parameters) {                           \
        *plan = FFTW(plan_##name##_1d)(*n, in, out, EACH arguments);                                                   \
    }                                                                                                                  \
    SUBROUTINE(plan_##name##_2d, Plan **plan, Integers nx, Integers ny, In in, Out out, EACH parameters) {             \
        *plan = FFTW(plan_##name##_2d)(*ny, *nx, in, out, EACH arguments);                                             \
    }                                                                                                                  \
    SUBROUTINE(plan_##name##_3d, Plan **plan, Integers nx, Integers ny, Integers nz, In in, Out out,                   \
               EACH parameters) {                                                                                      \
        *plan = FFTW(plan_##name##_3d)(*nz, *ny, *nx, in, out, EACH arguments);                                        \
    }

DFT(dft, Complex *, Complex *, (Integers sign, Integers flags), (*sign, *flags))
DFT(dft_r2c, Real *, Complex *, (Integers flags), (*flags))
DFT(dft_c2r, Complex *, Real *, (Integers flags), (*flags))
/* The manual has the guru planner's kinds reversed too. */
OF_ANY_RANK(r2r, Real *, Real *, (Integers kinds, Integers flags), ((const Kind *)REVERSED(kinds), *flags))
GURU(split_dft, (Real * ri, Real *ii, Real *ro, Real *io, Integers flags), (ri, ii, ro, io, *flags))
GURU(split_dft_r2c, (Real * in, Real *ro, Real *io, Integers flags), (in, ro, io, *flags))
GURU(split_dft_c2r, (Real * ri, Real *ii, Real *out, Integers flags), (ri, ii, out, *flags))

SUBROUTINE(plan_r2r_1d, Plan **plan, Integers n, Real *in, Real *out, const Kind *kind, Integers flags) {
    *plan = FFTW(plan_r2r_1d)(*n, in, out, *kind, *flags);
}
SUBROUTINE(plan_r2r_2d, Plan **plan, Integers nx, Integers ny, Real *in, Real *out, const Kind *kx, const Kind *ky,
           Integers flags) {
    *plan = FFTW(plan_r2r_2d)(*ny, *nx, in, out, *ky, *kx, *flags);
}
SUBROUTINE(plan_r2r_3d, Plan **plan, Integers nx, Integers ny, Integers nz, Real *in, Real *out, const Kind *kx,
           const Kind *ky, const Kind *kz, Integers flags) {
    *plan = FFTW(plan_r2r_3d)(*nz, *ny, *nx, in, out, *kz, *ky, *kx, *flags);
}

SUBROUTINE(execute, Plan *const *plan) { FFTW(execute)(*plan); }
SUBROUTINE(execute_split_dft, Plan *const *plan, Real *ri, Real *ii, Real *ro, Real *io) {
    FFTW(execute_split_dft)(*plan, ri, ii, ro, io);
}
SUBROUTINE(execute_split_dft_r2c, Plan *const *plan, Real *in, Real *ro, Real *io) {
    FFTW(execute_split_dft_r2c)(*plan, in, ro, io);
}
SUBROUTINE(execute_split_dft_c2r, Plan *const *plan, Real *ri, Real *ii, Real *out) {
    FFTW(execute_split_dft_c2r)(*plan, ri, ii, out);
}

SUBROUTINE(copy_plan, Plan **copy, Plan *const *plan) { *copy = FFTW(copy_plan)(*plan); }
SUBROUTINE(destroy_plan, Plan *const *plan) { FFTW(destroy_plan)(*plan); }
SUBROUTINE(cleanup, void) { FFTW(cleanup)(); }
SUBROUTINE(set_timelimit, const double *seconds) { FFTW(set_timelimit)(*seconds); }
SUBROUTINE(cost, double *cost, Plan *const *plan) { *cost = FFTW(cost)(*plan); }
SUBROUTINE(estimate_cost, double *cost, Plan *const *plan) { *cost = FFTW(estimate_cost)(*plan); }
SUBROUTINE(flops, Plan *const *plan, double *additions, double *multiplications, double *fused) {
    FFTW(flops)(*plan, additions, multiplications, fused);
}
SUBROUTINE(print_plan, Plan *const *plan) {
    FFTW(print_plan)(*plan);
    fflush(stdout); /* Fortran has a buffer of its own */
}

/* A character argument comes with a hidden length. */
typedef void Writer(char *c, void *data, size_t length);
typedef void Reader(int *c, void *data);

typedef struct {
    Writer *write;
    Reader *read;
    void *data;
} Callback;

static void write_through(char c, void *data) {
    const Callback *callback = data;
    callback->write(&c, callback->data, 1);
}

static int read_through(void *data) {
    const Callback *callback = data;
    int c = EOF;
    callback->read(&c, callback->data);
    return c < 0 ? EOF : c;
}

SUBROUTINE(export_wisdom, Writer *write, void *data) {
    FFTW(export_wisdom)(write_through, &(Callback){.write = write, .data = data});
}
SUBROUTINE(import_wisdom, int *is_read, Reader *read, void *data) {
    *is_read = FFTW(import_wisdom)(read_through, &(Callback){.read = read, .data = data});
}
SUBROUTINE(import_system_wisdom, int *is_read) { *is_read = FFTW(import_system_wisdom)(); }
SUBROUTINE(forget_wisdom, void) { FFTW(forget_wisdom)(); }
