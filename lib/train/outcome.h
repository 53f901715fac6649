/* What a rollout makes of rewards and costs: each head's signal, and each episode's account. */
#ifndef TRAIN_OUTCOME_H
#define TRAIN_OUTCOME_H

#include "constraint/constraints.h"
#include "entropy/entropy.h"
#include "play/driver.h"
#include "train/failures.h"
#include "train/plan.h"

/* Sums over a rollout. */
enum {
    COUNT_EPISODES, /* Fresh ones, as in the next three sums: no replays. */
    COUNT_LENGTH,
    COUNT_RETURN,
    COUNT_RETURN_SQUARED,
    COUNT_REPLAYS,
    COUNT_REWARD,
    COUNT_ENTROPY_REWARD,
    COUNT_COSTS /* Each cost in the episodes that ended, and then each in every step. */
};

enum { ENDING_NONE, ENDING_TERMINATED, ENDING_TRUNCATED };

typedef struct outcome_record {
    e2c_constraints *constraints;
    evidence *seen;
    e2c_entropy *entropy; /* Null without an entropy reward. */

    const e2c_env *env;
    const plan *plan;
    const schedule *now;
    float *signals;             /* [slots][agents][heads] Own parts of rewards and costs. */
    float *rewards;             /* [slots] The team's. */
    uint8_t *endings;           /* [slots] */
    float *times;               /* [slots] Steps of the episode before this one. */
    double *episodes;           /* [instances] The account of each. */
    double *total, **lane_sums; /* [sum_count] Of all lanes and ranks, and of each lane. */
    size_t lane_count, sum_count;
    failure_list failures;
    struct outcome_scratch *scratch; /* [workers] */
} outcome_record;

/* The caller has set the fields down to `entropy`. Failures stay in the arena's status. */
void outcomes_init(outcome_record *self, arena *memory, const episode_driver *driver,
                   const plan *run, const schedule *now);

/* After a rollout: fills `total`. */
e2c_status outcomes_total(outcome_record *self, const e2c_hooks *hooks);

/* After a reset has been accepted: starts the episode in every module. */
void outcomes_begin_episode(outcome_record *self, const e2c_frame *frame);

/* The entropy reward's part of that, for a replay that starts within an episode. */
void outcomes_begin_exploring(outcome_record *self, const e2c_frame *frame);

/* After a step has been accepted: writes each agent's signal for each head at `slot`. */
e2c_status outcomes_record(outcome_record *self, const lane *part, uint32_t worker,
                           const e2c_frame *frame, size_t slot);

/* The accounts of the episodes under way. */
void outcomes_serialise(archive *file, outcome_record *self);

#endif
