/* Running mean and deviation of a network's inputs. They change only between iterations, so the
 * update sees what the actor saw. */
#ifndef POLICY_NORMALISER_H
#define POLICY_NORMALISER_H

#include "core/archive.h"
#include "math/kernels.h"

#define NORMALISER_BOUND 5.0f

typedef struct normaliser {
    const kernels *math;
    uint32_t size;
    double count;
    double *exact_mean, *variance; /* [size] */
    float *mean, *scale;           /* [size] Applied: at first 0 and 1. A constant has scale 0. */
} normaliser;

/* Failures stay in the arena's status. */
void normaliser_init(normaliser *self, arena *memory, const kernels *math, uint32_t size);
void normaliser_copy(normaliser *self, const normaliser *source);

/* out = clamp((in - mean) × scale) for [rows][size]; rows of `out` are `stride` apart. */
void normaliser_apply(const normaliser *self, float *out, size_t stride, const float *in,
                      size_t rows);

/* A tally is 1 + 2 × size doubles, zero at first. Tallies add up element by element. They are
 * taken about the applied mean, so absorb all of them, as one sum, before taking the next. */
static inline size_t normaliser_tally_size(const normaliser *self) {
    return 1 + 2 * (size_t)self->size;
}
void normaliser_tally(const normaliser *self, double *tally, const float *in, size_t rows);
void normaliser_absorb(normaliser *self, const double *tally);

/* As "PREFIX_mean", "PREFIX_scale", "PREFIX_count", "PREFIX_exact_mean" and "PREFIX_variance". */
void normaliser_exchange(archive *file, normaliser *self, const char *prefix);

#endif
