/* A team's policy, and the agents that act on it. Neither needs a trainer or an environment.
 * A policy is constant, so any number of threads may share one. */
#ifndef E2C_POLICY_H
#define E2C_POLICY_H

#include "config.h"
#include "team.h"

typedef struct e2c_policy e2c_policy;
typedef struct e2c_agent e2c_agent;

typedef enum e2c_action_mode {
    E2C_ACTIONS_TESTED = 0,  /* Whichever of the others the policy was tested in. */
    E2C_ACTIONS_SAMPLED = 1, /* Drawn from the policy's distribution. */
    E2C_ACTIONS_GREEDY = 2   /* The likeliest action. */
} e2c_action_mode;

/* An untrained policy, from the `actor.` keys, `actions` and `seed`. */
E2C_API e2c_status e2c_policy_create(e2c_policy **policy, const e2c_team *team,
                                     const e2c_config *config);

/* Opens a policy file, or the latest policy in a checkpoint. The config, which may be null,
 * gives the hooks and the keys `kernels` and `memory`. */
E2C_API e2c_status e2c_policy_load(e2c_policy **policy, const char *path, const e2c_config *config);
E2C_API void e2c_policy_destroy(e2c_policy *policy);

/* Writes a safetensors file. If that fails, a file already at `path` stays whole. */
E2C_API e2c_status e2c_policy_save(const e2c_policy *policy, const char *path);

/* Writes the policy as one C99 file that needs only libm. Its names start with `prefix`: a
 * letter and up to 24 more letters, digits or underscores. Null means "policy". The file is its
 * own header: define POLICY_DECLARATIONS_ONLY, with the prefix in capitals, and include it. */
E2C_API e2c_status e2c_policy_export(const e2c_policy *policy, const char *path,
                                     const char *prefix);

E2C_API const e2c_team *e2c_policy_team(const e2c_policy *policy);

/* The mode that the policy was tested in: sampled or greedy. */
E2C_API e2c_action_mode e2c_policy_action_mode(const e2c_policy *policy);

/* The name of the environment that it was trained on; null if untrained. */
E2C_API const char *e2c_policy_task(const e2c_policy *policy);

/* Its limits and their verdict, as e2c_verdict_json gives them; null if untested. */
E2C_API const char *e2c_policy_verdict_json(const e2c_policy *policy);

/* Sets the keys that defined the policy's test (`env.` keys, limits, `episodes` and `seed`), so
 * that an evaluation repeats it. Keys that the user has set stay as they are. */
E2C_API e2c_status e2c_policy_recall(e2c_config *config, const e2c_policy *policy);

/* Agent `index` of the team, with its own memory. The policy must outlive it. */
E2C_API e2c_status e2c_agent_create(e2c_agent **agent, const e2c_policy *policy, uint32_t index,
                                    e2c_action_mode mode);
E2C_API void e2c_agent_destroy(e2c_agent *agent);

/* Starts an episode: clears the memory and seeds the sampling. All agents may share one seed. */
E2C_API void e2c_agent_reset(e2c_agent *agent, uint64_t seed);

/* Chooses one action from a raw observation, without allocating. A null `mask` allows everything;
 * `choices` or `controls` may be null if the agent has none. An observation that is not finite,
 * or a mask that allows nothing, is an error that leaves the memory as it was. */
E2C_API e2c_status e2c_agent_act(int32_t *choices, float *controls, e2c_agent *agent,
                                 const float *observation, const uint8_t *mask);

#endif
