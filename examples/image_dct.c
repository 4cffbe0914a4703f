/* The DCT of each 8x8 block of an image, as JPEG has it. Only the lowest 4x4 coefficients are kept, and the image is
 * then restored from those. The blocks are transformed where they lie. */
#include <math.h>
#include <stdio.h>
#include <whorl.h>

enum { HEIGHT = 96, WIDTH = 128, BLOCK = 8, KEPT = 4 };

static float image[HEIGHT][WIDTH], restored[HEIGHT][WIDTH], coefficients[HEIGHT / BLOCK][WIDTH / BLOCK][KEPT][KEPT];

static int run(whorl_problem problem, const void *in, void *out) {
    problem.type = WHORL_F32;
    problem.norm = WHORL_ORTHO;
    problem.n[0] = problem.n[1] = BLOCK;
    problem.batch[0] = HEIGHT / BLOCK;
    problem.batch[1] = WIDTH / BLOCK;
    whorl_plan *plan = NULL;
    whorl_error error;
    if (whorl_plan_create(&plan, &problem, &error))
        fprintf(stderr, "%s\n", error.message);
    else
        whorl_execute(plan, in, out);
    whorl_plan_destroy(plan);
    return error.status;
}

int main(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) image[y][x] = (float)(128 + 100 * sin(x / 9.0) * cos(y / 7.0));

    if (run((whorl_problem){.kind = WHORL_DCT2,
                            .out_n = {KEPT, KEPT},
                            .in_stride = {WIDTH, 1},
                            .in_distance = {BLOCK * WIDTH, BLOCK}},
            image, coefficients) ||
        run((whorl_problem){.kind = WHORL_DCT3,
                            .in_n = {KEPT, KEPT},
                            .out_stride = {WIDTH, 1},
                            .out_distance = {BLOCK * WIDTH, BLOCK}},
            coefficients, restored))
        return 1;

    double squares = 0, energy_lost = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            squares += pow(restored[y][x] - image[y][x], 2);
            energy_lost += pow(image[y][x], 2);
            if (y % BLOCK < KEPT && x % BLOCK < KEPT)
                energy_lost -= pow(coefficients[y / BLOCK][x / BLOCK][y % BLOCK][x % BLOCK], 2);
        }
    }
    printf("a quarter of the coefficients give a PSNR of %.1f dB\n",
           10 * log10(255.0 * 255 * HEIGHT * WIDTH / squares));
    /* The transform is orthonormal, so the error is the energy of what was dropped. */
    return !(fabs(energy_lost / squares - 1) < 0.02);
}
