#include "report/grouping.h"

#include "report/measure.h"

#include <string.h>

const char *version_of(const json_t *record) {
    return json_object_get(record, "version") ? text_at(record, "version") : "1.0";
}

/* Copies the keys that start with `prefix`, unless they only spell out the library's default. */
static void copy_keys(workspace *work, json_t *keys, json_t *config, const char *prefix) {
    const char *key;
    json_t *value;
    json_object_foreach(config, key, value) {
        if (strncmp(key, prefix, strlen(prefix)) == 0 &&
            strcmp(text_at(config, key), config_text(NULL, key)) != 0)
            work_share(work, keys, key, value);
    }
}

field limit_key_at(const json_t *result, size_t index) {
    const char *name = measure_at(result, index).name;
    return field_of("limit.%.*s", (int)strcspn(name, "["), name);
}

const char *setting_keys_of(workspace *work, const json_t *result) {
    json_t *config = json_object_get(result, "config"), *values = work_keep(work, json_object());
    json_t *keys = work_keep(work, json_pack("{s:s, s:O*, s:O*}", "task", text_at(result, "task"),
                                             "plugin", json_object_get(result, "plugin"), "build",
                                             json_object_get(result, "plugin_checksum")));
    copy_keys(work, keys, config, "env.");
    for (size_t i = 0; i < json_array_size(json_object_get(result, "constraints")); i++) {
        measure limit = measure_at(result, i);
        field key = limit_key_at(result, i);
        if (limit.discount != 1)
            work_set_text(work, keys, "discount", number_format(limit.discount, CLEAN_DIGITS).text);
        copy_keys(work, keys, config, work_format(work, "%s.", key.text));
        work_set_text(work, values, key.text, number_format(limit.limit, CLEAN_DIGITS).text);
    }
    return work_dump(work, work_merge(work, keys, values), JSON_COMPACT);
}

static json_t *name_of_policy(workspace *work, const json_t *policy, json_t *names) {
    const char *checksum = text_at(policy, "checksum");
    const char *weights = text_at(policy, "weights_checksum"), *key = *weights ? weights : checksum;
    if (!json_object_get(names, key))
        work_set_text(work, names, key,
                      work_format(work, "%s (%s)", text_at(policy, "path"), checksum));
    return json_object_get(names, key);
}

bool tests_teacher(const json_t *result) {
    return strcmp(text_at(result, "actions"), "teacher") == 0;
}

static json_t *evaluation_keys(workspace *work, const json_t *result, json_t *names) {
    json_t *keys = work_keep(work, json_object());
    if (tests_teacher(result)) {
        work_set_text(work, keys, "method", "the teacher");
    } else {
        work_share(work, keys, "method",
                   name_of_policy(work, json_object_get(result, "policy"), names));
        work_set_text(work, keys, "actions", text_at(result, "actions"));
    }
    /* A sequential test ends after another number of episodes with each seed. */
    double episodes = number_at(result, "episodes");
    work_set_text(work, keys, "episodes",
                  episodes < number_at(result, "budget") ? "auto"
                                                         : field_of("%.0f", episodes).text);
    return keys;
}

const char *variant_keys_of(workspace *work, const json_t *result, json_t *names) {
    if (json_object_get(result, "policy"))
        return work_dump(work, evaluation_keys(work, result, names), JSON_COMPACT);
    const json_t *start = json_object_get(result, "start");
    json_t *keys =
        work_keep(work, json_pack("{s:s, s:s, s:O*, s:O*}", "method", text_at(result, "method"),
                                  "version", version_of(result), "first_version",
                                  json_object_get(result, "first_version"), "first_build",
                                  json_object_get(result, "first_plugin_checksum")));
    json_t *value;
    const char *key;
    json_object_foreach(json_object_get(result, "config"), key, value) {
        if (strcmp(key, "seed") != 0 && !defines_setting(key))
            work_share(work, keys, key, value);
    }
    if (start)
        work_share(work, keys, "start", name_of_policy(work, start, names));
    return work_dump(work, keys, JSON_COMPACT);
}
