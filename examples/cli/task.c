#include "task.h"

#include "ranks.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <string.h>

static field plugin_checksum;

bool task_is_plugin(const char *task) {
    return strchr(task, '/') || strstr(task, ".so");
}

bool task_is_bundled(const char *task) {
    const char *name;
    for (uint32_t i = 0; (name = e2c_task_name(i)); i++)
        if (strcmp(name, task) == 0)
            break;
    return name != NULL;
}

const char *task_file_name(const char *task) {
    const char *slash = strrchr(task, '/');
    return slash ? slash + 1 : task;
}

const char *task_checksum(void) {
    return plugin_checksum.text;
}

/* The simulator may be in a library that the plug-in brought, which follows it in the loader's
 * list. Those of the system are left out, since they differ among the machines of one sweep. */
static field checksum_plugin(void *plugin) {
    struct link_map *loaded = NULL;
    uint64_t hash = EMPTY_HASH;
    dlinfo(plugin, RTLD_DI_LINKMAP, (void *)&loaded);
    for (const struct link_map *each = loaded; each; each = each->l_next)
        if (each == loaded ||
            (fnmatch("/lib*/*", each->l_name, 0) && fnmatch("/usr/lib*/*", each->l_name, 0)))
            hash = hash_file(hash, each->l_name, 0);
    return hash_digits(hash);
}

static outcome create_task(e2c_env **env, const char *task, e2c_config *config) {
    if (!task_is_plugin(task))
        return from_input(e2c_task_create(env, task, config));
    /* Without a slash, dlopen would search the system's directories. It is never closed, since
     * a simulator may leave threads or exit handlers behind. */
    void *plugin = dlopen(path_of("%s%s", strchr(task, '/') ? "" : "./", task).text, RTLD_NOW);
    if (!plugin)
        return fail(BAD_INPUT, "cannot load the plug-in: %s", dlerror());
    e2c_status (*create)(e2c_env **, e2c_config *) = dlsym(plugin, "e2c_plugin_create");
    if (!create)
        return fail(BAD_INPUT, "%s does not define e2c_plugin_create", task);
    if (!*plugin_checksum.text)
        plugin_checksum = checksum_plugin(plugin);
    outcome result = from_input(create(env, config));
    if (result == DONE && !*env)
        return fail(FAILED, "e2c_plugin_create in %s made no environment", task);
    return result;
}

static const char *first_cost(const e2c_team *team) {
    return team->cost_count ? team->costs[0].name : "";
}

/* `limit` and `limit.NAME` are one limit if NAME is the first cost, which only the task can tell.
 * If `keys` has just one of them, both take its value. */
static outcome join_first_limit(e2c_config *config, const json_t *keys, const char *named) {
    const char *plain = json_string_value(json_object_get(keys, "limit"));
    const char *by_name = json_string_value(json_object_get(keys, named));
    if (!plain == !by_name)
        return DONE;
    outcome result = from_input(e2c_config_set(config, "limit", plain ? plain : by_name));
    return result == DONE ? from_input(e2c_config_set(config, named, plain ? plain : by_name))
                          : result;
}

/* The command line overrides either spelling in `set`. */
static outcome override_first_limit(e2c_config *config, const json_t *set, const e2c_team *team,
                                    const arguments *given) {
    field named = field_of("limit.%s", first_cost(team));
    if (!json_object_get(set, "limit") || !json_object_get(set, named.text))
        return DONE;
    e2c_config *typed = NULL;
    outcome result =
        config_from(&typed, &(arguments){.keys = given->keys, .key_count = given->key_count}, NULL);
    json_t *keys = config_as_json(typed);
    if (result == DONE)
        result = join_first_limit(config, keys, named.text);
    json_decref(keys);
    e2c_config_destroy(typed);
    return result;
}

outcome task_open(e2c_env **env, const char *task, e2c_config *config, const arguments *given) {
    json_t *set = config_as_json(config); /* Without what the task will suggest. */
    outcome result = create_task(env, task, config);
    if (result == DONE)
        result = override_first_limit(config, set, e2c_env_describe(*env)->team, given);
    json_decref(set);
    return result;
}

