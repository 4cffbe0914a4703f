/* Lets Ctrl-C end a long job in good order. A second one ends the program. */
#pragma once

#include <stdbool.h>

void interruption_watch(bool watches);
bool is_interrupted(void);
