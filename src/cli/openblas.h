/* OpenBLAS, for the leaves of MatMul. It is loaded only then, because it starts threads and maps much memory. */
#pragma once

#include "emit/blas.h"

Gemm *load_openblas(Context *context);
