#include "train/trainer.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

static e2c_status create_modules(e2c_trainer *self, const e2c_config *config) {
    const e2c_env *env = self->env;
    const e2c_team *description = &env->team.description;
    TRY(e2c_constraints_create(&self->constraints, description, env->instance_count, config));
    const limits *rules = constraints_limits(self->constraints);
    if (!ALLOCATE(&self->memory, self->first_limits, rules->count))
        return self->memory.status;
    for (uint32_t k = 0; k < rules->count; k++)
        self->first_limits[k] = rules->at[k].stated.value;
    TRY(evidence_init(&self->seen, &self->memory, &env->team, rules, env->instance_count));
    TRY(plan_init(&self->plan, config, env, &self->seen));
    if (self->plan.explores)
        TRY(entropy_create(&self->entropy, description, env->instance_count, env->spec.max_steps,
                           env->spec.flags & E2C_ENV_KEYS, config));
    TRY(policy_create_blank(&self->policy, description, config));
    TRY(selection_init(&self->selection, &self->memory, &self->plan, description, config));
    return critics_init(&self->critics, &self->memory, self->policy, &self->plan.keys,
                        self->plan.head_count, valuation_context_size(env, rules),
                        valuation_own_size(rules));
}

static e2c_status assemble(e2c_trainer *self, const e2c_config *config) {
    arena *memory = &self->memory;
    self->keys = config_to_json(config);
    if (!self->keys)
        return E2C_ERROR_MEMORY;
    TRY(e2c_config_copy(&self->config, config));
    TRY(create_modules(self, config));
    TRY(driver_init(&self->driver, memory, self->env, actors_sharing(self->policy),
                    self->plan.keys.threads));
    TRY(actors_init(&self->actors, memory, self->policy, &self->driver));
    self->rollout = (rollout_buffer){.plan = &self->plan,
                                     .now = &self->now,
                                     .driver = &self->driver,
                                     .actors = &self->actors,
                                     .critics = &self->critics,
                                     .outcomes = {.constraints = self->constraints,
                                                  .seen = &self->seen,
                                                  .entropy = self->entropy}};
    TRY(inputs_init(&self->rollout.inputs, memory, self->policy, &self->critics.context,
                    self->env->instance_count, self->plan.rollout));
    TRY(rollout_init(&self->rollout, memory));
    TRY(advantages_init(&self->advantages, memory, &self->rollout));
    TRY(ppo_init(&self->ppo, &self->optimiser, memory, &self->advantages));
    guidance_init(&self->guidance, memory, &self->plan, self->constraints);
    TRY(trust_init(&self->trust, memory, &self->optimiser, &self->rollout));
    TRY(trial_init(&self->test, memory, &self->driver, &self->actors,
                   constraints_limits(self->constraints), self->plan.most_test_episodes));
    TRY(monitor_fit_init(&self->test.fit, memory, &self->policy->monitor,
                         self->env->instance_count));
    self->totals.episode_length = self->totals.validation_return = NAN;
    self->totals.decision_interval = 1;
    self->totals.first_return = self->totals.least_return = self->totals.most_return = NAN;
    TRY(report_init(self));
    /* Last, so that a run that is too large is refused before its weights take time and memory. */
    policy_initialise(self->policy, &self->plan.keys, 0);
    if (self->plan.keys.teacher)
        guidance_begin(&self->guidance, self->policy);
    critics_initialise(&self->critics, &self->plan.keys);
    return trainer_record(self);
}

