#include "grid.h"

#include "../memory.h"
#include "../origin.h"
#include "../report/markup.h"
#include "../setup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NAME = 160 };

/* A key's values so far are the keys of an object, which finds repeats at once. */
static outcome add_value(json_t *seen, e2c_config *trial, const char *key, const char *value) {
    outcome result = from_input(e2c_config_set(trial, key, value));
    if (result != DONE)
        return result;
    /* As the library spells it, so that 1e6 and 1000000 are one run. */
    const char *spelling = config_text(trial, key);
    if (json_object_get(seen, spelling))
        return fail(BAD_INPUT, "%s has the value %s twice", key, spelling);
    if (json_object_set_new(seen, spelling, json_true()) != 0)
        return fail(BAD_INPUT, "the value of %s is not UTF-8 text", key);
    return DONE;
}

static outcome add_item(json_t *seen, e2c_config *trial, const char *key, const char *item) {
    uint64_t first, last;
    const char *dots = parse_whole(&first, item);
    const char *end = dots && strncmp(dots, "..", 2) == 0 ? parse_whole(&last, dots + 2) : NULL;
    if (!end || *end)
        return *item ? add_value(seen, trial, key, item)
                     : fail(BAD_INPUT, "%s has an empty value in its list", key);
    if (last < first)
        return fail(BAD_INPUT, "the range %s of %s runs backwards", item, key);
    if (last - first >= MOST_RUNS || json_object_size(seen) >= MOST_RUNS)
        return fail(BAD_INPUT, "%s makes more than the %d runs that a sweep may have", key,
                    MOST_RUNS);
    outcome result = DONE;
    for (uint64_t i = 0; i <= last - first && result == DONE; i++)
        result = add_value(seen, trial, key, field_of("%" PRIu64, first + i).text);
    return result;
}

/* A key that has been set, in the library's letter case. A limit's name keeps its own. */
static const char *spelling_of(const e2c_config *config, const char *key) {
    const char *alike = key, *each;
    for (uint32_t i = 0; (each = e2c_config_key(config, i)); i++) {
        if (strcmp(each, key) == 0)
            return key;
        alike = strcasecmp(each, key) == 0 ? each : alike;
    }
    return alike;
}

static outcome add_key(grid *self, e2c_config *trial, const char *word) {
    char *copy = required(strdup(word)), *list = copy;
    const char *key = strsep(&list, "="), *text;
    json_t *seen = json_object(), *values = json_array(), *unused;
    outcome result = DONE;
    while (result == DONE && (text = strsep(&list, ",")))
        result = add_item(seen, trial, key, text);
    key = spelling_of(trial, key);
    if (result == DONE && json_object_get(self->values, key))
        result = fail(BAD_INPUT, "%s is given twice; list its values as %s=a,b", key, key);
    json_object_foreach(seen, text, unused) {
        json_array_append_new(values, json_string(text));
    }
    json_object_set_new_nocheck(self->values, key, values);
    json_decref(seen);
    free(copy);
    return result;
}

/* The config of --config alone. */
static outcome base_config(e2c_config **config, const grid *self) {
    arguments without_keys = *self->given;
    without_keys.key_count = 0;
    return config_from(config, &without_keys, NULL);
}

static outcome expand(grid *self) {
    e2c_config *trial = NULL;
    outcome result = base_config(&trial, self);
    for (size_t i = 0; i < self->given->key_count && result == DONE; i++)
        result = add_key(self, trial, self->given->keys[i]);
    json_t *seeds = json_incref(json_object_get(self->values, "seed"));
    json_object_del(self->values, "seed");
    json_object_set_new(self->values, "seed",
                        seeds ? seeds : json_pack("[s]", config_text(trial, "seed")));
    e2c_config_destroy(trial);
    return result;
}

static outcome count_runs(grid *self) {
    self->run_count = 1;
    const char *key;
    json_t *values;
    json_object_foreach(self->values, key, values) {
        self->run_count *= json_array_size(values);
        if (self->run_count > MOST_RUNS)
            return fail(BAD_INPUT, "the keys make more than the %d runs that a sweep may have",
                        MOST_RUNS);
        if (json_array_size(values) > 1 || strcmp(key, "seed") == 0)
            json_array_append_new(self->named, json_string(key));
    }
    return DONE;
}

json_t *grid_keys(const grid *self, size_t run) {
    json_t *keys = json_object(), *values;
    const char *key;
    json_object_foreach(self->values, key, values) {
        json_object_set(keys, key, json_array_get(values, run % json_array_size(values)));
        run /= json_array_size(values);
    }
    return keys;
}

/* FNV-1a. */
static uint64_t hash_text(uint64_t hash, const char *text) {
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    while (*text++);
    return hash;
}

path grid_name(const grid *self, size_t run) {
    json_t *keys = grid_keys(self, run), *each;
    path name = {""};
    uint64_t hash = 0xcbf29ce484222325;
    size_t i;
    json_array_foreach(self->named, i, each) {
        const char *key = json_string_value(each), *value = text_at(keys, key);
        name = path_of("%s%s%s-%s", name.text, i ? "_" : "", safe_name(key).text,
                       safe_name(value).text);
        hash = hash_text(hash, value);
    }
    json_decref(keys);
    if (strlen(name.text) > LONGEST_NAME)
        return path_of("%.*s_%016" PRIx64, LONGEST_NAME, name.text, hash);
    return name;
}

json_t *grid_words(json_t *keys) {
    json_t *words = json_array(), *value;
    const char *key;
    json_object_foreach(keys, key, value) {
        json_array_append_new(words, json_sprintf("%s=%s", key, text_at(keys, key)));
    }
    return words;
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
        *resolved = json_pack("{s:s}", "task", e2c_env_describe(env)->name);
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
    json_t *words = grid_words(keys);
    arguments one = *self->given;
    one.key_count = json_array_size(words);
    one.keys = allocate(one.key_count, sizeof *one.keys);
    for (size_t i = 0; i < one.key_count; i++)
        one.keys[i] = json_string_value(json_array_get(words, i));
    outcome result = resolve(resolved, &one);
    free((void *)one.keys);
    json_decref(words);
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
    *self = (grid){
        .given = given, .values = json_object(), .named = json_array(), .configs = json_array()};
    outcome result = expand(self);
    if (result == DONE)
        result = count_runs(self);
    return result == DONE ? try_combinations(self) : result;
}

void grid_free(grid *self) {
    json_decref(self->values);
    json_decref(self->named);
    json_decref(self->configs);
}
