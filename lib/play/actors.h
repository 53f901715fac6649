/* A policy's agents in every instance of an environment, acting one lane at a time. */
#ifndef PLAY_ACTORS_H
#define PLAY_ACTORS_H

#include "play/driver.h"
#include "policy/policy.h"

/* What one actor saw and chose. A slot is one step of one instance; each array is
 * [slots][the actor's agents][...]. */
typedef struct decisions {
    float *inputs;
    uint8_t *fresh; /* What became of the memory: as for net_forward. */
    uint8_t *masks; /* Null if the environment has none. */
    int32_t *choices;
    float *draws, *log_probabilities;
    rounding precision; /* To act in. ROUND_ALIKE, so that a replay is exact; not in a rollout. */
} decisions;

typedef struct actor_set {
    const e2c_policy *policy;
    const episode_driver *driver;
    e2c_env *env;
    actor *at;             /* The policy's, with the agents that use them in this environment. */
    float **memories;      /* [actors] each [instances][its agents][state size] */
    uint8_t *remembers;    /* [instances][agents] Whether it acted, and has only waited since. */
    const uint64_t *noise; /* [instances] If not null, joins each episode's seed for sampling. */
    struct actors_scratch *scratch;
} actor_set;

/* Floats of an actor's memory in one instance. */
static inline size_t actor_memory_size(const actor *one) {
    return (size_t)one->agent_count * net_state_size(one->net);
}

/* The fewest agents that use one network, for driver_init. */
uint32_t actors_sharing(const e2c_policy *policy);

/* The environment's team must pass policy_check_fit. */
e2c_status actors_init(actor_set *self, arena *memory, const e2c_policy *policy,
                       const episode_driver *driver);

/* One record for each actor; null on failure, which stays in the arena's status. */
decisions *actors_create_records(const actor_set *self, arena *memory, size_t slots);

/* The lane's views, [instances][by agent], with zeros for inactive agents. They last until this
 * worker's next call, and their spans until the frames are served. */
const float *actors_observe(const actor_set *self, const lane *part, uint32_t worker);

/* After actors_observe: copies the lane's entities to `kept`, which has the room of its frames, and
 * turns the views' spans there. */
void actors_keep_entities(const actor_set *self, const lane *part, uint32_t worker, float *kept);

/* Chooses actions on `view`, from actors_observe, and writes them to the frames and to the records
 * from `slot` on. */
void actors_act(const actor_set *self, const lane *part, uint32_t worker, const float *view,
                bool greedy, const decisions *records, size_t slot);

/* Both of those for a test, or else the teacher's actions. `mode` is not E2C_ACTIONS_TESTED. */
static inline void actors_play(const actor_set *self, const lane *part, uint32_t worker,
                               e2c_action_mode mode, const decisions *records, size_t slot) {
    if (mode == E2C_ACTIONS_TEACHER)
        for (uint32_t i = part->first; i < part->first + part->count; i++)
            env_follow_teacher(self->env, i);
    else
        actors_act(self, part, worker, actors_observe(self, part, worker),
                   mode == E2C_ACTIONS_GREEDY, records, slot);
}

/* The agents' memories in the episodes under way. */
void actors_serialise(archive *file, actor_set *self);

#endif
