/* The spectrogram of a rising tone. One plan windows, transforms and squares all the frames, which overlap in the
 * signal. */
#include <math.h>
#include <stdio.h>
#include <whorl.h>

enum { RATE = 8000, FRAME = 256, HOP = 64, FRAMES = 120, BINS = FRAME / 2 + 1, SAMPLES = FRAME + (FRAMES - 1) * HOP };
static const double START_HZ = 500, HZ_PER_SECOND = 2000;

static float signal[SAMPLES], window[FRAME], power[FRAMES][BINS];

static int loudest_bin(int frame) {
    int best = 0;
    for (int k = 1; k < BINS; k++)
        if (power[frame][k] > power[frame][best]) best = k;
    return best;
}

int main(void) {
    for (int i = 0; i < SAMPLES; i++) {
        double t = (double)i / RATE;
        signal[i] = (float)sin(2 * M_PI * (START_HZ + HZ_PER_SECOND * t / 2) * t);
    }

    for (int i = 0; i < FRAME; i++) window[i] = (float)pow(sin(M_PI * i / FRAME), 2);
    char formula[64];
    snprintf(formula, sizeof formula, "power(%d) * RDFT(%d) * hann", BINS, FRAME);

    whorl_plan *plan = NULL;
    whorl_error error;
    if (whorl_plan_create(&plan,
                          &(whorl_problem){.formula = formula,
                                           .type = WHORL_F32,
                                           .batch = {FRAMES},
                                           .in_distance = {HOP},
                                           .data = (whorl_data[]){{"hann", window, FRAME}, {NULL}}},
                          &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    whorl_execute(plan, signal, power);
    whorl_plan_destroy(plan);

    int misses = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        double seconds = (frame * HOP + FRAME / 2.0) / RATE, hz = (double)loudest_bin(frame) * RATE / FRAME;
        misses += fabs(hz - (START_HZ + HZ_PER_SECOND * seconds)) > (double)RATE / FRAME;
        if (frame % 10 == 0) printf("%.2f s %5.0f Hz %*s\n", seconds, hz, loudest_bin(frame) / 2, "*");
    }
    return misses != 0;
}
