/* A team's policy, and the agents that act on it. Neither needs a trainer or an environment.
 * A policy is constant, so any number of threads may share one. */
#ifndef E2C_POLICY_H
#define E2C_POLICY_H

#include "config.h"
#include "team.h"

typedef struct e2c_policy e2c_policy;
typedef struct e2c_agent e2c_agent;
struct e2c_env;
struct e2c_verdict;

typedef enum e2c_action_mode {
    E2C_ACTIONS_TESTED = 0,  /* Whichever of the others the policy was tested in. */
    E2C_ACTIONS_SAMPLED = 1, /* Drawn from the policy's distribution. */
    E2C_ACTIONS_GREEDY = 2,  /* The likeliest action. */
    E2C_ACTIONS_TEACHER = 3  /* The environment's controller, in a test or replay. Since 1.1. */
} e2c_action_mode;

/* An untrained policy, from the `actor.` keys, `actions` and `seed`. */
E2C_API e2c_status e2c_policy_create(e2c_policy **policy, const e2c_team *team,
                                     const e2c_config *config);

/* Opens a policy file, that in a run's directory, or the latest in a checkpoint. The config, which
 * may be null, gives the hooks and the keys `kernels` and `memory`. */
E2C_API e2c_status e2c_policy_load(e2c_policy **policy, const char *path, const e2c_config *config);
E2C_API void e2c_policy_destroy(e2c_policy *policy);

/* Writes a safetensors file. If that fails, a file already at `path` stays whole. */
E2C_API e2c_status e2c_policy_save(const e2c_policy *policy, const char *path);

/* Writes the policy as one C99 file that needs only libm. Its names start with `prefix`: a
 * letter and up to 24 more letters, digits or underscores. Null means "policy". The file is its
 * own header: define POLICY_DECLARATIONS_ONLY, with the prefix in capitals, and include it. */
E2C_API e2c_status e2c_policy_export(const e2c_policy *policy, const char *path,
                                     const char *prefix);

/* Writes one actor as an ONNX model, from raw observations to actions in `mode`, with a batch axis
 * for its agents. The manual's page on deploying names its inputs and outputs. Since 1.1. */
E2C_API e2c_status e2c_policy_export_onnx(const e2c_policy *policy, const char *path,
                                          uint32_t actor_index, e2c_action_mode mode);

/* One for each group where weights are shared, and else one for each agent. Since 1.1. */
E2C_API uint32_t e2c_policy_actor_count(const e2c_policy *policy);

E2C_API const e2c_team *e2c_policy_team(const e2c_policy *policy);

/* The mode that the policy was tested in: sampled or greedy. */
E2C_API e2c_action_mode e2c_policy_action_mode(const e2c_policy *policy);

/* The name of the environment that it was trained on; null if untrained. */
E2C_API const char *e2c_policy_task(const e2c_policy *policy);

/* The test episodes that its monitor was fitted to. 0 if it has none, as when it comes from 1.0 or
 * its trainer tested it on fewer than 200. Since 1.1. */
E2C_API uint32_t e2c_policy_monitor_episodes(const e2c_policy *policy);

/* Its limits and their first verdict, as e2c_verdict_json gives them; null if untested. */
E2C_API const char *e2c_policy_verdict_json(const e2c_policy *policy);

/* Records a later test of this policy after the earlier ones, which stay; save the policy to keep
 * it. `env` and `config` are those of the test. `note`, which may be null, is a line of UTF-8, such
 * as the simulator's version. No other thread may use the policy meanwhile. Since 1.1. */
E2C_API e2c_status e2c_policy_add_verdict(e2c_policy *policy, const struct e2c_verdict *verdict,
                                          const struct e2c_env *env, const e2c_config *config,
                                          const char *note);

/* Each recorded verdict, the earliest first, and the conditions under which it holds; null past the
 * last. The conditions are a JSON object with the simulator's name as `task`, the number of
 * `agents` in each group, `actions`, `keys` with the `env.` keys and `seed`, and any `note`. The
 * texts last as long as the policy, unless a trainer owns it. Since 1.1. */
