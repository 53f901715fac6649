/* How far an update moved the policy: the exact KL divergence of each actor on a sample of the
 * rollout's states, for Lemma 2. */
#ifndef TRAIN_DIVERGENCE_H
#define TRAIN_DIVERGENCE_H

#include "train/update.h"

typedef struct divergence {
    update *learning;
    uint32_t *sample; /* Segments, spread evenly over the rollout. */
    uint32_t sample_size;
    float **before;  /* [actors] The log deviations, then the outputs on the sample. */
    double *largest; /* [actors] */
} divergence;

e2c_status divergence_init(divergence *self, arena *memory, update *learning);

/* Before the update. */
e2c_status divergence_mark(divergence *self);

/* After it: the sum over agents of the largest KL(before, after) in the sample. */
e2c_status divergence_measure(double *summed_kl, divergence *self);

#endif
