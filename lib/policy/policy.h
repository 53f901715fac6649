/* The actors of a team. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include "core/config.h"
#include "core/team.h"
#include "nn/net.h"
#include "policy/normaliser.h"

#include <e2c/policy.h>

/* One network and the adjacent agents that use it: a whole group, or one agent. Its outputs are
 * those of nn/distribution.h, and its extras are the log deviations. */
typedef struct actor {
    net *net;
    uint32_t group, first_agent, agent_count;
} actor;

struct e2c_policy {
    arena memory;
    team team;
    const kernels *math;
    net_layers layers;
    bool shared;
    normaliser *normalisers; /* [groups] */
    actor *actors;
    uint32_t actor_count;
    e2c_action_mode mode; /* Sampled or greedy. */
    char *task, *verdict; /* Null until policy_record. */
    json_t *settings;     /* From config_to_json; null until policy_record. */
};

/* Copies weights, normalisers and mode between policies made from one team and config. */
void policy_copy(e2c_policy *self, const e2c_policy *source);

/* e2c_trainer_warm_start. On failure nothing changes. */
e2c_status policy_adopt(e2c_policy *self, const e2c_policy *source);

/* Notes where the policy comes from. Copies its arguments; `verdict` may be null. */
e2c_status policy_record(e2c_policy *self, const char *task, const json_t *keys,
                         const char *verdict);

/* Exchanges weights and normalisers, under names that start with `prefix`. */
void policy_exchange(archive *file, e2c_policy *self, const char *prefix);

/* Writes all that e2c_policy_load needs: the description, and policy_exchange with prefix "". */
e2c_status policy_write(archive *file, const e2c_policy *self);

#endif
