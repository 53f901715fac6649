/* The kernels of kernels.h. */
#ifndef MATH_ARRAYS_SIMD_H
#define MATH_ARRAYS_SIMD_H

#include "math/functions_simd.h"

#include <stdbool.h>

/* One vector of floats, widened. */
typedef double half_doubles __attribute__((vector_size(sizeof(floats))));
typedef struct doubles {
    half_doubles low, high;
} doubles;

SIMD_INLINE void widen(doubles *wide, floats value) {
    typedef double all_doubles __attribute__((vector_size(sizeof(doubles))));
    all_doubles all = __builtin_convertvector(value, all_doubles);
    memcpy(&wide->low, &all, sizeof wide->low);
    memcpy(&wide->high, (char *)&all + sizeof wide->low, sizeof wide->high);
}

SIMD_INLINE double lane_of(const doubles *wide, size_t lane) {
    return lane < LANES / 2 ? wide->low[lane] : wide->high[lane - LANES / 2];
}

SIMD_FUNCTION void array_exp(float *out, const float *in, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, exponential(load(in + i, count - i)), count - i);
}

SIMD_INLINE floats squash(floats value, bool soft, float bound) {
    return clamp(soft ? inverse_sinh(value) : value, -bound, bound);
}

SIMD_FUNCTION void array_standardise(float *out, size_t out_stride, const float *in, size_t rows,
                                     size_t size, const float *centre, const float *scale,
                                     bool soft, float bound) {
    /* Rows without gaps take their asinh as one array, whose vectors are full. */
    bool later = soft && rows > 1 && out_stride == size && size % LANES;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < size; i += LANES) {
            size_t left = size - i;
            floats value =
                (load(in + row * size + i, left) - load(centre + i, left)) * load(scale + i, left);
            store(out + row * out_stride + i, later ? value : squash(value, soft, bound), left);
        }
    for (size_t i = 0, count = later ? rows * size : 0; i < count; i += LANES)
        store(out + i, squash(load(out + i, count - i), soft, bound), count - i);
}

SIMD_FUNCTION double array_sum_parts(float *out, const float *in, size_t parts, size_t stride,
                                     size_t count) {
    doubles squares = {0}, wide;
    for (size_t i = 0; i < count; i += LANES) {
        floats sum = {0};
        for (size_t part = 0; part < parts; part++)
            sum += load(in + part * stride + i, count - i);
        store(out + i, sum, count - i);
        widen(&wide, sum);
        squares.low += wide.low * wide.low;
        squares.high += wide.high * wide.high;
    }
    double norm = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        norm += lane_of(&squares, lane);
    return norm;
}

/* By the bits alone, so that it raises no floating-point exception in any mode. */
SIMD_FUNCTION size_t array_find_nonfinite(const float *values, size_t count) {
    const int32_t exponent = 0xff << MANTISSA_BITS;
    ints found = {0};
    for (size_t i = 0; i < count; i += LANES)
        found |= ((ints)load(values + i, count - i) & exponent) == exponent;
    if (sum_of_lanes(__builtin_convertvector(found, floats))[0] == 0)
        return count;
    for (size_t i = 0;; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        if ((bits & exponent) == exponent)
            return i;
    }
}

#endif
