#include "job/task.h"

#include "base/text.h"
#include "config/layers.h"
#include "job/origin.h"
#include "platform/plugin.h"

#include <string.h>

bool task_is_bundled(const char *task) {
    const char *name;
    for (uint32_t i = 0; (name = e2c_task_name(i)); i++)
        if (strcmp(name, task) == 0)
            break;
    return name != NULL;
}

static bool names_plugin(const e2c_job_spec *spec) {
    return !spec->env && !spec->create_env &&
           (path_name(spec->task) != spec->task || strstr(spec->task, PLUGIN_SUFFIX));
}

const char *task_label(const e2c_job *self, workspace *work) {
    return plain_name(work,
                      names_plugin(&self->spec) ? path_name(self->spec.task) : self->spec.task);
}

json_t *task_keys(workspace *work, const e2c_config *config) {
    json_t *keys = work_keep(work, json_object());
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(config, i)); i++)
        if (!option_row(i) || option_shapes_result(option_row(i)))
            work_set_text(work, keys, key, config_text(config, key));
    return keys;
}

e2c_status task_assign_keys(e2c_job *self, workspace *work) {
    (void)work;
    for (uint64_t i = 0; i < self->spec.key_count; i++)
        TRY(e2c_config_assign(self->given, self->spec.keys[i]));
    return E2C_OK;
}

typedef struct key_sources {
    const char *path;
    const e2c_config *users;
} key_sources;

static e2c_status read_below(e2c_config *config, void *context) {
    const key_sources *from = context;
    TRY(e2c_config_read(config, from->path));
    const entry *each;
    for (uint32_t i = 0; (each = layers_at(from->users, i)); i++)
        if (each->values[LAYER_USER])
            TRY(layers_store(config, LAYER_USER, &each->key, each->values[LAYER_USER], each->line));
    return E2C_OK;
}

e2c_status task_read_keys_below(e2c_job *self, const char *path) {
    return layers_change(self->given, read_below, &(key_sources){path, self->given});
}

void task_close(e2c_job *self) {
    e2c_evaluator_destroy(self->teacher_test);
    self->teacher_test = NULL;
    e2c_evaluator_destroy(self->evaluator);
    self->evaluator = NULL;
    if (self->owns_trainer) {
        e2c_trainer_destroy(self->trainer);
        self->trainer = NULL;
    }
    if (self->env != self->spec.env)
        e2c_env_destroy(self->env);
    self->env = self->spec.env;
    e2c_config_destroy(self->config);
    self->config = NULL;
}

e2c_status task_configure(e2c_job *self, const json_t *keys) {
    task_close(self);
    TRY(e2c_config_copy(&self->config, self->given));
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)keys, key, value) {
        if (self->spec.env && text_starts_with(key, "env."))
            return FAIL(E2C_ERROR_ARGUMENT,
                        "`%s` cannot change an environment that exists: give the job `create_env`",
                        key);
        TRY(e2c_config_set(self->config, key, json_string_value(value)));
    }
    return E2C_OK;
}

static void add_to_build(const char *path, void *hash) {
    *(uint64_t *)hash = hash_file(*(uint64_t *)hash, path);
}

/* It is never closed, since a simulator may leave threads or exit handlers behind. */
static e2c_status open_plugin(e2c_job *self) {
    plugin_failure failure;
    void *plugin = plugin_open(&failure, self->spec.task);
    if (!plugin)
        return FAIL(E2C_ERROR_ARGUMENT, "cannot load the plug-in: %s", failure.text);
    e2c_status (*create)(e2c_env **, e2c_config *) = plugin_symbol(plugin, "e2c_plugin_create");
    if (!create)
        return FAIL(E2C_ERROR_ARGUMENT, "%s does not define e2c_plugin_create", self->spec.task);
    if (!self->is_plugin) {
        uint64_t hash = EMPTY_HASH;
        plugin_list_files(plugin, add_to_build, &hash);
        self->build = hash_digits(hash);
        self->is_plugin = true;
    }
    return create(&self->env, self->config);
}

static e2c_status create_env(e2c_job *self) {
    const e2c_job_spec *spec = &self->spec;
    if (spec->env)
        return E2C_OK;
    TRY(spec->create_env     ? spec->create_env(&self->env, self->config, spec->user)
        : names_plugin(spec) ? open_plugin(self)
                             : e2c_task_create(&self->env, spec->task, self->config));
    return self->env ? E2C_OK : FAIL(E2C_ERROR_CALLBACK, "%s made no environment", spec->task);
}

static const char *first_cost(const e2c_team *agents) {
    return agents->cost_count ? agents->costs[0].name : "";
}

/* `limit` and `limit.NAME` are one limit if NAME is the first cost, which only the task can tell.
 * Both then take the value that was given directly, and not by a file or a policy. */
