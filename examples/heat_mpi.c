/* A distributed spectral solver: the heat equation in a periodic box, u' = Laplacian u, with exact steps in time.
 * The spectrum stays transposed, which saves one exchange each way. Run it with mpirun on any number of ranks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <whorl_mpi.h>

enum { N = 60, STEPS = 10 };
static const double TURN = 6.283185307179586, STEP = 0.002;

static void give_up(const char *why) {
    fprintf(stderr, "%s\n", why);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

/* Two waves, each of which decays at the square of its wave number. */
static double solution(int64_t index, double time) {
    int64_t i = index / N / N, j = index / N % N, k = index % N;
    double x = TURN * (double)i / N, y = TURN * (double)j / N, z = TURN * (double)k / N;
    return exp(-14 * time) * sin(x + 2 * y + 3 * z) + exp(-41 * time) * cos(4 * x) * cos(5 * y);
}

static double squared_wave_number(int64_t index) {
    int64_t k[] = {index / (N / 2 + 1) / N, index / (N / 2 + 1) % N, index % (N / 2 + 1)}, sum = 0;
    for (int a = 0; a < 3; a++) sum += k[a] <= N / 2 ? k[a] * k[a] : (N - k[a]) * (N - k[a]);
    return (double)sum;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    whorl_dist_plan *forward = NULL, *backward = NULL;
    whorl_error error;
    if (whorl_mpi_plan_create(&forward, &(whorl_problem){WHORL_RDFT, .n = {N, N, N}},
                              &(whorl_dist_options){.out.spread = WHORL_TRANSPOSED}, MPI_COMM_WORLD, &error) ||
        whorl_mpi_plan_create(&backward, &(whorl_problem){WHORL_IRDFT, .n = {N, N, N}, .norm = WHORL_DIVIDE},
                              &(whorl_dist_options){.in.spread = WHORL_TRANSPOSED}, MPI_COMM_WORLD, &error))
        give_up(error.message);
    const whorl_share *space = whorl_dist_share(forward, false), *waves = whorl_dist_share(forward, true);
    double *u = calloc((size_t)space->room + 1, sizeof *u),
           (*spectrum)[2] = calloc((size_t)waves->room + 1, sizeof *spectrum);
    if (!u || !spectrum) give_up("out of memory");

    for (int64_t i = 0; i < space->elements; i++)
        u[whorl_share_offset(space, i)] = solution(whorl_share_index(space, i), 0);
    for (int step = 0; step < STEPS; step++) {
        whorl_dist_execute(forward, u, spectrum);
        for (int64_t i = 0; i < waves->elements; i++) {
            double decay = exp(-STEP * squared_wave_number(whorl_share_index(waves, i))),
                   *z = spectrum[whorl_share_offset(waves, i)];
            z[0] *= decay;
            z[1] *= decay;
        }
        whorl_dist_execute(backward, spectrum, u);
    }

    double worst = 0;
    int rank = 0;
    for (int64_t i = 0; i < space->elements; i++)
        worst =
            fmax(worst, fabs(u[whorl_share_offset(space, i)] - solution(whorl_share_index(space, i), STEPS * STEP)));
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("largest error after %d steps: %.1e\n", STEPS, worst);
    whorl_dist_destroy(forward);
    whorl_dist_destroy(backward);
    free(u);
    free(spectrum);
    MPI_Finalize();
    return worst < 1e-12 ? 0 : 1;
}
