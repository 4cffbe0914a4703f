/* Solves the Poisson equation on a 3-D grid, in place. The solution is zero beyond the two walls in x, and periodic in
 * y and z: so x takes a sine transform, and y and z a real Fourier transform. */
#include <math.h>
#include <stdio.h>
#include <whorl.h>

enum { NX = 31, NY = 40, NZ = 36, HALF = NZ / 2 + 1 };

static double grid[NX][NY][2 * HALF]; /* each row has room for its spectrum */

static double solution(int x, int y, int z) {
    if (x < 0 || x >= NX) return 0;
    return (x + 1) * (NX - x) * exp(sin(2 * M_PI * y / NY) + cos(4 * M_PI * z / NZ)) / (NX * NX);
}

static double laplacian(int x, int y, int z) {
    return solution(x - 1, y, z) + solution(x + 1, y, z) + solution(x, y - 1, z) + solution(x, y + 1, z) +
           solution(x, y, z - 1) + solution(x, y, z + 1) - 6 * solution(x, y, z);
}

static int transform(whorl_kind along_y, whorl_kind along_z, whorl_norm norm) {
    whorl_problem problem = {
        .kinds = {WHORL_DST1, along_y, along_z}, .n = {NX, NY, NZ}, .norm = norm, .in_place = true};
    whorl_plan *plan = NULL;
    whorl_error error;
    if (whorl_plan_create(&plan, &problem, &error))
        fprintf(stderr, "%s\n", error.message);
    else
        whorl_execute(plan, grid, grid);
    whorl_plan_destroy(plan);
    return error.status;
}

int main(void) {
    for (int x = 0; x < NX; x++)
        for (int y = 0; y < NY; y++)
            for (int z = 0; z < NZ; z++) grid[x][y][z] = laplacian(x, y, z);

    if (transform(WHORL_DFT, WHORL_RDFT, WHORL_UNSCALED)) return 1;
    for (int x = 0; x < NX; x++)
        for (int y = 0; y < NY; y++)
            for (int z = 0; z < HALF; z++)
                for (int part = 0; part < 2; part++)
                    grid[x][y][2 * z + part] /=
                        2 * (cos(M_PI * (x + 1) / (NX + 1)) + cos(2 * M_PI * y / NY) + cos(2 * M_PI * z / NZ) - 3);
    if (transform(WHORL_IDFT, WHORL_IRDFT, WHORL_DIVIDE)) return 1;

    double squares = 0;
    for (int x = 0; x < NX; x++)
        for (int y = 0; y < NY; y++)
            for (int z = 0; z < NZ; z++) squares += pow(grid[x][y][z] - solution(x, y, z), 2);
    double error = sqrt(squares / (NX * NY * NZ));
    printf("the solution's root-mean-square error is %.1e\n", error);
    return !(error < 1e-12);
}
