/* The spectrogram of a rising tone. One plan windows and transforms all the frames, which overlap in the signal. */
#include <math.h>
#include <stdio.h>
#include <whorl.h>

enum { RATE = 8000, FRAME = 256, HOP = 64, FRAMES = 120, BINS = FRAME / 2 + 1, SAMPLES = FRAME + (FRAMES - 1) * HOP };
static const double START_HZ = 500, HZ_PER_SECOND = 2000;

static float signal[SAMPLES], spectra[FRAMES][BINS][2];

static int loudest_bin(int frame) {
    float(*bins)[2] = spectra[frame];
    int best = 0;
    for (int k = 1; k < BINS; k++)
        if (hypotf(bins[k][0], bins[k][1]) > hypotf(bins[best][0], bins[best][1])) best = k;
    return best;
}

int main(void) {
    for (int i = 0; i < SAMPLES; i++) {
        double t = (double)i / RATE;
        signal[i] = (float)sin(2 * M_PI * (START_HZ + HZ_PER_SECOND * t / 2) * t);
    }

    char formula[16 * FRAME];
    int used = snprintf(formula, sizeof formula, "RDFT(%d) * diag(", FRAME);
    for (int i = 0; i < FRAME; i++) /* a Hann window */
        used += snprintf(formula + used, sizeof formula - used, "%.9f%c", pow(sin(M_PI * i / FRAME), 2),
                         i + 1 < FRAME ? ',' : ')');

    whorl_plan *plan = NULL;
    whorl_error error;
    if (whorl_plan_create(
            &plan, &(whorl_problem){.formula = formula, .type = WHORL_F32, .batch = {FRAMES}, .in_distance = {HOP}},
            &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    whorl_execute(plan, signal, spectra);
    whorl_plan_destroy(plan);

    int misses = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        double seconds = (frame * HOP + FRAME / 2.0) / RATE, hz = (double)loudest_bin(frame) * RATE / FRAME;
        misses += fabs(hz - (START_HZ + HZ_PER_SECOND * seconds)) > (double)RATE / FRAME;
        if (frame % 10 == 0) printf("%.2f s %5.0f Hz %*s\n", seconds, hz, loudest_bin(frame) / 2, "*");
    }
    return misses != 0;
}
