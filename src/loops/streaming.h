/* How a kernel reaches data that is far away. */
#pragma once

#include "loops/port.h"

/* Sets ahead and bypasses for one of the kernel's two data streams. */
void plan_streaming(Kernel *kernel, int stream, const Port *port, const Nest *nest);
