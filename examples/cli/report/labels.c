#include "labels.h"

#include "../memory.h"
#include "../setup.h"
#include "markup.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_LABEL = 44 };

static bool is_default(const char *key, const char *value) {
    const e2c_option *option = option_of(key);
    return option && strcmp(option->initial, value) == 0;
}

/* Adds the key to the labels that are still shared by sets which differ in it. */
static void tell_apart(char **labels, const json_t *sets, const char *key, bool name_defaults) {
    json_t *first_values = json_object(), *divided = json_object(), *set;
    size_t i;
    json_array_foreach(sets, i, set) {
        if (!json_object_get(first_values, labels[i]))
            json_object_set_new_nocheck(first_values, labels[i], json_string(text_at(set, key)));
        else if (strcmp(text_at(first_values, labels[i]), text_at(set, key)) != 0)
            json_object_set_new_nocheck(divided, labels[i], json_true());
    }
    json_array_foreach(sets, i, set) {
        const char *value = text_at(set, key);
        if (!json_object_get(divided, labels[i]) || !*value ||
            (!name_defaults && is_default(key, value)))
            continue;
        char *longer = required(strdup(path_of("%s %s=%s", labels[i], key, value).text));
        free(labels[i]);
        labels[i] = longer;
    }
    json_decref(first_values);
    json_decref(divided);
}

/* Returns the length of the longest. */
static size_t write_labels(char **labels, const json_t *sets, const char *lead,
                           bool name_defaults) {
    json_t *all_keys = json_object(), *set, *value;
    size_t i, longest = 0;
    json_array_foreach(sets, i, set) {
        free(labels[i]);
        labels[i] = required(strdup(text_at(set, lead)));
        json_object_update_missing(all_keys, set);
    }
    const char *key;
    json_object_foreach(all_keys, key, value) {
        tell_apart(labels, sets, key, name_defaults);
    }
    json_decref(all_keys);
    for (i = 0; i < json_array_size(sets); i++)
        if (strlen(labels[i]) > longest)
            longest = strlen(labels[i]);
    return longest;
}

char **label_sets(const json_t *sets, const char *lead) {
    char **labels = allocate(json_array_size(sets), sizeof *labels);
    /* Where each set changes another key, as in an ablation, only the change is worth naming. */
    if (write_labels(labels, sets, lead, true) > LONG_LABEL)
        write_labels(labels, sets, lead, false);
    return labels;
}
