/* The sizes and schedules of a run, with every automatic setting resolved. */
#ifndef TRAIN_PLAN_H
#define TRAIN_PLAN_H

#include "constraint/limits.h"
#include "env/env.h"

/* Value heads: the task's, then the entropy reward's if it has one, then one for each limit. */
enum { HEAD_TASK = 0, HEAD_ENTROPY = 1 };

typedef struct plan {
    settings keys;
    uint32_t rollout;     /* Steps of each instance in an iteration. */
    uint32_t chunk;       /* Steps of a training sequence: 1 without a GRU. */
    uint32_t chunk_count; /* In a rollout; the last may be shorter. */
    uint32_t minibatches;
    uint32_t max_steps; /* Of an episode; 0 if unknown. */
    uint64_t batch;     /* Team steps in an iteration, over all ranks. */
    uint64_t iterations;
    bool explores;    /* Whether there is an entropy reward. */
    bool constrained; /* Whether limits act on training. */
    uint32_t first_limit_head, head_count;
    const limits *rules;
    uint32_t most_test_episodes; /* What there is room for. */
} plan;

e2c_status plan_init(plan *self, const e2c_config *config, const e2c_env *env, const limits *rules);

static inline bool plan_has_entropy_head(const plan *self) {
    return self->first_limit_head > HEAD_ENTROPY;
}

typedef struct discount {
    float gamma, lambda;
} discount;

/* What changes over a run. */
typedef struct schedule {
    double progress; /* 0 in the first iteration, approaching 1. */
    discount rewards, costs;
    float learning_rate;
    float entropy_weight; /* Of the entropy reward: β. */
    float bonus;          /* Of the policy's own entropy. */
    float held_entropy;   /* The least share of their first entropy that choices keep. */
    float next_log_std;   /* For the following iteration, unless it is learned. */
} schedule;

/* `episode_length` is the mean in training, or NaN if no episode has ended. */
schedule plan_schedule(const plan *self, uint64_t iteration, double episode_length);
uint32_t plan_test_episodes(const plan *self, double episode_length);
uint32_t plan_validation_episodes(const plan *self, double episode_length);

/* Whether the policy after so many iterations competes on validation episodes. */
bool plan_validates(const plan *self, uint64_t iterations);

#endif
