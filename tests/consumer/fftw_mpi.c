/* A program for FFTW's MPI interface. It checks each result against the serial interface, on whichever library it gets.
 * It prints that library's version, and for each case a sum that depends on how the rows are dealt out. */
#include <fftw3-mpi.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { DFT, R2C, C2R, R2R, TRANSPOSE } Kind;

typedef struct {
    Kind kind;
    int rank;
    ptrdiff_t n[3], howmany, blocks[2];
    unsigned flags;
} Case;

enum { ROOM = 40000, T_IN = FFTW_MPI_TRANSPOSED_IN, T_OUT = FFTW_MPI_TRANSPOSED_OUT };
static const fftw_r2r_kind kinds[] = {FFTW_REDFT10, FFTW_RODFT00, FFTW_DHT};
static double x[ROOM], y[ROOM], spoilt[ROOM];

/* All arrays are [n0][n1][rest] reals, with padded real rows. */
static void shape_of(const Case *c, ptrdiff_t *n, ptrdiff_t *rest) {
    memcpy(n, c->n, sizeof c->n);
    if (c->kind == R2C || c->kind == C2R) n[c->rank - 1] = n[c->rank - 1] / 2 + 1;
    *rest = (c->rank > 2 ? n[2] : 1) * c->howmany * (c->kind >= R2R ? 1 : 2);
}

static void transform_serially(const Case *c) {
    int n[3], h = (int)c->howmany, padded[3], halved[3];
    for (int i = 0; i < 3; i++) n[i] = padded[i] = halved[i] = (int)c->n[i];
    padded[c->rank - 1] = 2 * (halved[c->rank - 1] = n[c->rank - 1] / 2 + 1);
    void *in = spoilt, *out = y;
    fftw_plan plan =
        c->kind == DFT
            ? fftw_plan_many_dft(c->rank, n, h, in, NULL, h, 1, out, NULL, h, 1, FFTW_BACKWARD, FFTW_ESTIMATE)
        : c->kind == R2C ? fftw_plan_many_dft_r2c(c->rank, n, h, in, padded, h, 1, out, halved, h, 1, FFTW_ESTIMATE)
        : c->kind == C2R ? fftw_plan_many_dft_c2r(c->rank, n, h, in, halved, h, 1, out, padded, h, 1, FFTW_ESTIMATE)
        : c->kind == R2R ? fftw_plan_many_r2r(c->rank, n, h, in, NULL, h, 1, out, NULL, h, 1, kinds, FFTW_ESTIMATE)
                         : fftw_plan_many_r2r(0, n, ROOM, in, NULL, 1, 1, out, NULL, 1, 1, kinds, FFTW_ESTIMATE);
    for (int i = 0; i < ROOM; i++) y[i] = NAN, spoilt[i] = x[i];
    fftw_execute(plan);
    fftw_destroy_plan(plan);
}

static fftw_plan plan_of(const Case *c, void *in, void *out) {
    unsigned flags = c->flags | FFTW_ESTIMATE;
    MPI_Comm all = MPI_COMM_WORLD;
#define MANY c->rank, c->n, c->howmany, c->blocks[0], c->blocks[1], in, out, all
    return c->kind == DFT   ? fftw_mpi_plan_many_dft(MANY, FFTW_BACKWARD, flags)
           : c->kind == R2C ? fftw_mpi_plan_many_dft_r2c(MANY, flags)
           : c->kind == C2R ? fftw_mpi_plan_many_dft_c2r(MANY, flags)
           : c->kind == R2R ? fftw_mpi_plan_many_r2r(MANY, kinds, flags)
                            : fftw_mpi_plan_many_transpose(c->n[0], c->n[1], c->howmany, c->blocks[0], c->blocks[1], in,
                                                           out, all, flags);
}

/* One array's slab of the first axis or the second, and whether the second is stored outermost. */
typedef struct {
    ptrdiff_t first[2], count[2], n[3], rest, room;
    int is_turned;
} Slab;

static Slab slab_of(const Case *c, int side) {
    Slab s = {.is_turned = (c->flags & (side ? T_OUT : T_IN)) != 0};
    int axis = c->kind == TRANSPOSE ? side : s.is_turned;
    if (c->kind == TRANSPOSE) s.is_turned ^= side;
    shape_of(c, s.n, &s.rest);
    ptrdiff_t count[2], first[2];
    s.room = 2 * fftw_mpi_local_size_many_transposed(c->rank, s.n, c->howmany, axis ? 0 : c->blocks[side],
                                                     axis ? c->blocks[side] : 0, MPI_COMM_WORLD, &count[0], &first[0],
                                                     &count[1], &first[1]);
    s.count[!axis] = s.n[!axis];
    s.count[axis] = count[axis];
    s.first[axis] = first[axis];
    return s;
}

static ptrdiff_t index_of(const Slab *s, ptrdiff_t i) {
    ptrdiff_t at[2], cell = i / s->rest;
    at[!s->is_turned] = cell % s->count[!s->is_turned];
    at[s->is_turned] = cell / s->count[!s->is_turned];
    return ((s->first[0] + at[0]) * s->n[1] + s->first[1] + at[1]) * s->rest + i % s->rest;
}

