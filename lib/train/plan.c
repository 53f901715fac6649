#include "train/plan.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/tuning.h"
#include "nn/operation.h"

#include <e2c/policy.h>
#include <math.h>

enum { SHORTEST_ROLLOUT = 8, LONGEST_CHUNK = 128 };

/* A larger budget goes half to more iterations and half to larger ones. Whole episodes, where they
 * fit, keep every batch alike. */
static uint32_t choose_rollout(const settings *keys, uint64_t instances, uint32_t episode) {
    if (keys->rollout != AUTO)
        return (uint32_t)keys->rollout;
    double batch =
        fmin(fmax(BATCH_FACTOR * sqrt((double)keys->steps), SMALLEST_BATCH), LARGEST_BATCH);
    uint32_t steps = (uint32_t)fmax(batch / (double)instances, SHORTEST_ROLLOUT);
    if (episode && 2 * (uint64_t)episode <= 3 * (uint64_t)steps)
        return (steps + episode / 2) / episode * episode;
    return steps;
}

/* The whole rollout, unless that is very long or leaves too few sequences for the minibatches. */
static uint32_t choose_chunk(const plan *self, uint32_t instances) {
    if (self->keys.chunk != AUTO)
        return (uint32_t)MIN(self->keys.chunk, self->rollout);
    uint32_t pieces = MAX(DIVIDE_UP(self->rollout, LONGEST_CHUNK),
                          DIVIDE_UP((uint32_t)self->keys.minibatches, instances));
    return DIVIDE_UP(self->rollout, pieces);
}

static e2c_status find_memory(bool *found, const char *text, const char *key) {
    net_layers layers;
    TRY(net_layers_parse(&layers, text, key));
    for (uint32_t i = 0; i < layers.count; i++)
        *found |= layers.at[i].kind->memory > 0;
    return E2C_OK;
}

e2c_status plan_init(plan *self, const e2c_config *config, const e2c_env *env,
                     const evidence *seen) {
    const limits *rules = seen->rules;
    self->keys = config_settings(config);
    const settings *keys = &self->keys;
    if (keys->actions == E2C_ACTIONS_TEACHER)
        return FAIL(E2C_ERROR_ARGUMENT, "`actions=teacher` is for an evaluation, not for training");
    if (keys->teacher)
        TRY(env_require_teacher(env, "`teacher=true`"));
    bool recurrent = false;
    TRY(find_memory(&recurrent, keys->actor_layers, "actor.layers"));
    TRY(find_memory(&recurrent, keys->critic_layers, "critic.layers"));

    uint64_t all_instances = (uint64_t)env->instance_count * config_hooks(config).rank_count;
    self->agent_count = env->team.agent_count;
    self->max_steps = env->spec.max_steps;
    self->rollout = choose_rollout(keys, all_instances, env->spec.max_steps);
    self->batch = all_instances * self->rollout;
    if (times(self->batch, env->team.agent_count) > INT32_MAX)
        return FAIL(E2C_ERROR_ARGUMENT, "envs × rollout × agents may be at most %d", INT32_MAX);
    self->chunk = recurrent ? choose_chunk(self, env->instance_count) : 1;
    self->chunk_count = DIVIDE_UP(self->rollout, self->chunk);
    self->minibatches = MIN((uint32_t)keys->minibatches, self->chunk_count * env->instance_count);

    self->explores = keys->method >= METHOD_E2C && keys->entropy_weight > 0;
    self->constrained = keys->method != METHOD_MAPPO && rules->count > 0;
    self->first_limit_head = 1 + (self->explores && keys->entropy_mix == MIX_ADVANTAGE);
    self->head_count = self->first_limit_head + (self->constrained ? rules->head_count : 0);
    self->rules = rules;
    self->seen = seen;
    self->most_test_episodes = test_capacity(&env->team, rules, keys->episodes);
    return E2C_OK;
}

double plan_progress(const plan *self, uint64_t steps) {
    uint64_t left = (uint64_t)self->keys.steps - MIN(steps, (uint64_t)self->keys.steps);
    uint64_t all = steps + ROUND_UP(left, self->batch);
    return (double)steps / (double)all;
}

/* A discount and a share of the blame speed early learning, but bias it. This is how much of them
 * is left: nothing, well before the end. */
static double bias_left(double progress) {
    return fmax(1 - progress / UNBIASED_FROM, 0);
}

static discount choose_discount(double gamma, double lambda, double reach, double trace,
                                double progress) {
    double rising = 1 - pow(bias_left(progress), 2) / reach;
    return (discount){(float)(gamma != AUTO ? gamma : rising),
                      (float)(lambda != AUTO ? lambda : 1 - 1 / trace), gamma != AUTO && gamma < 1};
}

static double choose_teammates(double key, double progress) {
    return key != AUTO ? key : 1 - (1 - FIRST_TEAMMATES) * bias_left(progress);
}

void plan_discounts(schedule *now, const plan *self, double episode_length, double news,
                    double interval) {
    const settings *keys = &self->keys;
    double horizon = self->max_steps ? self->max_steps : round(episode_length);
    now->horizon = horizon = isnan(horizon) ? (double)keys->steps : horizon;
    double reach = SHORTEST_REACH * interval, trace = SHORTEST_TRACE * interval;
    double sparse = fmin((double)self->batch / (1 + news), LONGEST_TRACE * horizon);
    now->rewards = choose_discount(keys->gamma, keys->gae, fmax(REWARD_REACH * horizon, reach),
                                   fmax(sparse, trace), now->progress);
    now->costs = choose_discount(keys->cost_gamma, keys->cost_gae,
                                 fmax(COST_REACH * horizon, reach), trace, now->progress);
}

schedule plan_schedule(const plan *self, uint64_t steps) {
    const settings *keys = &self->keys;
    double progress = plan_progress(self, steps), next = plan_progress(self, steps + self->batch);
    double fade = keys->entropy_until > 0 ? fmax(0, 1 - progress / keys->entropy_until) : 1;
    double late = keys->actor_learn_deviation ? pow(next, CEILING_POWER) : next;
    double most = log((1 - late) * keys->actor_deviation + late * keys->actor_final_deviation);
    return (schedule){
        .progress = progress,
        .reward_teammates = choose_teammates(keys->reward_teammates, progress),
        .cost_teammates = choose_teammates(keys->cost_teammates, progress),
        .learning_rate = (float)(keys->learning_rate * (1 - progress)),
        .radius = (float)(keys->trust_region * (1 - progress)),
        .entropy_weight = self->explores ? (float)(keys->entropy_weight * fade) : 0,
        .bonus = (float)(keys->actor_bonus * (1 - progress)),
        .barrier = (float)keys->actor_barrier,
        .least_log_odds = (float)log(LEAST_ODDS * pow(1 - progress, 2)),
        .most_log_std = (float)most,
        .epochs = keys->epochs,
    };
}

double plan_affordable(const plan *self, double share, double episode_length) {
    return isnan(episode_length) ? 0 : share * (double)self->keys.steps / episode_length;
}

test_size plan_test_size(const plan *self, double run_episodes) {
    if (self->keys.episodes != AUTO)
        return (test_size){.budget = (uint32_t)self->keys.episodes};
    return test_size_for(self->rules, self->seen, run_episodes, self->most_test_episodes);
}

uint32_t plan_test_episodes(const plan *self, double episode_length) {
    test_size size = plan_test_size(self, plan_affordable(self, 1, episode_length));
    return size.planned ? size.planned : size.budget;
}
