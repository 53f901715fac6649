/* One iteration's experience, and the playing of it.
 *
 * A slot is one step of one instance. Slots are ordered by lane, then step, then instance, so each
 * lane fills memory of its own. */
#ifndef TRAIN_ROLLOUT_H
#define TRAIN_ROLLOUT_H

#include "optimise/tile.h"
#include "train/imitation.h"
#include "train/inputs.h"
#include "train/moments.h"
#include "train/outcome.h"
#include "train/valuation.h"

typedef struct rollout_buffer {
    const plan *plan;
    const schedule *now;
    episode_driver *driver;
    actor_set *actors;
    critic_set *critics;
    input_sample inputs;
    outcome_record outcomes; /* Rewards and costs. */

    valuation valuation;
    moment_store moments;
    decisions *records;   /* [actors] */
    float *entities;      /* [slots][a frame's room] Packed from the first slot of a lane's step. */
    advice_record advice; /* Only with a teacher. */
    float *final_values; /* [slots][agents][heads] The discounted value of a final observation. Null
                            unless a sum is endless. */
    uint8_t *active;     /* [slots][agents] */
    dataset data;        /* All that, as the optimiser reads it. */
    uint64_t seed;
    bool fresh_episodes;
} rollout_buffer;

/* The caller has set the fields down to `inputs`, and the modules of `outcomes`. */
e2c_status rollout_init(rollout_buffer *self, arena *memory);

/* Starts the driver on it. New episodes take their seeds from `seed`. With `fresh_episodes` every
 * instance resets first; otherwise those of the last rollout go on. `episode_length` is the mean so
 * far, or NaN. */
void rollout_start(rollout_buffer *self, uint64_t seed, bool fresh_episodes, double episode_length);

static inline size_t rollout_slot(const rollout_buffer *self, const lane *part, uint32_t step) {
    return (size_t)part->first * self->plan->rollout + (size_t)step * part->count;
}

static inline discount head_discount(const rollout_buffer *self, uint32_t head) {
    return head < self->plan->first_limit_head ? self->now->rewards : self->now->costs;
}

/* How much a head matters to its critic, beside the task's and the limits'. At 0 it rests. */
static inline float head_importance(const rollout_buffer *self, uint32_t head) {
    return plan_is_entropy_head(self->plan, head) ? self->now->entropy_weight : 1;
}

static inline bool bootstraps(bool endless, uint8_t ending) {
    return ending == ENDING_TRUNCATED && endless;
}

/* The mean steps from an agent's decision to its next in the same episode, over all ranks. If the
 * rollout is too short to hold two, it is the steps for each decision. */
e2c_status rollout_decision_interval(double *interval, const rollout_buffer *self,
                                     const e2c_hooks *hooks);

/* The episodes under way, in every module. */
e2c_status rollout_serialise(archive *file, rollout_buffer *self);

#endif
