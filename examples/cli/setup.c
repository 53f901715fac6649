#include "setup.h"

#include "ranks.h"
#include "run.h"

#include <math.h>
#include <string.h>

#define FREE_SECTION "Machine and files"

static void show_notice(const char *message, void *user) {
    (void)user;
    note("e2c: %s", message);
}

outcome config_from(e2c_config **config, const arguments *given, const char *base) {
    e2c_hooks hooks = ranks_hooks();
    hooks.notice = show_notice;
    outcome result = from_work(e2c_config_create(config));
    if (result == DONE)
        result = from_work(e2c_config_set_hooks(*config, &hooks));
    if (result == DONE && base)
        result = from_input(e2c_config_read(*config, base));
    if (result == DONE && given->flags[FLAG_CONFIG])
        result = from_input(e2c_config_read(*config, given->flags[FLAG_CONFIG]));
    for (size_t i = 0; i < given->key_count && result == DONE; i++)
        result = from_input(e2c_config_assign(*config, given->keys[i]));
    return result;
}

const char *config_text(const e2c_config *config, const char *key) {
    const char *value;
    return e2c_config_get(&value, config, key) == E2C_OK ? value : "";
}

double config_number(const e2c_config *config, const char *key) {
    double value;
    return e2c_config_get_number(&value, config, key) == E2C_OK ? value : NAN;
}

const e2c_option *option_of(const char *key) {
    const e2c_option *option;
    for (uint32_t i = 0; (option = e2c_option_at(i)); i++)
        if (strcmp(option->key, key) == 0)
            break;
    return option;
}

json_t *config_as_json(const e2c_config *config) {
    json_t *keys = json_object();
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(config, i)); i++) {
        const e2c_option *option = option_of(key);
        if (!option || strcmp(option->section, FREE_SECTION) != 0)
            json_object_set_new(keys, key, json_string(config_text(config, key)));
    }
    return keys;
}

bool defines_setting(const char *key) {
    return strncmp(key, "env.", 4) == 0 || strncmp(key, "limit", 5) == 0;
}

path policy_file(const char *name) {
    return is_directory(name) ? path_in(name, POLICY_FILE) : path_of("%s", name);
}

outcome policy_open(e2c_policy **policy, const char *name, const e2c_config *config) {
    if (!holds(name, POLICY_FILE) && holds(name, CHECKPOINT_FILE))
        return fail(BAD_INPUT,
                    "%s has no " POLICY_FILE " yet; finish it with `train --resume`, or name %s "
                    "for its latest, untested weights",
                    name, path_in(name, CHECKPOINT_FILE).text);
    return from_input(e2c_policy_load(policy, policy_file(name).text, config));
}

double metric(const e2c_metrics *metrics, const char *prefix, const char *name) {
    double value;
    e2c_status status = e2c_metrics_get(&value, metrics, field_of("%s%s", prefix, name).text);
    return status == E2C_OK ? value : NAN;
}
