/* The sizes and schedules of a run, with every automatic setting resolved. */
#ifndef TRAIN_PLAN_H
#define TRAIN_PLAN_H

#include "constraint/limits.h"
#include "env/env.h"
#include "eval/looks.h"

/* Value heads: the task's; the entropy reward's, where a run has one; then the limits'. */
enum { HEAD_TASK = 0, HEAD_ENTROPY = 1 };

typedef struct plan {
    settings keys;
    uint32_t agent_count;
    uint32_t rollout;     /* Steps of each instance in an iteration. */
    uint32_t chunk;       /* Steps of a training sequence: 1 without a GRU. */
    uint32_t chunk_count; /* In a rollout; the last may be shorter. */
    uint32_t minibatches;
    uint32_t max_steps; /* Of an episode; 0 if unknown. */
    uint64_t batch;     /* Team steps in an iteration, over all ranks. */
    bool explores;      /* Whether there is an entropy reward. */
    bool constrained;   /* Whether limits act on training. */
    uint32_t first_limit_head, head_count;
    const limits *rules;
    const evidence *seen;
    uint32_t most_test_episodes; /* What there is room for. */
} plan;

e2c_status plan_init(plan *self, const e2c_config *config, const e2c_env *env,
                     const evidence *seen);

static inline bool plan_has_entropy_head(const plan *self) {
    return self->first_limit_head > HEAD_ENTROPY;
}

static inline bool plan_is_entropy_head(const plan *self, uint32_t head) {
    return head == HEAD_ENTROPY && plan_has_entropy_head(self);
}

typedef struct discount {
    float gamma, lambda;
    bool endless; /* Whether the sum goes on past a truncation, as it does if a key discounts it. */
} discount;

/* A head's discount as its key gives it, which may be AUTO. */
static inline double plan_gamma_key(const plan *self, uint32_t head) {
    return head < self->first_limit_head ? self->keys.gamma : self->keys.cost_gamma;
}

static inline bool plan_is_endless(const plan *self, uint32_t head) {
    return plan_gamma_key(self, head) != AUTO && plan_gamma_key(self, head) < 1;
}

/* What changes over a run. */
typedef struct schedule {
    double progress; /* 0 in the first iteration, approaching 1. */
    double horizon;  /* `max_steps`, or else the mean length of episodes; `steps` if unknown. */
    discount rewards, costs;
    double reward_teammates, cost_teammates;
    float learning_rate;
    float radius;         /* Of the trust region. */
    float entropy_weight; /* Of the entropy reward: β. */
    float bonus, barrier; /* Weights in the actors' loss. */
    float least_log_odds; /* Where the barrier begins, against an even chance. */
    float most_log_std;   /* For the following iteration. */
    int64_t epochs;
    bool asks_teacher;
    float reliance;      /* The share of the actors' loss that is imitation: s. */
    float teacher_share; /* Of the steps, in which the teacher acts. */
} schedule;

/* The share of the run's steps that `steps` is, in whole iterations from there on. */
double plan_progress(const plan *self, uint64_t steps);

/* For the iteration after `steps`, but for the horizon and the discounts. */
schedule plan_schedule(const plan *self, uint64_t steps);

/* Adds those, once the rollout has been played. `episode_length` is the mean in training, or NaN if
 * no episode has ended. `news` is as in news.h, and `interval` the mean steps between an agent's
 * decisions. */
void plan_discounts(schedule *now, const plan *self, double episode_length, double news,
                    double interval);

/* Of the test after a run of so many episodes. */
test_size plan_test_size(const plan *self, double run_episodes);

/* The planned size of the test after the whole step budget, which training aims for. */
uint32_t plan_test_episodes(const plan *self, double episode_length);

/* How many episodes a share of the step budget pays for; 0 if their length is unknown. */
double plan_affordable(const plan *self, double share, double episode_length);

#endif
