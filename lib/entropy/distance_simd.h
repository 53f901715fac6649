/* The table of one instruction set. */
#include "entropy/distance.h"
#include "math/vector.h"

#include <float.h>

enum { BLOCK_VECTORS = HISTORY_BLOCK / LANES };

SIMD_INLINE void add_squared_gaps(floats *sums, const float *row, float value, float factor) {
    UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
        floats gap = (load(row + i * LANES, LANES) - value) * factor;
        sums[i] += gap * gap;
    }
}

/* Even and odd features have their own sums, which halves the chain of dependent additions. */
SIMD_INLINE void squared_distances(float *distances, const float *block, size_t size,
                                   const float *observation, const float *factors) {
    floats even[BLOCK_VECTORS] = {{0}}, odd[BLOCK_VECTORS] = {{0}};
    size_t at = 0;
    for (; at + 1 < size; at += 2) {
        add_squared_gaps(even, block + at * HISTORY_BLOCK, observation[at], factors[at]);
        add_squared_gaps(odd, block + (at + 1) * HISTORY_BLOCK, observation[at + 1],
                         factors[at + 1]);
    }
    if (at < size)
        add_squared_gaps(even, block + at * HISTORY_BLOCK, observation[at], factors[at]);
    UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
        floats sum = even[i] + odd[i];
        store(distances + i * LANES, choose(sum < FLT_MAX, sum, splat(FLT_MAX)), LANES);
    }
}

/* The largest of those with fewer than `rank` below them: comparing all pairs needs no branch. */
SIMD_INLINE float kth_smallest(const float *values, uint32_t count, uint32_t rank) {
    floats found = {0};
    for (uint32_t first = 0; first < count; first += HISTORY_BLOCK) {
        ints below[BLOCK_VECTORS] = {{0}};
        for (uint32_t other = 0; other < count; other++) {
            UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
                below[i] -= values[other] < load(values + first + i * LANES, LANES);
            }
        }
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
            ints stored = lane_numbers() + i * LANES < (int32_t)(count - first);
            floats own = load(values + first + i * LANES, LANES);
            found = larger(found, zero_unless(stored, zero_unless(below[i] < (int32_t)rank, own)));
        }
    }
    return largest_lane(found)[0];
}

SIMD_FUNCTION float kth_nearest(const float *history, uint32_t count, size_t size,
                                const float *observation, const float *factors, uint32_t rank) {
    _Alignas(floats) float distances[LONGEST_HISTORY];
    for (uint32_t first = 0; first < count; first += HISTORY_BLOCK)
        squared_distances(distances + first, history + history_place(size, first), size,
                          observation, factors);
    return kth_smallest(distances, count, rank);
}

const distance_table SIMD_NAME(distance) = {.kth_nearest = kth_nearest};