e2c_status e2c_trainer_create(e2c_trainer **trainer, e2c_env *env, const e2c_config *config) {
    REQUIRE(trainer);
    *trainer = NULL;
    REQUIRE(env);
    e2c_hooks hooks = config_hooks(config);
    if (hooks.rank_count != env->memory.hooks.rank_count)
        return FAIL(E2C_ERROR_ARGUMENT, "the environment was created for %u ranks, not %u",
                    env->memory.hooks.rank_count, hooks.rank_count);
    e2c_trainer *self = config_object(config, sizeof *self);
    if (!self)
        return E2C_ERROR_MEMORY;
    self->env = env;
    fpmode host = fpmode_enter();
    e2c_status status = assemble(self, config);
    fpmode_restore(host);
    if (status == E2C_OK)
        *trainer = self;
    else
        e2c_trainer_destroy(self);
    return status;
}

void e2c_trainer_destroy(e2c_trainer *trainer) {
    if (!trainer)
        return;
    if (trainer->supervisor.destroy)
        trainer->supervisor.destroy(trainer->supervisor.self);
    for (uint32_t i = 0; i < trainer->log_count; i++)
        log_close(trainer->logs[i]);
    pool_stop(trainer->driver.pool);
    selection_destroy(&trainer->selection);
    e2c_policy_destroy(trainer->policy);
    e2c_entropy_destroy(trainer->entropy);
    e2c_constraints_destroy(trainer->constraints);
    e2c_config_destroy(trainer->config);
    json_decref(trainer->keys);
    arena_release(&trainer->memory);
}

/* Sampling leaves every action possible, so only a greedy policy can forbid a cost. */
e2c_action_mode trainer_action_mode(const e2c_trainer *self) {
    if (self->plan.keys.actions != E2C_ACTIONS_TESTED)
        return (e2c_action_mode)self->plan.keys.actions;
    for (uint32_t k = 0; k < e2c_constraints_count(self->constraints); k++)
        if (constraints_reading(self->constraints, k).forbids)
            return E2C_ACTIONS_GREEDY;
    return E2C_ACTIONS_SAMPLED;
}

/* The limits as they stand. Those that `limit.NAME.each` made are adjacent and share one key, which
 * gets the tightest of their values. */
static bool note_limits(json_t *keys, const e2c_trainer *self) {
    const limits *rules = constraints_limits(self->constraints);
    for (uint32_t k = 0; k < rules->count;) {
        const char *key = rules->at[k].key;
        double configured = self->first_limits[k], value = rules->at[k].stated.value;
        double (*tighter)(double, double) = rules->at[k].stated.at_least ? fmax : fmin;
        for (; k < rules->count && strcmp(rules->at[k].key, key) == 0; k++)
            value = tighter(value, rules->at[k].stated.value);
        bool first = strcmp(key, team_first_cost(&self->env->team)) == 0;
        if (value != configured && !config_json_set_limit(keys, key, first, value))
            return false;
    }
    return true;
}

static e2c_status cannot_describe(void) {
    return FAIL(E2C_ERROR_MEMORY, "out of memory, describing the policy");
}

e2c_status trainer_record_evidence(e2c_trainer *self) {
    if (self->at.iteration == 0 && evidence_episodes(&self->seen) == 0)
        return E2C_OK;
    json_t *seen = evidence_to_json(&self->seen);
    if (!seen)
        return cannot_describe();
    json_decref(self->policy->evidence);
    self->policy->evidence = seen;
    return E2C_OK;
}

e2c_status trainer_record(e2c_trainer *self) {
    TRY(trainer_record_evidence(self));
    const e2c_verdict *verdict = e2c_trainer_verdict(self);
    monitor_fit_apply(&self->test.fit, verdict != NULL);
    json_t *keys = json_deep_copy(self->keys);
    if (self->at.phase < PHASE_TEST)
        self->policy->mode = trainer_action_mode(self);
    diagnose(self);
    e2c_status status =
        keys && note_limits(keys, self)
            ? policy_record(self->policy, self->env->spec.name, keys, e2c_verdict_json(verdict))
            : cannot_describe();
    json_decref(keys);
    return status;
}

e2c_status trainer_require_unused(const e2c_trainer *self, const char *call) {
    if (self->at.iteration > 0 || self->at.restarts > 0)
        return FAIL(E2C_ERROR_STATE, "%s must come before the first step of a run", call);
    return E2C_OK;
}

