/* A vector of floats as wide as one instruction set's registers, and the few operations that C's
 * operators lack. The set's own header, platform/simd_*.h, has defined these names:
 *
 *   LANES, REGISTERS          floats in a vector, and vectors that the CPU holds
 *   SIMD_NAME, SIMD_TARGET    the name of a module's table, and the attribute of a function
 *   EACH_LANE(f)              f(0), f(1) and so on
 *   NATIVE(operation)         the intrinsic for max, min or sqrt
 *   LOAD_FIRST, STORE_FIRST   load and store, below, for fewer than LANES values
 *   BF16(operation)           an operation of bf16_simd.h, emulated unless BF16_IS_NATIVE */
#ifndef MATH_VECTOR_H
#define MATH_VECTOR_H

#include "platform/compiler.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Every function that touches a vector is one of these. Constant arguments of an inlined one fix
 * its loops' lengths, and once those are unrolled its arrays of vectors live in registers. */
#define SIMD_FUNCTION static __attribute__((unused)) SIMD_TARGET
#define SIMD_INLINE static inline __attribute__((always_inline, unused)) SIMD_TARGET
#define SIMD_APART SIMD_FUNCTION __attribute__((noinline)) /* Too long to copy into callers. */

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(sizeof(floats)))); /* A comparison gives -1 or 0. */
typedef uint32_t words __attribute__((vector_size(sizeof(floats))));

SIMD_INLINE floats splat(float value) {
    return value - (floats){0};
}

SIMD_INLINE ints lane_numbers(void) {
#define NUMBER_OF(lane) lane
    return (ints){EACH_LANE(NUMBER_OF)};
}

SIMD_INLINE floats choose(ints condition, floats yes, floats no) {
    return (floats)((condition & (ints)yes) | (~condition & (ints)no));
}

SIMD_INLINE floats zero_unless(ints condition, floats value) {
    return (floats)(condition & (ints)value);
}

/* These three keep a NaN in `value`. */
SIMD_INLINE floats larger(floats bound, floats value) {
    return NATIVE(max)(bound, value);
}

SIMD_INLINE floats smaller(floats bound, floats value) {
    return NATIVE(min)(bound, value);
}

SIMD_INLINE floats clamp(floats value, float low, float high) {
    return smaller(splat(high), larger(splat(low), value));
}

SIMD_INLINE floats square_root(floats value) {
    return NATIVE(sqrt)(value);
}

/* The first `count` lanes, or all if it is larger; the rest are zero. No alignment is needed. */
SIMD_INLINE floats load(const float *from, size_t count) {
    floats value = {0};
    if (__builtin_expect(count >= LANES, 1)) {
        memcpy(&value, from, sizeof value);
        return value;
    }
    return LOAD_FIRST(from, count);
}

/* Up to 7 lanes, in pieces of 4, 2 and 1. */
SIMD_INLINE void store_in_pieces(float *to, floats value, size_t count) {
    typedef float quad __attribute__((vector_size(4 * sizeof(float))));
    quad rest = {value[0], value[1], value[2], value[3]};
    if (count & 4) {
        memcpy(to, &rest, sizeof rest);
        rest = (quad){value[4 % LANES], value[5 % LANES], value[6 % LANES], value[7 % LANES]};
    }
    if (count & 2) {
        to[count & 4] = rest[0];
        to[(count & 4) + 1] = rest[1];
    }
    if (count & 1)
        to[count - 1] = count & 2 ? rest[2] : rest[0];
}

SIMD_INLINE void store(float *to, floats value, size_t count) {
    if (__builtin_expect(count >= LANES, 1))
        memcpy(to, &value, sizeof value);
    else
        STORE_FIRST(to, value, count);
}

/* The even or odd lanes of `first`, then those of `second`. */
SIMD_INLINE floats evens(floats first, floats second) {
#define EVEN(lane) (2 * (lane))
    return SHUFFLE(ints, first, second, EACH_LANE(EVEN));
}

SIMD_INLINE floats odds(floats first, floats second) {
#define ODD(lane) (2 * (lane) + 1)
    return SHUFFLE(ints, first, second, EACH_LANE(ODD));
}

/* The initialiser of a vector from `count` values `stride` apart. Later lanes repeat the last. */
#define GATHERED(lane) from[((lane) < count ? (lane) : count - 1) * stride]
#define STRIDED(lane) from[(lane)*stride]

SIMD_INLINE floats gather(const float *from, size_t stride, size_t count) {
    if (count < LANES)
        return count == 1 ? splat(*from) : (floats){EACH_LANE(GATHERED)};
    if (stride == 2)
        return evens(load(from, LANES), load(from + LANES, LANES - 1));
    return stride == 1 ? load(from, LANES) : (floats){EACH_LANE(STRIDED)};
}

SIMD_INLINE void scatter(float *to, size_t stride, floats value, size_t count) {
    float lanes[LANES];
    memcpy(lanes, &value, sizeof value);
    for (size_t lane = 0; lane < LANES && lane < count; lane++)
        to[lane * stride] = lanes[lane];
}

/* The sum, or the largest, of the lanes, in every lane. */
SIMD_INLINE floats sum_of_lanes(floats value) {
    UNROLLED for (int left = LANES; left > 1; left /= 2) {
        value = evens(value, value) + odds(value, value);
    }
    return value;
}

SIMD_INLINE floats largest_lane(floats value) {
    UNROLLED for (int left = LANES; left > 1; left /= 2) {
        value = larger(evens(value, value), odds(value, value));
    }
    return value;
}

#endif