E2C_API const char *e2c_policy_verdict_json_at(const e2c_policy *policy, uint32_t index);
E2C_API const char *e2c_policy_conditions_json_at(const e2c_policy *policy, uint32_t index);

/* The parts of a policy's keys. Since 1.1. */
enum e2c_recall_flag {
    E2C_RECALL_LIMITS = 1, /* Each limit as `limit.NAME`, with its attributes and any discount. */
    E2C_RECALL_TASK = 2,   /* For its own task: the `env.` keys, and the limits set to `none`. */
    E2C_RECALL_TEST = 4,   /* `episodes` and `seed`. */
    E2C_RECALL_ACTOR = 8   /* `actor.layers` and `actor.shared`, which a warm start must match. */
};

/* Sets those `parts` of the policy's keys, above what a task suggests. Keys that the user sets,
 * before or after, win. An index in `limit.NAME.agents` stays with its group at any team size.
 * Since 1.1. */
E2C_API e2c_status e2c_policy_recall_keys(e2c_config *config, const e2c_policy *policy,
                                          uint32_t parts);

/* The same for the limits, the task and the test, so that an evaluation repeats its own. */
E2C_API e2c_status e2c_policy_recall(e2c_config *config, const e2c_policy *policy);

/* Agent `index` of the team, with its own memory. The policy must outlive it. A team of one group
 * with shared weights may have any size, so there `index` may pass the team that was trained. */
E2C_API e2c_status e2c_agent_create(e2c_agent **agent, const e2c_policy *policy, uint32_t index,
                                    e2c_action_mode mode);

/* The same where weights are shared and the groups have other sizes than in training: a member of
 * `group`, whose `index` counts through all groups of the team in which it acts. Since 1.1. */
E2C_API e2c_status e2c_agent_create_in_group(e2c_agent **agent, const e2c_policy *policy,
                                             uint32_t group, uint32_t index, e2c_action_mode mode);
E2C_API void e2c_agent_destroy(e2c_agent *agent);

/* Starts an episode: clears the memory and seeds the sampling. Give each episode a new seed, which
 * the whole team may share. Then call e2c_agent_act or e2c_agent_skip in each step.
 *
 * The same seed again repeats the draws if the first observation is the same too, and else gives
 * other draws. A fourth identical start in a row shows a constant seed: from then on, any seed that
 * comes again gives other draws. A policy of file format 1 repeats them always. */
E2C_API void e2c_agent_reset(e2c_agent *agent, uint64_t seed);

/* For a step in which the agent is inactive. With `waiting`, as in e2c_frame, it keeps its memory;
 * without, it has stopped and will rejoin with a fresh one. Since 1.1. */
E2C_API void e2c_agent_skip(e2c_agent *agent, int waiting);

/* Chooses one action from a raw observation, without allocating. A null `mask` allows everything;
 * `choices` or `controls` may be null if the agent has none. An observation that is not finite,
 * or a mask that allows nothing, is an error that leaves the memory as it was. */
E2C_API e2c_status e2c_agent_act(int32_t *choices, float *controls, e2c_agent *agent,
                                 const float *observation, const uint8_t *mask);

/* The same for an agent with lists, for which the other fails. List i of its group has `counts[i]`
 * entities, end to end at `entities[i]`, which may be null if there are none. A count may pass the
 * `max_count` of training, up to E2C_MAX_ENTITIES. Since 1.1. */
E2C_API e2c_status e2c_agent_act_with_entities(int32_t *choices, float *controls, e2c_agent *agent,
                                               const float *observation,
                                               const float *const *entities, const uint32_t *counts,
                                               const uint8_t *mask);

/* Says how unlike those of the policy's test an observation is: above 1, the verdict does not cover
 * it, and the host should fall back. Call it once in each step in which the agent is active, with
 * or without acting, as it also compares with the step before. It allocates nothing and changes no
 * action. `entities` and `counts` are null without lists. A policy that has no monitor gives
 * E2C_ERROR_STATE; after any failure `novelty` is infinite. Since 1.1. */
E2C_API e2c_status e2c_agent_monitor(float *novelty, e2c_agent *agent, const float *observation,
                                     const float *const *entities, const uint32_t *counts);

#endif
