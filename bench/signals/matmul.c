/* matmul N [WORKSPACE_BYTES]: a generated MatMul(N), named strassen, against one call of the BLAS, in a workspace that
 * is kept and in a fresh one. The line ends with the former's ratio. Without the bytes, it prints the BLAS's seconds.
 */
#define REAL double
#include "contest.h"

#include <cblas.h>

int strassen(const double *a, const double *b, double *c);
int strassen_with(const double *a, const double *b, double *c, void *workspace);

typedef struct {
    int n;
    const double *a, *b;
    double *c, *workspace;
} Job;

static void ours(void *argument) {
    const Job *job = argument;
    if (job->workspace ? strassen_with(job->a, job->b, job->c, job->workspace) : strassen(job->a, job->b, job->c))
        abort();
}

static void blas(void *argument) {
    const Job *job = argument;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, job->n, job->n, job->n, 1, job->a, job->n, job->b, job->n, 0,
                job->c, job->n);
}

int main(int argc, char **argv) {
    long n = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    Job theirs = {(int)n, random_array(n * n, 1), random_array(n * n, 1), random_array(n * n, 0)},
        whorl = {(int)n, theirs.a, theirs.b, random_array(n * n, 0)};
    Job kept = whorl;
    kept.workspace = random_array(argc > 2 ? strtol(argv[2], NULL, 10) / 8 + 1 : 1, 0);
    Contestant all[] = {{blas, &theirs}, {ours, &kept}, {ours, &whorl}};
    contest(all, argc > 2 ? 3 : 1, 1);
    if (argc <= 2) return printf("%.6f\n", all->seconds) < 0;
    require_agreement(whorl.c, theirs.c, n * n);
    printf("f64 MatMul(%ld), kernel %s: whorl %.2f s, %.2f with malloc  blas %.2f  %.2f\n", n, openblas_get_corename(),
           all[1].seconds, all[2].seconds, all[0].seconds, all[0].seconds / all[1].seconds);
}
