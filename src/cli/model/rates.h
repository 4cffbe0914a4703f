/* Measures the host's rates. */
#pragma once

#include "cli/model/work.h"

Rates measure_rates(Context *context, const Machine *host);

/* Only those that a prediction for any of these works needs. */
Rates measure_rates_for(Context *context, const Machine *host, const Work *works, int count);
