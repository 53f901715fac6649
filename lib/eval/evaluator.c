/* The public test of a policy. */
#include "core/error.h"
#include "core/random.h"
#include "core/ranks.h"
#include "eval/trial.h"

#include <e2c/eval.h>

struct e2c_evaluator {
    arena memory;
    limits rules;
    driver stage;
    crew agents;
    trial test;
    uint32_t episodes;
    uint64_t seed;
    e2c_action_mode mode;
    bool under_way, complete;
};

static e2c_status assemble(e2c_evaluator *self, const e2c_policy *policy, e2c_env *env,
                           const e2c_config *config) {
    settings keys = config_settings(config);
    self->seed = random_branch((uint64_t)keys.seed, SEED_TEST);
    self->mode = keys.actions == E2C_ACTIONS_TESTED ? policy->mode : (e2c_action_mode)keys.actions;
    TRY(limits_init(&self->rules, &self->memory, &env->team, config));
    self->episodes = limits_test_episodes(&self->rules, keys.episodes);
    TRY(driver_init(&self->stage, &self->memory, env, crew_sharing(policy), keys.threads));
    TRY(crew_init(&self->agents, &self->memory, policy, &self->stage));
    return trial_init(&self->test, &self->memory, &self->stage, &self->agents, &self->rules,
                      self->episodes);
}

e2c_status e2c_evaluator_create(e2c_evaluator **evaluator, const e2c_policy *policy, e2c_env *env,
                                const e2c_config *config) {
    REQUIRE(evaluator);
    *evaluator = NULL;
    REQUIRE(policy);
    REQUIRE(env);
    TRY(policy_check_fit(policy, &env->team));
    e2c_evaluator *self = config_object(config, sizeof *self);
    if (!self)
        return E2C_ERROR_MEMORY;
    fpmode host = fpmode_enter();
    e2c_status status = assemble(self, policy, env, config);
    fpmode_restore(host);
    if (status == E2C_OK)
        *evaluator = self;
    else
        e2c_evaluator_destroy(self);
    return status;
}

void e2c_evaluator_destroy(e2c_evaluator *evaluator) {
    if (!evaluator)
        return;
    pool_stop(evaluator->stage.pool);
    arena_release(&evaluator->memory);
}

/* Plays to the end, or with `running` for one turn of the host's loop. */
static e2c_status play(bool *running, e2c_evaluator *self) {
    if (self->complete)
        return E2C_OK;
    e2c_env *env = self->stage.env;
    env_enter(env);
    if (!self->under_way || env->driver != self)
        trial_start(&self->test, self->episodes, self->seed, self->mode);
    env->driver = self;
    e2c_status status = running ? driver_advance(running, &self->stage) : driver_run(&self->stage);
    self->under_way = status == E2C_OK && running && *running;
    if (!self->under_way) {
        status = ranks_agree(&self->memory.hooks, status);
        if (status == E2C_OK)
            status = verdict_finish(self->test.verdict, &self->memory.hooks);
        self->complete = status == E2C_OK;
    }
    env_leave(env);
    return status;
}

e2c_status e2c_evaluator_run(e2c_evaluator *evaluator) {
    REQUIRE(evaluator);
    TRY(env_require_callbacks(evaluator->stage.env));
    return play(NULL, evaluator);
}

e2c_status e2c_evaluator_advance(int *running, e2c_evaluator *evaluator) {
    REQUIRE(running);
    *running = 0;
    REQUIRE(evaluator);
    bool more = false;
    TRY(play(&more, evaluator));
    *running = more;
    return E2C_OK;
}

const e2c_verdict *e2c_evaluator_verdict(const e2c_evaluator *evaluator) {
    return evaluator && evaluator->complete ? evaluator->test.verdict : NULL;
}
