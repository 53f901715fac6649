/* From a rollout's signals and values to what the actors and the critics should learn. */
#ifndef TRAIN_ADVANTAGE_H
#define TRAIN_ADVANTAGE_H

#include "train/rollout.h"
#include "train/shared_head.h"

/* What one agent's step asks of its actor. All zero for an inactive agent. */
typedef struct actor_target {
    float advantage;
    float unclipped; /* The cost term, if it stays outside the clip. */
    float weight;    /* 1 for an active agent. */
} actor_target;

/* What makes one head independent of the user's units. Its critic's scale is in `critics`. */
typedef struct head_scale {
    double offset;   /* The moving mean of the signal, which no critic has to learn. */
    double size;     /* The moving mean of |advantage|; 0 until the signal has varied. */
    double distance; /* The moving mean of the targets' distance from their centre. */
    double updates;  /* Rollouts in which it has. */
    double outliers; /* Rollouts in a row whose size was far above. */
} head_scale;

/* One rollout's figures for one head, in the user's units. */
typedef struct head_summary {
    double advantage_mean, advantage_size, largest_advantage;
    double value_mean, explained_variance;
} head_summary;

typedef struct advantage_buffer {
    rollout_buffer *rollout;
    const plan *plan;
    const episode_driver *driver;
    critic_set *critics;
    float *raw;                  /* [slots][agents][heads] With the teammates' share. */
    float *targets;              /* [slots][agents][heads] In the units of the critics' outputs. */
    actor_target *actor_targets; /* [slots][agents] */
    head_scale *scales;
    head_summary *summaries;
    double *active_steps; /* [agents] In this rollout, over all ranks. */
    float noise_bonus;    /* What the entropy bonus of controls is multiplied by. */
    float *weights;       /* [agents][heads] Of each centred advantage in the Lagrangian. */
    shared_head *shared;  /* [limits' heads] */
    bool first;    /* Whether this rollout is the first, which gives every head its scales. */
    double **sums; /* [lanes + 1] The last is their total. */
} advantage_buffer;

e2c_status advantages_init(advantage_buffer *self, arena *memory, rollout_buffer *rollout);

/* Fills every array, and rescales the critics' heads to the new targets. The `first` rollout of a
 * run sets the offsets. */
e2c_status advantages_compute(advantage_buffer *self, bool first, const e2c_hooks *hooks);

void advantages_serialise(archive *file, advantage_buffer *self);

#endif
