#pragma once

/* Seconds for a store on the first usable processor to be seen on the last. 0 if that cannot be measured. */
double measure_core_to_core(void);
