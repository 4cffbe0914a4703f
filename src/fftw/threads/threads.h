/* What tells the _threads library from the _omp one. */
#pragma once

#include "whorl.h"

/* Runs tasks unless the program sets a callback. NULL for Whorl's own workers. */
extern whorl_parallel_for *const usual_host;
