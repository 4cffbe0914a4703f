/* Arrays of reals whose type is known by its size. */
#pragma once

#include "base/q15.h"
#include "whorl.h"

static inline int real_bytes_of(whorl_type type) { return type == WHORL_F32 ? sizeof(float) : sizeof(double); }

static inline double real_at(const void *array, int real_bytes, int64_t i) {
    if (is_fixed_point(real_bytes)) return (double)((const int16_t *)array)[i] / Q15_ONE;
    return real_bytes == sizeof(float) ? ((const float *)array)[i] : ((const double *)array)[i];
}

static inline void set_real(void *array, int real_bytes, int64_t i, double value) {
    if (is_fixed_point(real_bytes))
        ((int16_t *)array)[i] = q15_result(value);
    else if (real_bytes == sizeof(float))
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}
