/* How code in memory calls the BLAS. The library links none; a program that has one lends it. It is here
 * because the emitters put its address into their code. */
#pragma once

#include "loops/program.h"

typedef struct {
    void *matrices[3]; /* A, C and B */
    MatrixShape shape;
    int64_t real_bytes;
} MatrixCall;

typedef void Gemm(const MatrixCall *call);

/* The loader is called when a plan first needs the BLAS. Set it before any thread plans. */
void blas_lend(Gemm *(*loader)(Context *));
/* Fails unless one is lent. */
void blas_require(Context *context);

/* It may be called with any alignment of the stack. */
void multiply_matrices(const MatrixCall *call);
