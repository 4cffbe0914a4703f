/* Running plans. */
#include "layer.h"

/* FFTW forbids arrays that lie otherwise than the planned ones, but often gets them right, and cannot report an error.
 * So they get a plan of their own, from the cache after the first time. */
__attribute__((noinline)) static void execute_elsewhere(const Plan *plan, Pointers arrays) {
    whorl_problem problem = plan->problem;
    whorl_plan *other = NULL;
    problem.effort = WHORL_ESTIMATE;
    problem.wisdom = WHORL_USE_WISDOM;
    place(&problem, arrays);
    whorl_error error;
    if (whorl_plan_create(&other, &problem, &error) == WHORL_OK)
        whorl_execute(other, arrays.in, arrays.out);
    else
        fprintf(stderr, "whorl: a plan cannot run on these arrays: %s\n", error.message);
    whorl_plan_destroy(other);
}

static void execute_on(const Plan *plan, Pointers arrays) {
    const whorl_problem *problem = &plan->problem;
    bool fits = (arrays.in == arrays.out) == problem->in_place &&
                (!problem->in_split || problem->in_split == split_of(arrays.in, arrays.in_imaginary)) &&
                (!problem->out_split || problem->out_split == split_of(arrays.out, arrays.out_imaginary));
    if (plan->distributed)
        plan->execute_distributed(plan, arrays.in, arrays.out);
    else if (fits)
        whorl_execute(plan->plan, arrays.in, arrays.out);
    else
        execute_elsewhere(plan, arrays);
}

void FFTW(execute)(Plan *plan) {
    if (plan->plan)
        whorl_execute(plan->plan, plan->arrays.in, plan->arrays.out);
    else
        plan->execute_distributed(plan, plan->arrays.in, plan->arrays.out);
}

void FFTW(execute_dft)(Plan *plan, Complex *in, Complex *out) {
    execute_on(plan, (Pointers){.in = (Real *)in, .out = (Real *)out});
}
void FFTW(execute_dft_r2c)(Plan *plan, Real *in, Complex *out) {
    execute_on(plan, (Pointers){.in = in, .out = (Real *)out});
}
void FFTW(execute_dft_c2r)(Plan *plan, Complex *in, Real *out) {
    execute_on(plan, (Pointers){.in = (Real *)in, .out = out});
}
void FFTW(execute_r2r)(Plan *plan, Real *in, Real *out) { execute_on(plan, (Pointers){.in = in, .out = out}); }
void FFTW(execute_split_dft)(Plan *plan, Real *ri, Real *ii, Real *ro, Real *io) {
    execute_on(plan, (Pointers){ri, ii, ro, io});
}
void FFTW(execute_split_dft_r2c)(Plan *plan, Real *in, Real *ro, Real *io) {
    execute_on(plan, (Pointers){in, NULL, ro, io});
}
void FFTW(execute_split_dft_c2r)(Plan *plan, Real *ri, Real *ii, Real *out) {
    execute_on(plan, (Pointers){ri, ii, out, NULL});
}
