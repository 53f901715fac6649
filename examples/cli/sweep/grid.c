#include "grid.h"

#include "../lists.h"
#include "../origin.h"
#include "../report/markup.h"
#include "../task.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_NAME = 160 };

/* Notes what --config sets, as far as that can be told from the defaults, and the seed. */
static outcome read_config_file(grid *self) {
    arguments without_keys = *self->given;
    without_keys.key_count = 0;
    e2c_config *config = NULL;
    outcome result = config_from(&config, &without_keys, NULL);
    const char *key;
    for (uint32_t i = 0; (key = e2c_config_key(config, i)); i++)
        if (defines_setting(key) || strcmp(config_text(config, key), config_text(NULL, key)) != 0)
            json_object_set_new(self->file_keys, key, json_true());
    json_t *seeds = json_incref(json_object_get(self->values, "seed"));
    json_object_del(self->values, "seed");
    json_object_set_new(self->values, "seed",
                        seeds ? seeds : json_pack("[s]", config_text(config, "seed")));
    e2c_config_destroy(config);
    return result;
}

static void choose_names(grid *self) {
    const char *key;
    json_t *values;
    json_object_foreach(self->values, key, values) {
        if (json_array_size(values) > 1 || strcmp(key, "seed") == 0)
            json_array_append_new(self->named, json_string(key));
    }
}

json_t *grid_keys(const grid *self, size_t run) {
    return lists_combination(self->values, run);
}

path grid_name(const grid *self, size_t run) {
    json_t *keys = grid_keys(self, run), *each;
    path name = {""};
    uint64_t hash = EMPTY_HASH;
    size_t i;
    json_array_foreach(self->named, i, each) {
        const char *key = json_string_value(each), *value = text_at(keys, key);
        name = path_of("%s%s%s-%s", name.text, i ? "_" : "", safe_name(key).text,
                       safe_name(value).text);
        hash = hash_bytes(hash, value, strlen(value) + 1);
    }
    json_decref(keys);
    if (strlen(name.text) > LONGEST_NAME)
        return path_of("%.*s_%016" PRIx64, LONGEST_NAME, name.text, hash);
    return name;
}

static outcome resolve(json_t **resolved, const arguments *given) {
    e2c_config *config = NULL;
    e2c_env *env = NULL;
    e2c_trainer *trainer = NULL;
    outcome result = config_from(&config, given, NULL);
    if (result == DONE) /* Each run will give its own notices. */
        result = from_work(e2c_config_set_hooks(config, NULL));
    if (result == DONE)
        result = from_work(e2c_config_set(config, "threads", "1"));
    if (result == DONE)
        result = task_open(&env, given->operands[0], config, given);
    if (result == DONE)
        result = from_input(e2c_trainer_create(&trainer, env, config));
    if (result == DONE) {
        *resolved =
            json_pack("{s:s, s:s}", "task", e2c_env_describe(env)->name, "version", e2c_version());
        origin_add_plugin(*resolved, given->operands[0]);
        json_object_update_new(*resolved, config_as_json(config));
        json_object_del(*resolved, "seed");
    }
    e2c_trainer_destroy(trainer);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    return result;
}

outcome grid_resolve(json_t **resolved, const grid *self, json_t *keys) {
    arguments one = arguments_with_keys(self->given, keys);
    outcome result = resolve(resolved, &one);
    arguments_free_keys(&one);
    return result;
}

/* One seed stands for all. */
static outcome try_combinations(const grid *self) {
    size_t count = self->run_count / json_array_size(json_object_get(self->values, "seed"));
    outcome result = DONE;
    for (size_t run = 0; run < count && result == DONE; run++) {
        json_t *keys = grid_keys(self, run), *resolved = NULL;
        result = grid_resolve(&resolved, self, keys);
        if (result != DONE && count > 1)
            result = fail(result, "%s: %s", grid_name(self, run).text, failure_message());
        json_array_append_new(self->configs, resolved);
        json_decref(keys);
    }
    return result;
}

outcome grid_create(grid *self, const arguments *given) {
    *self = (grid){.given = given,
                   .values = json_object(),
                   .named = json_array(),
                   .configs = json_array(),
                   .file_keys = json_object()};
    outcome result = lists_expand(self->values, given, true);
    if (result == DONE)
        result = read_config_file(self);
    if (result == DONE)
        result = lists_count(&self->run_count, self->values);
    choose_names(self);
    return result == DONE ? try_combinations(self) : result;
}

void grid_free(grid *self) {
    json_decref(self->values);
    json_decref(self->file_keys);
    json_decref(self->named);
    json_decref(self->configs);
}