static void require(int holds, const char *what, int number) {
    if (holds) return;
    printf("case %d: %s\n", number, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static long check(const Case *c, int in_place, int number) {
    Slab from = slab_of(c, 0), to = slab_of(c, 1);
    double *in = fftw_alloc_real(ROOM), *out = in_place ? in : fftw_alloc_real(ROOM);
    fftw_plan plan = plan_of(c, in, out);
    require(plan != NULL, "no plan", number);
    ptrdiff_t sizes[] = {from.count[0] * from.count[1] * from.rest, to.count[0] * to.count[1] * to.rest};
    require(sizes[0] <= from.room && sizes[1] <= to.room, "too little room", number);
    for (ptrdiff_t i = 0; i < sizes[0]; i++) in[i] = x[index_of(&from, i)];
    fftw_execute(plan);
    transform_serially(c);
    for (ptrdiff_t i = 0; i < sizes[1]; i++)
        require(isnan(y[index_of(&to, i)]) || fabs(out[i] - y[index_of(&to, i)]) < 1e-11, "wrong", number);
    fftw_destroy_plan(plan);
    fftw_free(in);
    if (!in_place) fftw_free(out);
    return sizes[0] + 3 * sizes[1] + 7 * (from.first[0] + from.first[1]) + 11 * (to.first[0] + to.first[1]);
}

/* There and back through a spectrum that may be scrambled, with the new-array function and with wisdom. */
static void check_line(ptrdiff_t n, int is_scrambled) {
    static fftw_complex a[ROOM], b[ROOM];
    ptrdiff_t counts[4], firsts[4];
    unsigned flags[] = {is_scrambled ? FFTW_MPI_SCRAMBLED_OUT : 0, is_scrambled ? FFTW_MPI_SCRAMBLED_IN : 0};
    MPI_Comm all = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &all);
    fftw_mpi_local_size_1d(n, all, FFTW_FORWARD, flags[0], &counts[0], &firsts[0], &counts[1], &firsts[1]);
    fftw_mpi_local_size_1d(n, all, FFTW_BACKWARD, flags[1], &counts[2], &firsts[2], &counts[3], &firsts[3]);
    require(counts[1] == counts[2] && firsts[1] == firsts[2] && counts[0] == counts[3], "the ends differ", (int)n);
    fftw_destroy_plan(fftw_mpi_plan_dft_1d(n, a, b, all, FFTW_FORWARD, flags[0]));
    fftw_mpi_gather_wisdom(all);
    fftw_mpi_broadcast_wisdom(all);
    fftw_plan there = fftw_mpi_plan_dft_1d(n, a, b, all, FFTW_FORWARD, flags[0] | FFTW_WISDOM_ONLY),
              back = fftw_mpi_plan_dft_1d(n, b, b, all, FFTW_BACKWARD, flags[1] | FFTW_ESTIMATE);
    require(there && back, "no plan", (int)n);
    memcpy(a, x + 2 * firsts[0], (size_t)counts[0] * sizeof *a);
    MPI_Comm_free(&all);
    if (strstr(fftw_version, "whorl")) { /* against FFTW's rules, but programs do it */
        memcpy(b, a, sizeof a);
        fftw_execute_dft(there, b, b);
    } else {
        fftw_mpi_execute_dft(there, a, b);
    }
    fftw_mpi_execute_dft(back, b, b);
    for (ptrdiff_t i = 0; i < counts[0]; i++)
        require(fabs(b[i][1] / (double)n - x[2 * (firsts[0] + i) + 1]) < 1e-13, "wrong", (int)n);
    fftw_destroy_plan(there);
    fftw_destroy_plan(back);
}

int main(int count, char **words) {
    static const Case cases[] = {
        {R2C, 3, {7, 10, 9}, 1, .flags = T_IN},
        {DFT, 2, {98, 1}, 1},
        {DFT, 2, {98, 1}, 1, .flags = T_OUT},
        {DFT, 3, {6, 5, 4}, 1, {5, 5}, T_OUT},
        {DFT, 3, {6, 5, 4}, 1, {5, 5}},
        {DFT, 3, {6, 5, 4}, 3, {5, 4}},
        {DFT, 2, {11, 13}, 2, {7, 9}, T_IN},
        {DFT, 3, {2, 7, 3}, 1, .flags = T_IN | T_OUT},
        {R2C, 2, {9, 14}, 1},
        {R2C, 2, {9, 14}, 2, .flags = T_OUT},
        {R2C, 3, {7, 10, 9}, 1, .flags = T_OUT},

        {C2R, 2, {9, 15}, 1, .flags = T_IN},
        {C2R, 3, {7, 10, 8}, 2},
        {R2R, 3, {5, 6, 7}, 2},
        {R2R, 2, {12, 17}, 1, .flags = T_OUT},
        {TRANSPOSE, 2, {13, 10}, 1},
        {TRANSPOSE, 2, {13, 10}, 3, {8, 6}, T_IN},
        {TRANSPOSE, 2, {4, 21}, 2, .flags = T_OUT},
    };
    int me = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    fftw_mpi_init();
    for (int i = 0; i < ROOM; i++) x[i] = sin((double)i * i);
    if (me == 0) puts(fftw_version);
    /* FFTW refuses the first, and gets the next three wrong. */
    for (int i = strstr(fftw_version, "whorl") ? 0 : 8; i < 2 * (int)(sizeof cases / sizeof *cases); i++) {
        long sum = (me + 1) * check(&cases[i / 2], i % 2, i / 2);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        if (me == 0 && i >= 8) printf("%ld\n", sum);
    }
    for (int is_scrambled = 0; is_scrambled < 2; is_scrambled++) check_line(is_scrambled ? 1260 : 720, is_scrambled);
    fftw_mpi_cleanup();
    return MPI_Finalize();
}
