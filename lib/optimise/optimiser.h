/* Minimises any loss over a dataset, by epochs of minibatches, on all threads and ranks.
 *
 * A minibatch is cut into shards by its size alone. Each shard has a gradient of its own, and they
 * are summed in order, so the number of threads cannot change a bit. */
#ifndef OPTIMISE_OPTIMISER_H
#define OPTIMISE_OPTIMISER_H

#include "optimise/tile.h"

/* One tile on its way back through a network. */
typedef struct backward_pass {
    tile *work;
    const learner *one;
    const float *outputs; /* From tile_forward. */
    uint32_t worker;
    float weight;    /* Of each row in the loss. */
    float *gradient; /* Of the learner's parameters; `accumulate` is as for net_backward. */
    bool accumulate;
    double *sums; /* The loss's own measurements, to add to. Null before the last epoch. */
} backward_pass;

typedef struct descent {
    void (*backward)(const void *loss, const backward_pass *pass);
    const void *loss;
    int64_t epochs;
    double learning_rate, gradient_norm; /* Each network's gradient is clipped to that norm. */
    uint64_t seed;                       /* Decides the minibatches. */
    double actor_decay;                  /* Decoupled weight decay (Loshchilov and Hutter, 2019). */
} descent;

typedef struct sharded_optimiser {
    const dataset *data;
    pool *pool;
    bool soap; /* Or else plain Adam. */
    uint32_t minibatches, sum_count;
    double *row_counts; /* [learners] The caller's: the rows that its loss is a mean over. */
    double *rate_gains; /* [learners] The share of the learning rate that each takes. */
    double *sums;       /* [sum_count] Over the last epoch, on all ranks. */
    tile *tiles;        /* [workers] */

    uint64_t steps;               /* Adam's count. */
    struct learner_state *states; /* [learners] */
    struct job_list {
        struct job *at;
        uint32_t count;
    } shards, blocks, soap_blocks;
    float **soap_scratch; /* [workers] */
    float *gradients;     /* Of all learners, end to end. */
    size_t gradient_count;
    descent task;
    uint64_t edition; /* Counts minibatches; a checkpoint never turns it back. */
    uint32_t *order;  /* Of the segments in this epoch. */
    uint32_t first_segment, minibatch_size;
    bool measuring;
} sharded_optimiser;

/* The caller has set the fields down to `sum_count`. */
e2c_status optimiser_init(sharded_optimiser *self, arena *memory);

e2c_status optimiser_run(sharded_optimiser *self, descent task, const e2c_hooks *hooks);

/* One of the sums, for one learner on this rank. */
double optimiser_sum(const sharded_optimiser *self, uint32_t index, int kind);

void optimiser_serialise(archive *file, sharded_optimiser *self);

/* The part of that which only SOAP has. */
void optimiser_serialise_bases(archive *file, sharded_optimiser *self);

#endif
