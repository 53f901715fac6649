/* Trains one task with one seed. */
#include "suite/task.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A training or a test, with all that it owns. */
typedef struct stage {
    const task *definition;
    e2c_config *config;
    e2c_env *env;
    e2c_trainer *trainer;
    e2c_evaluator *evaluator;
    double change_step; /* When the limit changes; infinite once it has. */
    e2c_status change_status;
} stage;

static e2c_status assign_keys(e2c_config *config, const char *keys) {
    char *copy = strdup(keys ? keys : ""), *rest;
    if (!copy)
        return e2c_fail("out of memory");
    e2c_status status = E2C_OK;
    for (char *key = strtok_r(copy, " ", &rest); key && status == E2C_OK;
         key = strtok_r(NULL, " ", &rest))
        status = e2c_config_assign(config, key);
    free(copy);
    return status;
}

static e2c_status create_environment(e2c_env **env, const char *name, e2c_config *config) {
    if (world_named(name))
        return world_create(env, world_named(name), config);
    if (!strchr(name, '/'))
        return e2c_task_create(env, name, config);
    void *plugin = dlopen(name, RTLD_NOW);
    e2c_status (*create)(e2c_env **, e2c_config *) =
        plugin ? dlsym(plugin, "e2c_plugin_create") : NULL;
    return create ? create(env, config) : e2c_fail(dlerror());
}

e2c_status task_open(e2c_env **env, e2c_config **config, const task *self, const char *keys) {
    *env = NULL;
    RETURN_ON_ERROR(e2c_config_create(config));
    RETURN_ON_ERROR(e2c_config_set(*config, "threads", "1"));
    RETURN_ON_ERROR(assign_keys(*config, self->keys));
    RETURN_ON_ERROR(assign_keys(*config, keys));
    return create_environment(env, self->environment, *config);
}

static e2c_status open_stage(stage *self, const run_settings *settings, double steps,
                             const char *own_keys) {
    char *keys;
    if (asprintf(&keys, "seed=%llu steps=%.0f %s %s", (unsigned long long)settings->seed,
                 ceil(steps * settings->scale), settings->keys ? settings->keys : "",
                 own_keys ? own_keys : "") < 0)
        return e2c_fail("out of memory");
    e2c_status status = task_open(&self->env, &self->config, self->definition, keys);
    free(keys);
    return status;
}

static void close_stage(stage *self) {
    e2c_evaluator_destroy(self->evaluator);
    e2c_trainer_destroy(self->trainer);
    e2c_env_destroy(self->env);
    e2c_config_destroy(self->config);
}

static e2c_status record(run_result *result, const char *title, const e2c_verdict *verdict,
                         bool judges) {
    size_t used = strlen(result->verdicts);
    snprintf(result->verdicts + used, sizeof result->verdicts - used, "%s\n%s\n", title,
             e2c_verdict_text(verdict));
    if (judges)
        result->met = e2c_verdict_met(verdict);
    return e2c_metrics_get(&result->team_return, e2c_verdict_metrics(verdict), "return");
}

static e2c_progress change_limit(e2c_trainer *trainer, void *user) {
    stage *self = user;
    double steps;
    self->change_status = e2c_metrics_get(&steps, e2c_trainer_metrics(trainer), "steps");
    if (self->change_status == E2C_OK && steps >= self->change_step) {
        self->change_step = INFINITY;
        self->change_status = e2c_trainer_set_limit(trainer, e2c_trainer_limit(trainer, 0)->name,
                                                    self->definition->later_limit);
    }
    return self->change_status == E2C_OK ? E2C_CONTINUE : E2C_PAUSE;
}

static e2c_status train_first(stage *self, run_result *result, const run_settings *settings) {
    const task *definition = self->definition;
    RETURN_ON_ERROR(open_stage(self, settings, definition->first_steps, definition->first_keys));
    RETURN_ON_ERROR(e2c_trainer_create(&self->trainer, self->env, self->config));
    RETURN_ON_ERROR(e2c_trainer_run(self->trainer));
    return record(result, "Before the warm start:", e2c_trainer_verdict(self->trainer), false);
}

static e2c_status train(stage *self, run_result *result, const run_settings *settings,
                        const e2c_trainer *first) {
    char path[4096];
    RETURN_ON_ERROR(open_stage(self, settings, self->definition->steps, NULL));
    RETURN_ON_ERROR(e2c_trainer_create(&self->trainer, self->env, self->config));
    if (first)
        RETURN_ON_ERROR(e2c_trainer_warm_start(self->trainer, e2c_trainer_policy(first)));
    if (self->definition->change_at > 0) {
        RETURN_ON_ERROR(e2c_config_get_number(&self->change_step, self->config, "steps"));
        self->change_step *= self->definition->change_at;
        RETURN_ON_ERROR(e2c_trainer_on_progress(self->trainer, change_limit, self));
    }
    if (settings->directory) {
        snprintf(path, sizeof path, "%s/metrics.csv", settings->directory);
        RETURN_ON_ERROR(e2c_trainer_add_log(self->trainer, E2C_LOG_CSV, path));
    }
    RETURN_ON_ERROR(e2c_trainer_run(self->trainer));
    RETURN_ON_ERROR(self->change_status);
    if (settings->directory) {
        snprintf(path, sizeof path, "%s/policy.safetensors", settings->directory);
        RETURN_ON_ERROR(e2c_policy_save(e2c_trainer_policy(self->trainer), path));
    }
    return record(result, "The run:", e2c_trainer_verdict(self->trainer), true);
}

static e2c_status retest(stage *self, run_result *result, const run_settings *settings,
                         const e2c_policy *policy) {
    const task *definition = self->definition;
    RETURN_ON_ERROR(open_stage(self, settings, definition->steps, definition->retest));
    RETURN_ON_ERROR(e2c_evaluator_create(&self->evaluator, policy, self->env, self->config));
    RETURN_ON_ERROR(e2c_evaluator_run(self->evaluator));
    return record(result, "The second test:", e2c_evaluator_verdict(self->evaluator),
                  definition->retest_judges);
}

e2c_status task_run(run_result *result, const task *self, const run_settings *settings) {
    *result = (run_result){0};
    stage first = {.definition = self}, training = first, test = first;
    e2c_status status = self->first_keys ? train_first(&first, result, settings) : E2C_OK;
    if (status == E2C_OK)
        status = train(&training, result, settings, first.trainer);
    if (status == E2C_OK && self->retest)
        status = retest(&test, result, settings, e2c_trainer_policy(training.trainer));
    close_stage(&test);
    close_stage(&training);
    close_stage(&first);
    return status;
}
