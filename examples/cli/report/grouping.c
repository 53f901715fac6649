#include "grouping.h"

#include "../memory.h"
#include "../origin.h"
#include "../setup.h"
#include "markup.h"
#include "measure.h"

#include <string.h>

static char *dump_keys(json_t *keys) {
    char *text = required(json_dumps(keys, JSON_COMPACT));
    json_decref(keys);
    return text;
}

/* Copies the keys that start with `prefix`, unless they only spell out the library's default. */
static void copy_keys(json_t *keys, json_t *config, const char *prefix) {
    const char *key;
    json_t *value;
    json_object_foreach(config, key, value) {
        if (strncmp(key, prefix, strlen(prefix)) == 0 &&
            strcmp(text_at(config, key), config_text(NULL, key)) != 0)
            json_object_set(keys, key, value);
    }
}

field limit_key_at(const json_t *result, size_t index) {
    const char *name = measure_at(result, index).name;
    return field_of("limit.%.*s", (int)strcspn(name, "["), name);
}

char *setting_keys_of(const json_t *result) {
    json_t *config = json_object_get(result, "config"), *values = json_object();
    json_t *keys = json_pack("{s:s, s:O*, s:O*}", "task", text_at(result, "task"), "plugin",
                             json_object_get(result, "plugin"), "build",
                             json_object_get(result, "plugin_checksum"));
    copy_keys(keys, config, "env.");
    for (size_t i = 0; i < json_array_size(json_object_get(result, "constraints")); i++) {
        measure limit = measure_at(result, i);
        field key = limit_key_at(result, i);
        if (limit.discount != 1)
            json_object_set_new(keys, "discount", json_sprintf("%.15g", limit.discount));
        copy_keys(keys, config, path_of("%s.", key.text).text);
        json_object_set_new(values, key.text, json_sprintf("%.15g", limit.limit));
    }
    json_object_update_new(keys, values);
    return dump_keys(keys);
}

static json_t *name_of_policy(const json_t *policy, json_t *names) {
    const char *checksum = text_at(policy, "checksum");
    const char *weights = text_at(policy, "weights_checksum"), *key = *weights ? weights : checksum;
    if (!json_object_get(names, key))
        json_object_set_new(names, key, json_sprintf("%s (%s)", text_at(policy, "path"), checksum));
    return json_object_get(names, key);
}

char *variant_keys_of(const json_t *result, json_t *names) {
    const json_t *tested = json_object_get(result, "policy"),
                 *start = json_object_get(result, "start");
    if (tested)
        return dump_keys(json_pack("{s:O, s:s, s:s}", "method", name_of_policy(tested, names),
                                   "actions", text_at(result, "actions"), "episodes",
                                   field_of("%.0f", number_at(result, "episodes")).text));
    json_t *keys =
        json_pack("{s:s, s:s, s:O*, s:O*}", "method", text_at(result, "method"), "version",
                  origin_version(result), "first_version", json_object_get(result, "first_version"),
                  "first_build", json_object_get(result, "first_plugin_checksum"));
    json_t *value;
    const char *key;
    json_object_foreach(json_object_get(result, "config"), key, value) {
        if (strcmp(key, "seed") != 0 && !defines_setting(key))
            json_object_set(keys, key, value);
    }
    if (start)
        json_object_set(keys, "start", name_of_policy(start, names));
    return dump_keys(keys);
}
