#include "policy/normaliser.h"

#include <float.h>
#include <math.h>
#include <string.h>

void normaliser_init(normaliser *self, arena *memory, const kernels *math, uint32_t size) {
    *self = (normaliser){.math = math, .size = size};
    ALLOCATE(memory, self->exact_mean, size);
    ALLOCATE(memory, self->variance, size);
    ALLOCATE(memory, self->mean, size);
    ALLOCATE(memory, self->scale, size);
    for (uint32_t i = 0; self->scale && i < size; i++)
        self->scale[i] = 1;
}

void normaliser_copy(normaliser *self, const normaliser *source) {
    self->count = source->count;
    memmove(self->exact_mean, source->exact_mean, self->size * sizeof(double));
    memmove(self->variance, source->variance, self->size * sizeof(double));
    memmove(self->mean, source->mean, self->size * sizeof(float));
    memmove(self->scale, source->scale, self->size * sizeof(float));
}

void normaliser_apply(const normaliser *self, float *out, size_t stride, const float *in,
                      size_t rows) {
    kernels_standardise(self->math, out, stride, in, rows, self->size, self->mean, self->scale,
                        NORMALISER_BOUND);
}

void normaliser_tally(const normaliser *self, double *tally, const float *in, size_t rows) {
    tally[0] += (double)rows;
    kernels_moments(self->math, tally + 1, tally + 1 + self->size, in, rows, self->size,
                    self->mean);
}

/* What is left of the mean square may be only the rounding of a sum of `count` terms. */
static double tallied_variance(double mean, double mean_square, double count) {
    double variance = mean_square - mean * mean;
    return variance > count * DBL_EPSILON * mean_square ? variance : 0;
}

/* An input that has varied by no more than its own rounding has taught the network nothing, so it
 * is silenced. The test is relative, as a fixed epsilon would swamp inputs in small units. */
static float scale_for(double mean, double variance) {
    double deviation = sqrt(variance);
    if (deviation <= fmax(FLT_EPSILON / 2 * fabs(mean), FLT_MIN))
        return 0;
    return (float)fmax(1 / deviation, FLT_MIN);
}

/* The pairwise update of Chan, Golub and LeVeque. */
void normaliser_absorb(normaliser *self, const double *tally) {
    double count = tally[0];
    if (count == 0)
        return;
    const double *sums = tally + 1, *squares = sums + self->size;
    self->count += count;
    double share = count / self->count;
    for (uint32_t i = 0; i < self->size; i++) {
        double offset = sums[i] / count;
        double variance = tallied_variance(offset, squares[i] / count, count);
        double shift = self->mean[i] - self->exact_mean[i] + offset;
        self->exact_mean[i] += share * shift;
        self->variance[i] =
            (1 - share) * (self->variance[i] + share * shift * shift) + share * variance;
        self->mean[i] = (float)self->exact_mean[i];
        self->scale[i] = scale_for(self->exact_mean[i], self->variance[i]);
    }
}

void normaliser_exchange(archive *file, normaliser *self, const char *prefix) {
    archive_tensor(file, TENSOR_F32, self->mean, self->size, 0, "%s_mean", prefix);
    archive_tensor(file, TENSOR_F32, self->scale, self->size, 0, "%s_scale", prefix);
    archive_tensor(file, TENSOR_F64, &self->count, 1, 0, "%s_count", prefix);
    archive_tensor(file, TENSOR_F64, self->exact_mean, self->size, 0, "%s_exact_mean", prefix);
    archive_tensor(file, TENSOR_F64, self->variance, self->size, 0, "%s_variance", prefix);
}