static e2c_status join_first_limit(e2c_job *self, workspace *work) {
    const char *key = work_format(work, "limit.%s", first_cost(e2c_env_describe(self->env)->team));
    const entry *plain = layers_find(self->config, "limit"),
                *named = layers_find(self->config, key);
    layer plain_layer = plain ? entry_layer(plain) : LAYER_DECLARED;
    const entry *winner = NULL;
    if (named && entry_layer(named) == LAYER_RECALLED && plain_layer != LAYER_RECALLED)
        winner = plain_layer == LAYER_USER ? plain : named;
    else if (named && plain && entry_layer(named) == LAYER_USER && plain_layer == LAYER_USER &&
             !plain->line != !named->line)
        winner = plain->line ? named : plain;
    if (!winner)
        return E2C_OK;
    const char *value = work_format(work, "%s", entry_value(winner));
    TRY(e2c_config_set(self->config, "limit", value));
    return e2c_config_set(self->config, key, value);
}

/* Makes the policy's limits the user's own, so that config.ini holds them without the policy. */
static e2c_status adopt_limits(e2c_job *self, const e2c_policy *policy) {
    bool same_first = strcmp(first_cost(e2c_env_describe(self->env)->team),
                             first_cost(e2c_policy_team(policy))) == 0;
    const entry *each;
    for (uint32_t i = 0; (each = layers_at(self->config, i)); i++)
        if (entry_layer(each) == LAYER_RECALLED && entry_is_limit(each) &&
            (same_first || strcmp(each->key.name, "limit") != 0))
            TRY(layers_store(self->config, LAYER_USER, &each->key, entry_value(each), 0));
    return E2C_OK;
}

static e2c_status open_with_parts(e2c_job *self, const json_t *keys, const e2c_policy *policy,
                                  uint32_t parts) {
    e2c_status status = task_configure(self, keys);
    if (status == E2C_OK && policy)
        status = e2c_policy_recall_keys(self->config, policy, parts);
    return job_agree(self, status == E2C_OK ? AS_HOST(self, create_env(self)) : status);
}

static bool was_trained_on(const e2c_policy *policy, const char *name) {
    return e2c_policy_task(policy) && strcmp(e2c_policy_task(policy), name) == 0;
}

/* A plug-in tells its name only once it is open, and it may need the policy's keys to open. */
static e2c_status open_for_policy(e2c_job *self, workspace *work, const json_t *keys,
                                  const e2c_policy *policy, uint32_t own) {
    uint32_t other = own & (E2C_RECALL_LIMITS | E2C_RECALL_ACTOR);
    if (!policy || !names_plugin(&self->spec))
        return open_with_parts(self, keys, policy,
                               was_trained_on(policy, self->spec.task) ? own : other);
    if (work_attempt(work, open_with_parts(self, keys, policy, own)) &&
        was_trained_on(policy, e2c_env_describe(self->env)->name))
        return E2C_OK;
    const char *cause = work_format(work, "%s", e2c_error_message());
    TRY(open_with_parts(self, keys, policy, other));
    if (was_trained_on(policy, e2c_env_describe(self->env)->name))
        return FAIL(E2C_ERROR_ARGUMENT, "with the keys that the policy was trained on: %s", cause);
    return E2C_OK;
}

e2c_status task_open(e2c_job *self, workspace *work, const json_t *keys, const e2c_policy *policy,
                     uint32_t parts) {
    if (self->spec.env) /* The policy's `env.` keys would say nothing of it. */
        parts &= ~(uint32_t)E2C_RECALL_TASK;
    TRY(open_for_policy(self, work, keys, policy, parts | E2C_RECALL_LIMITS));
    TRY(join_first_limit(self, work));
    return policy ? adopt_limits(self, policy) : E2C_OK;
}

/* The message starts with the key of the limit that does not fit. */
e2c_status task_hint_at_limit(const e2c_job *self, workspace *work, e2c_status status) {
    static const char prefix[] = "limit.";
    if (status != E2C_ERROR_ARGUMENT || !self->policy ||
        !text_starts_with(e2c_error_message(), prefix))
        return status;
    const char *message = work_format(work, "%s", e2c_error_message());
    TRY(work_status(work));
    field key =
        field_of("%.*s", (int)(strlen(prefix) + strcspn(message + strlen(prefix), ".:")), message);
    e2c_config *own = NULL;
    bool brought =
        work_attempt(work, e2c_config_create(&own)) &&
        work_attempt(work, e2c_policy_recall_keys(own, self->policy, E2C_RECALL_LIMITS)) &&
        strcmp(config_text(own, key.text), "none") != 0;
    e2c_config_destroy(own);
    return brought ? FAIL(status, "%s\nThe policy has this limit. To drop it, give %s=none",
                          message, key.text)
                   : FAIL(status, "%s", message);
}
