/* Solves the Poisson equation on a 3-D grid, in place and as one plan. The solution is zero beyond the two walls in x,
 * and periodic in y and z: so x takes a sine transform, and y and z a real Fourier transform. */
#include <math.h>
#include <stdio.h>
#include <whorl.h>

enum { NX = 31, NY = 40, NZ = 36, HALF = NZ / 2 + 1 };

static double grid[NX][NY][NZ], green[NX][NY][HALF];

static double solution(int x, int y, int z) {
    if (x < 0 || x >= NX) return 0;
    return (x + 1) * (NX - x) * exp(sin(2 * M_PI * y / NY) + cos(4 * M_PI * z / NZ)) / (NX * NX);
}

static double laplacian(int x, int y, int z) {
    return solution(x - 1, y, z) + solution(x + 1, y, z) + solution(x, y - 1, z) + solution(x, y + 1, z) +
           solution(x, y, z - 1) + solution(x, y, z + 1) - 6 * solution(x, y, z);
}

int main(void) {
    for (int x = 0; x < NX; x++)
        for (int y = 0; y < NY; y++)
            for (int z = 0; z < NZ; z++) grid[x][y][z] = laplacian(x, y, z);

    /* The inverse of the Laplacian's eigenvalues, and of what the transforms multiply by. */
    for (int x = 0; x < NX; x++)
        for (int y = 0; y < NY; y++)
            for (int z = 0; z < HALF; z++)
                green[x][y][z] =
                    1 / (2 * (cos(M_PI * (x + 1) / (NX + 1)) + cos(2 * M_PI * y / NY) + cos(2 * M_PI * z / NZ) - 3) *
                         (2 * (NX + 1) * NY * NZ));
    char formula[200];
    snprintf(formula, sizeof formula,
             "S = parts(DST1(%d)); (I(%d) x IRDFT(%d,%d)) * (S x I(%d)) * green * (S x RDFT(%d,%d))", NX, NX, NY, NZ,
             NY * HALF, NY, NZ);

    whorl_plan *plan = NULL;
    whorl_error failure;
    whorl_problem problem = {.formula = formula,
                             .in_place = true,
                             .input = WHORL_REAL,
                             .data = (whorl_data[]){{"green", green, NX * NY * HALF}, {NULL}}};
    if (whorl_plan_create(&plan, &problem, &failure)) {
        fprintf(stderr, "%s\n", failure.message);
        return 1;
    }
    whorl_execute(plan, grid, grid);
    whorl_plan_destroy(plan);

    double squares = 0;
    for (int x = 0; x < NX; x++)
        for (int y = 0; y < NY; y++)
            for (int z = 0; z < NZ; z++) squares += pow(grid[x][y][z] - solution(x, y, z), 2);
    double error = sqrt(squares / (NX * NY * NZ));
    printf("the solution's root-mean-square error is %.1e\n", error);
    return !(error < 1e-12);
}
