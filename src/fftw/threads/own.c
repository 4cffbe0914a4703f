#include "threads.h"

whorl_parallel_for *const usual_host = NULL;
