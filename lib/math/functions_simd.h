/* Elementary functions of vectors, each within 1e-6: a range reduction, then a Taylor series. */
#ifndef MATH_FUNCTIONS_SIMD_H
#define MATH_FUNCTIONS_SIMD_H

#include "math/vector.h"

#include <math.h>

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };

/* Exactly 0 below -87.7, infinite above 88.4, and NaN for NaN. */
SIMD_INLINE floats exponential(floats x) {
    /* Adding this rounds to a whole number, and leaves it, biased, in the lowest bits. */
    const float rounder = 0x1.8p23f + EXPONENT_BIAS;
    const float ln2_head = 0x1.62ep-1f, ln2_tail = (float)(M_LN2 - 0x1.62ep-1);
    x = clamp(x, -88, 89);
    floats rounded = x * (float)M_LOG2E + rounder;
    floats power = rounded - rounder;
    floats r = x - power * ln2_head - power * ln2_tail;
    floats series = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720));
    series = 1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * series)));
    return series * (floats)((words)rounded << MANTISSA_BITS);
}

/* For positive normal numbers; NaN for NaN and for infinity. */
SIMD_INLINE floats logarithm(floats x) {
    /* x = 2^power × m with m between √½ and √2, and ln m = 2 atanh((m - 1) / (m + 1)). */
    ints power = (ints)((words)x - (words)splat((float)M_SQRT1_2)) >> MANTISSA_BITS;
    floats m = (floats)((words)x - ((words)power << MANTISSA_BITS));
    floats s = (m - 1) / (m + 1), square = s * s;
    floats series = 2 + square * (2.0f / 3 + square * (2.0f / 5 + square * (2.0f / 7)));
    return __builtin_convertvector(power, floats) * (float)M_LN2 + s * series + x * 0;
}

/* Constant beyond ±1e18. */
SIMD_INLINE floats inverse_sinh(floats x) {
    floats size = smaller(splat(1e18f), larger(-x, x));
    floats result = logarithm(size + square_root(size * size + 1));
    return choose(x < 0, -result, result);
}

/* cos(2π turns), for turns between 0 and 1. */
SIMD_INLINE floats cosine_of_turns(floats turns) {
    /* It is the sine of this angle, which is within a quarter turn of 0. */
    floats angle = (larger(turns - 0.5f, 0.5f - turns) - 0.25f) * (float)(2 * M_PI);
    floats square = angle * angle;
    floats series = -1.0f / 5040 + square * (1.0f / 362880 - square * (1.0f / 39916800));
    return angle * (1 + square * (-1.0f / 6 + square * (1.0f / 120 + square * series)));
}

SIMD_INLINE floats sigmoid(floats x) {
    return 1 / (1 + exponential(-x));
}

SIMD_INLINE floats hyperbolic_tangent(floats x) {
    return 1 - 2 / (1 + exponential(x + x));
}

#endif