typedef struct opening {
    e2c_env **env;
    e2c_config **config;
    const char *task;
    const arguments *given;
    const e2c_policy *policy;
    json_t *users, *recalled; /* The keys before the policy's, and those that it added. */
} opening;

static outcome reopen(opening *self, uint32_t parts) {
    e2c_env_destroy(*self->env);
    e2c_config_destroy(*self->config);
    *self->env = NULL;
    *self->config = NULL;
    outcome result = config_from(self->config, self->given, NULL);
    json_object_update_new(self->users, config_as_json(*self->config));
    if (result == DONE)
        result = from_input(e2c_policy_recall_keys(*self->config, self->policy, parts));
    json_object_clear(self->recalled);
    json_object_update_new(self->recalled, config_as_json(*self->config));
    const char *key;
    json_t *value;
    json_object_foreach(self->users, key, value) {
        json_object_del(self->recalled, key);
    }
    if (result == DONE)
        result = task_open(self->env, self->task, *self->config, self->given);
    return ranks_agree(result);
}

static bool was_trained_on(const e2c_policy *policy, const char *name) {
    return e2c_policy_task(policy) && strcmp(e2c_policy_task(policy), name) == 0;
}

/* A plug-in tells its name only once it is open, and it may need the policy's keys to open. */
static outcome open_with_parts(opening *self, uint32_t own) {
    uint32_t other = own & (E2C_RECALL_LIMITS | E2C_RECALL_ACTOR);
    if (!task_is_plugin(self->task))
        return reopen(self, was_trained_on(self->policy, self->task) ? own : other);
    if (reopen(self, own) == DONE &&
        was_trained_on(self->policy, e2c_env_describe(*self->env)->name))
        return DONE;
    path cause = path_of("%s", failure_message());
    outcome result = reopen(self, other);
    if (result == DONE && was_trained_on(self->policy, e2c_env_describe(*self->env)->name))
        return fail(BAD_INPUT, "with the keys that the policy was trained on: %s", cause.text);
    return result;
}

/* Makes the policy's limits the user's own, so that config.ini holds them without the policy. */
static outcome adopt_limits(const opening *self, const e2c_team *team) {
    bool same_first = strcmp(first_cost(team), first_cost(e2c_policy_team(self->policy))) == 0;
    outcome result = DONE;
    const char *key;
    json_t *value;
    json_object_foreach(self->recalled, key, value) {
        bool is_limit = strcmp(key, "limit") == 0 ? same_first : strncmp(key, "limit.", 6) == 0;
        if (is_limit && result == DONE)
            result = from_input(e2c_config_set(*self->config, key, json_string_value(value)));
    }
    field named = field_of("limit.%s", first_cost(team));
    if (result != DONE || !json_object_get(self->recalled, named.text))
        return result;
    bool overridden = json_object_get(self->users, "limit") != NULL;
    return join_first_limit(*self->config, overridden ? self->users : self->recalled, named.text);
}

outcome task_open_for_policy(e2c_env **env, e2c_config **config, const char *task,
                             const arguments *given, const e2c_policy *policy, uint32_t parts) {
    opening self = {env, config, task, given, policy, json_object(), json_object()};
    outcome result = open_with_parts(&self, parts | E2C_RECALL_LIMITS);
    if (result == DONE)
        result = adopt_limits(&self, e2c_env_describe(*env)->team);
    json_decref(self.users);
    json_decref(self.recalled);
    return result;
}

/* The library's message starts with the key of the limit that does not fit. */
outcome hint_at_policy_limit(outcome result, const e2c_policy *policy) {
    const char *message = failure_message();
    if (result != BAD_INPUT || !policy || strncmp(message, "limit.", strlen("limit.")) != 0)
        return result;
    size_t length = strlen("limit.") + strcspn(message + strlen("limit."), ".:");
    field key = field_of("%.*s", (int)length, message);
    e2c_config *own = NULL;
    if (e2c_config_create(&own) == E2C_OK &&
        e2c_policy_recall_keys(own, policy, E2C_RECALL_LIMITS) == E2C_OK &&
        strcmp(config_text(own, key.text), "none") != 0)
        fail(result, "%s\nThe policy has this limit. To drop it, give %s", message,
             shell_word(field_of("%s=none", key.text).text).text);
    e2c_config_destroy(own);
    return result;
}
