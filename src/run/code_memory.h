/* Memory for machine code. It is written, then sealed: no thread can ever both write and execute it. */
#pragma once

#include "base/text.h"

/* A copy that is ready to be called. NULL if the system does not allow it. */
void *code_memory_seal(Context *context, const Text *instructions);
void code_memory_release(void *code, size_t bytes);
