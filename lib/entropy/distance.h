/* The search for the k-th nearest observation, compiled for each instruction set. */
#ifndef ENTROPY_DISTANCE_H
#define ENTROPY_DISTANCE_H

#include <stddef.h>
#include <stdint.h>

/* A history is [blocks][features][HISTORY_BLOCK], which gives each observation a vector's lane. */
enum { HISTORY_BLOCK = 16, LONGEST_HISTORY = 64 };

/* The first feature of an observation in a history; the others follow HISTORY_BLOCK apart. */
static inline size_t history_place(size_t size, uint32_t slot) {
    return slot / HISTORY_BLOCK * size * HISTORY_BLOCK + slot % HISTORY_BLOCK;
}

typedef struct distance_table {
    /* The squared distance, with features scaled by `factors`, to the `rank`-th nearest of `count`
     * observations, or to the farthest if they are fewer. It is always finite. */
    float (*kth_nearest)(const float *history, uint32_t count, size_t size,
                         const float *observation, const float *factors, uint32_t rank);
} distance_table;

extern const distance_table distance_plain, distance_avx2, distance_avx512;

#endif
