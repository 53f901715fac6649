#include "eval/trial.h"

#include "core/error.h"
#include "core/random.h"

e2c_status trial_init(trial *self, arena *memory, driver *stage, const crew *agents,
                      const limits *rules, uint32_t most_episodes) {
    self->stage = stage;
    self->agents = agents;
    self->records = crew_create_records(agents, memory, stage->env->instance_count);
    self->verdict = verdict_create(memory, &stage->env->team, rules, most_episodes);
    ALLOCATE(memory, self->current, stage->env->instance_count);
    return memory->status;
}

static void begin_episode(trial *self, lane *part, uint32_t instance, uint32_t episode) {
    e2c_env *env = self->stage->env;
    self->current[instance] = episode;
    if (episode < self->episodes) {
        env_request_reset(env, instance, random_branch(self->seed, episode));
        part->waiting = true;
    }
}

static e2c_status absorb(void *context, lane *part, uint32_t worker) {
    (void)worker;
    trial *self = context;
    e2c_env *env = self->stage->env;
    for (uint32_t i = part->first; i < part->first + part->count; i++) {
        const e2c_frame *frame = &env->frames[i];
        uint32_t request = frame->request;
        if (!part->started) {
            begin_episode(self, part, i, self->stage->first_instance + i);
            continue;
        }
        if (request != E2C_REQUEST_NONE)
            TRY(env_accept(env, i));
        if (request != E2C_REQUEST_STEP)
            continue;
        verdict_add_step(self->verdict, self->current[i], env_team_reward(env, frame),
                         frame->costs);
        if (env_episode_over(frame))
            begin_episode(self, part, i, self->current[i] + self->stage->all_instances);
    }
    return E2C_OK;
}

static void act(void *context, lane *part, uint32_t worker) {
    trial *self = context;
    for (uint32_t i = part->first; i < part->first + part->count; i++)
        part->waiting |= self->current[i] < self->episodes;
    part->done = !part->waiting;
    if (part->done)
        return;
    const float *view = crew_observe(self->agents, part, worker);
    crew_act(self->agents, part, worker, view, self->greedy, self->records, part->first);
    for (uint32_t i = part->first; i < part->first + part->count; i++)
        if (self->current[i] < self->episodes)
            env_request_step(self->stage->env, i);
}

void trial_start(trial *self, uint32_t episodes, uint64_t seed, e2c_action_mode mode) {
    self->episodes = episodes;
    self->seed = seed;
    self->greedy = mode == E2C_ACTIONS_GREEDY;
    verdict_begin(self->verdict, episodes, seed, mode);
    env_take_over(self->stage->env);
    driver_start(self->stage, (player){absorb, act, self});
}
