/* An Arm core tells a program neither its caches nor its model, so they come from Linux. */
#pragma once

#include "machine/machine.h"

/* Sets the caches, name and pipes that a processor's folder in sysfs gives, and leaves the rest. */
void describe_arm_processor(Machine *machine, const char *folder);
