#include "lists.h"

#include "memory.h"
#include "report/markup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

static outcome add_item(json_t *seen, e2c_config *trial, const char *key, const char *item,
                        bool alone) {
    uint64_t first, last;
    const char *dots = parse_whole(&first, item);
    const char *end = dots && strncmp(dots, "..", 2) == 0 ? parse_whole(&last, dots + 2) : NULL;
    if (!end || *end)
        return *item || alone ? add_value(seen, trial, key, item)
                              : fail(BAD_INPUT, "%s has an empty value in its list", key);
    if (last < first)
        return fail(BAD_INPUT, "the range %s of %s runs backwards", item, key);
    if (last - first >= MOST_COMBINATIONS || json_object_size(seen) >= MOST_COMBINATIONS)
        return fail(BAD_INPUT, "%s makes more than the %d runs that one command may have", key,
                    MOST_COMBINATIONS);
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

static outcome add_key(json_t *lists, e2c_config *trial, const char *word, bool once) {
    char *copy = required(strdup(word)), *list = copy;
    const char *key = strsep(&list, "="), *text;
    json_t *seen = json_object(), *values = json_array(), *unused;
    outcome result = DONE;
    while (result == DONE && (text = strsep(&list, ",")))
        result = add_item(seen, trial, key, text, !strchr(word, ','));
    key = spelling_of(trial, key);
    if (result == DONE && once && json_object_get(lists, key))
        result = fail(BAD_INPUT, "%s is given twice; list its values as %s=a,b", key, key);
    json_object_foreach(seen, text, unused) {
        json_array_append_new(values, json_string(text));
    }
    json_object_set_new_nocheck(lists, key, values);
    json_decref(seen);
    free(copy);
    return result;
}

outcome lists_expand(json_t *lists, const arguments *given, bool once) {
    e2c_config *trial = NULL;
    outcome result = from_work(e2c_config_create(&trial));
    for (size_t i = 0; i < given->key_count && result == DONE; i++)
        result = add_key(lists, trial, given->keys[i], once);
    e2c_config_destroy(trial);
    return result;
}

outcome lists_count(size_t *count, json_t *lists) {
    *count = 1;
    const char *key;
    json_t *values;
    json_object_foreach(lists, key, values) {
        *count *= json_array_size(values);
        if (*count > MOST_COMBINATIONS)
            return fail(BAD_INPUT, "the keys make more than the %d runs that one command may have",
                        MOST_COMBINATIONS);
    }
    return DONE;
}

json_t *lists_combination(json_t *lists, size_t index) {
    json_t *keys = json_object(), *values;
    const char *key;
    json_object_foreach(lists, key, values) {
        json_object_set(keys, key, json_array_get(values, index % json_array_size(values)));
        index /= json_array_size(values);
    }
    return keys;
}

path keys_text(json_t *keys) {
    path text = {""};
    const char *key;
    json_t *value;
    json_object_foreach(keys, key, value) {
        text = path_of("%s%s%s=%s", text.text, *text.text ? " " : "", key, text_at(keys, key));
    }
    return text;
}

arguments arguments_with_keys(const arguments *given, json_t *keys) {
    arguments copy = *given;
    copy.keys = allocate(json_object_size(keys), sizeof *copy.keys);
    copy.key_count = 0;
    const char *key;
    json_t *value;
    json_object_foreach(keys, key, value) {
        char *word;
        copy.keys[copy.key_count++] =
            required(asprintf(&word, "%s=%s", key, text_at(keys, key)) < 0 ? NULL : word);
    }
    return copy;
}

arguments arguments_of_combination(const arguments *given, json_t *lists, size_t index) {
    json_t *keys = lists_combination(lists, index);
    arguments copy = arguments_with_keys(given, keys);
    json_decref(keys);
    return copy;
}

void arguments_free_keys(arguments *copy) {
    while (copy->key_count)
        free((void *)copy->keys[--copy->key_count]);
    free((void *)copy->keys);
    copy->keys = NULL;
}
