/* The actors of a team. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include "config/config.h"
#include "nn/operation.h"
#include "policy/monitor.h"
#include "team/team.h"

#include <e2c/policy.h>

/* One list of operations and the adjacent agents that use it: a whole group, or one agent. */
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
    normaliser *normalisers; /* [2][groups] Of observations, and then of entities' features. */
    actor *actors;
    uint32_t actor_count;
    e2c_action_mode mode; /* Sampled or greedy. */
    float cutoff;         /* See nn/distribution.h. */
    monitor monitor;      /* Fitted once a trainer's test is complete. */

    /* Null until policy_record. `record` owns the others. */
    json_t *record;
    const char *task, *verdict;
    json_t *settings; /* From config_to_json. */

    json_t *retests;  /* Later verdicts and their conditions, or null. */
    json_t *evidence; /* An object, or null: what training saw of each cost, for later tests. */
};

/* A policy is built in two steps. The first takes the team, and leaves `*started` to be destroyed
 * whatever its status. The second allocates the networks for `layers` and `shared`, with zero
 * weights. A few bytes of description can claim gigabytes, so if there is a `file`, each network
 * gets its memory only once the file is known to hold its tensors, in bytes of their own. */
e2c_status policy_start(e2c_policy **started, const e2c_team *description,
                        const e2c_config *config);
e2c_status policy_allocate(e2c_policy *self, archive *file);

/* e2c_policy_create in two steps, of which only the second touches the weights' memory. The first
 * leaves `*created` to be destroyed whatever its status. */
e2c_status policy_create_blank(e2c_policy **created, const e2c_team *description,
                               const e2c_config *config);

/* Each `attempt` of a run draws other weights. */
void policy_initialise(e2c_policy *self, const settings *keys, uint64_t attempt);

static inline normaliser *policy_entity_normaliser(const e2c_policy *self, uint32_t group) {
    return &self->normalisers[self->team.group_count + group];
}

static inline float *actor_log_std(const actor *self) {
    return net_parameters(self->net) + net_extras_offset(self->net);
}

static inline const actor *policy_actor_of(const e2c_policy *self, uint32_t agent) {
    return &self->actors[self->shared ? self->team.agents[agent].group : agent];
}

/* The layers as the key `actor.layers` spells them. */
typedef struct layers_text {
    char text[NET_MAX_LAYERS * sizeof "-dense4294967295"];
} layers_text;

layers_text policy_layers_text(const e2c_policy *self);

/* Fails, naming the difference, unless the policy can act for `found`. Where weights are shared,
 * its groups may have any number of agents. */
e2c_status policy_check_fit(const e2c_policy *self, const team *found);

/* Fails with `status`, naming the place, if a weight or a normaliser is not finite. */
e2c_status policy_check_finite(const e2c_policy *self, e2c_status status);

/* Copies weights, normalisers and mode between policies made from one team and config. */
void policy_copy(e2c_policy *self, const e2c_policy *source);

/* Whether both take the same actions. Their monitors and records may differ. */
bool policy_acts_like(const e2c_policy *self, const e2c_policy *other);

/* e2c_trainer_warm_start. On failure nothing changes. */
e2c_status policy_adopt(e2c_policy *self, const e2c_policy *source);

/* Notes where the policy comes from, and drops later verdicts. Copies its arguments, any of which
 * may be null. The verdict is for the policy's own team and mode. */
e2c_status policy_record(e2c_policy *self, const char *task, const json_t *keys,
                         const char *verdict);

/* config_check_limits_kept, for the policy's limits. */
e2c_status policy_check_limits_kept(const e2c_policy *self, const e2c_config *config,
                                    const team *found);

/* A copy of `config`, which may be null, with the policy's limits too. The caller destroys it. */
e2c_status policy_config_with_limits(e2c_config **copy, const e2c_config *config,
                                     const e2c_policy *self, const team *found);

/* What a verdict holds for. All but `agents` may be null. */
typedef struct conditions {
    const char *task, *note;
    const team *agents;
    e2c_action_mode mode;
    const json_t *keys; /* From config_to_json. */
} conditions;

/* Records a later verdict. On failure nothing changes. */
e2c_status policy_add_retest(e2c_policy *self, const char *verdict, const conditions *test);

/* The later verdicts, in a file's metadata. */
void policy_write_retests(archive *file, const e2c_policy *self);
e2c_status policy_read_retests(e2c_policy *self, const archive *file);

/* Serialises weights and normalisers, under names that start with `prefix`. */
void policy_serialise(archive *file, e2c_policy *self, const char *prefix);

/* Writes all that e2c_policy_load needs: the description, and policy_serialise with prefix "". */
e2c_status policy_write(archive *file, const e2c_policy *self);

#endif
