/* The centralised critics. They give each agent one value for each head, which is that of the
 * agent's own part of a reward or a cost. */
#ifndef POLICY_CRITIC_H
#define POLICY_CRITIC_H

#include "config/config.h"
#include "nn/net.h"
#include "policy/policy.h"

/* One network. A pooled critic serves a group, with a row for each agent; the joint critic serves
 * the team in one row. Either way an instance's outputs are [its agents][heads]. */
typedef struct critic {
    net *net;
    uint32_t first_agent, agent_count;
    uint32_t rows, input_size;
} critic;

/* Floats of a critic's memory in one instance. */
static inline size_t critic_memory_size(const critic *one) {
    return (size_t)one->rows * net_state_size(one->net);
}

/* Whether one inactive agent's row stands for all: without memory, theirs are alike. */
static inline bool critic_has_stand_in(const critic *one) {
    return one->rows > 1 && critic_memory_size(one) == 0;
}

/* A value is bent_output() × deviation + mean. */
typedef struct value_scale {
    float mean, deviation, bend;
} value_scale;

/* A network errs by about as much in every state. The bend lets it reach a rare, large value with
 * small outputs, and so stay precise where the value is usual. */
static inline float bent_output(float output, float bend) {
    return output + bend * output * output * output;
}

typedef struct critic_set {
    const team *agents;
    bool joint;
    uint32_t count, head_count;
    uint32_t own_size; /* What only critics see of each agent: budgets of its own that it spent. */
    critic *at;
    normaliser context;  /* Of what only critics see: the state, the time and budgets spent. */
    value_scale *scales; /* [heads] */
} critic_set;

/* They serve the policy's team, and normalise entities as it does. */
e2c_status critics_init(critic_set *self, arena *memory, const e2c_policy *policy,
                        const settings *keys, uint32_t head_count, uint32_t context_size,
                        uint32_t own_size);

/* Draws the first weights, whose memory critics_init leaves untouched. */
void critics_initialise(critic_set *self, const settings *keys);

/* Writes each critic's rows for one instance to `inputs[critic]`, at `slot`. `view` holds
 * each agent's, as nn/views.h has it, `context` is raw, and `own` is [agents][own size]. */
void critics_compose(const critic_set *self, float *const *inputs, size_t slot, const float *view,
                     const uint8_t *active, const float *context, const float *own);

/* Copies one critic's outputs for some instances into `values`, [instances][agents][heads]. */
void critics_read_values(const critic_set *self, const critic *one, float *values,
                         const float *outputs, uint32_t instances);

/* PopArt (van Hasselt et al., 2016): changes a head's scale and keeps its values as they are, but
 * for the bend. */
void critics_pop_art(critic_set *self, uint32_t head, value_scale scale);

void critics_serialise(archive *file, critic_set *self);

/* The part of that which format 1 lacks. */
void critics_serialise_bends(archive *file, critic_set *self);

#endif