e2c_status e2c_trainer_warm_start(e2c_trainer *trainer, const e2c_policy *policy) {
    REQUIRE(trainer);
    REQUIRE(policy);
    TRY(trainer_require_unused(trainer, __func__));
    TRY(policy_check_limits_kept(policy, trainer->config, &trainer->env->team));
    fpmode host = fpmode_enter();
    e2c_status status = evidence_from_json(&trainer->seen, policy->evidence);
    evidence_age(&trainer->seen);
    if (status == E2C_OK)
        status = policy_adopt(trainer->policy, policy);
    if (status != E2C_OK)
        evidence_from_json(&trainer->seen, NULL);
    trainer->policy->mode = trainer_action_mode(trainer);
    if (status == E2C_OK) {
        trainer->at.warm = true;
        trainer->policy->cutoff = policy->cutoff;
        selection_reopen(&trainer->selection, trainer->policy);
        trainer->policy->cutoff = 0;
    }
    fpmode_restore(host);
    return status;
}

e2c_status e2c_trainer_on_progress(e2c_trainer *trainer,
                                   e2c_progress (*progress)(e2c_trainer *trainer, void *user),
                                   void *user) {
    REQUIRE(trainer);
    trainer->progress = progress;
    trainer->progress_user = user;
    return E2C_OK;
}

static e2c_status change_limit(e2c_trainer *self, const char *name, double value) {
    bool differs = limits_differ(constraints_limits(self->constraints), name, value);
    TRY(e2c_constraints_set_limit(self->constraints, name, value));
    if (differs && self->at.phase != PHASE_ROLLOUT)
        trainer_start_selection(self);
    return trainer_record(self);
}

e2c_status e2c_trainer_set_limit(e2c_trainer *trainer, const char *name, double value) {
    REQUIRE(trainer);
    REQUIRE(name);
    if (trainer->at.phase == PHASE_DONE || trainer->playing)
        return FAIL(E2C_ERROR_STATE, "a limit can change only between iterations");
    fpmode host = fpmode_enter();
    e2c_status status = change_limit(trainer, name, value);
    fpmode_restore(host);
    return status;
}

/* Never 0, by which log_open knows a new run. */
static uint64_t last_logged_step(const e2c_trainer *self) {
    return self->at.steps ? self->at.steps : 1;
}

e2c_status e2c_trainer_add_log(e2c_trainer *trainer, e2c_log_format format, const char *path) {
    REQUIRE(trainer);
    REQUIRE(path);
    if (trainer->log_count == MOST_LOGS)
        return FAIL(E2C_ERROR_ARGUMENT, "a trainer takes at most %d logs", MOST_LOGS);
    if (trainer->memory.hooks.rank != 0)
        return E2C_OK;
    TRY(log_open(&trainer->logs[trainer->log_count], &trainer->memory, format, path,
                 &trainer->metrics, trainer->resumed ? last_logged_step(trainer) : 0));
    trainer->log_count++;
    return E2C_OK;
}

const e2c_metrics *e2c_trainer_metrics(const e2c_trainer *trainer) {
    return trainer ? &trainer->metrics : NULL;
}

const e2c_policy *e2c_trainer_policy(const e2c_trainer *trainer) {
    return trainer ? trainer->policy : NULL;
}

const e2c_verdict *e2c_trainer_verdict(const e2c_trainer *trainer) {
    return trainer && trainer->at.phase == PHASE_DONE ? trainer->test.verdict : NULL;
}

const e2c_limit *e2c_trainer_limit(const e2c_trainer *trainer, uint32_t index) {
    return trainer ? e2c_constraints_limit(trainer->constraints, index) : NULL;
}

e2c_entropy *e2c_trainer_entropy(e2c_trainer *trainer) {
    return trainer ? trainer->entropy : NULL;
}
