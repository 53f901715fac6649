/* sweep.json, which keeps a directory to one experiment. `varied` has the keys that name runs, and
 * `configs` all that is in force in each of their combinations so far. A later command belongs to
 * the sweep if, given the values of any of these, it arrives at the same config. */
#include "../memory.h"
#include "../report/markup.h"
#include "../run.h"
#include "../task.h"
#include "grid.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

static bool is_listed(const json_t *array, const json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return true;
    return false;
}

static outcome adopt_names(grid *self, json_t *varied) {
    size_t i;
    json_t *each;
    json_array_foreach(self->named, i, each) {
        if (!is_listed(varied, each))
            return fail(BAD_INPUT, "%s does not vary there", json_string_value(each));
    }
    json_array_foreach(varied, i, each) {
        if (!json_object_get(self->values, json_string_value(each)))
            return fail(BAD_INPUT, "%s varies there, and is not given here",
                        json_string_value(each));
    }
    json_array_clear(self->named);
    json_array_extend(self->named, varied);
    return DONE;
}

static const char *value_or_unset(const json_t *config, const char *key) {
    return json_object_get(config, key) ? text_at(config, key) : "not set";
}

/* Another release has other keys and defaults, so only those that the command states can conflict
 * with it. The report keeps its runs apart. */
static void keep_stated_keys(json_t *there, json_t *here, const grid *self) {
    json_t *all = json_copy(here), *value;
    json_object_update_missing(all, there);
    const char *key;
    json_object_foreach(all, key, value) {
        bool stated = json_object_get(self->values, key) || json_object_get(self->file_keys, key) ||
                      strcmp(key, "task") == 0 || strcmp(key, "plugin") == 0;
        if (!stated) {
            json_object_del(there, key);
            json_object_del(here, key);
        }
    }
    json_decref(all);
}

static outcome compare_configs(json_t *there, json_t *here) {
    if (strcmp(text_at(there, "task"), text_at(here, "task")) != 0)
        return fail(BAD_INPUT, "the task is %s there", text_at(there, "task"));
    json_t *all = json_copy(here), *value;
    json_object_update_missing(all, there);
    path conflicts = {""};
    const char *key;
    json_object_foreach(all, key, value) {
        if (!json_equal(json_object_get(there, key), json_object_get(here, key)))
            conflicts = path_of("%s%s%s is %s there and %s here", conflicts.text,
                                *conflicts.text ? "; " : "", key, value_or_unset(there, key),
                                value_or_unset(here, key));
    }
    json_decref(all);
    return *conflicts.text ? fail(BAD_INPUT, "%s", conflicts.text) : DONE;
}

static outcome check_combination(const grid *self, json_t *stored) {
    json_t *keys = grid_keys(self, 0), *there = json_copy(stored), *here = NULL, *name;
    size_t i;
    json_array_foreach(self->named, i, name) {
        json_t *value = json_object_get(there, json_string_value(name));
        if (value)
            json_object_set(keys, json_string_value(name), value);
    }
    outcome result = grid_resolve(&here, self, keys);
    if (result == DONE && strcmp(text_at(there, "version"), e2c_version()) != 0)
        keep_stated_keys(there, here, self);
    if (result == DONE)
        result = compare_configs(there, here);
    json_decref(there);
    json_decref(keys);
    json_decref(here);
    return result;
}

/* Adds to the array those of `more` that it lacks, without comparing every pair. */
static void add_missing(json_t *array, json_t *more) {
    json_t *seen = json_object(), *all = json_copy(array), *each;
    json_array_extend(all, more);
    json_array_clear(array);
    size_t i;
    json_array_foreach(all, i, each) {
        char *text = required(json_dumps(each, JSON_SORT_KEYS | JSON_ENCODE_ANY));
        if (!json_object_get(seen, text))
            json_array_append(array, each);
        json_object_set_new(seen, text, json_true());
        free(text);
    }
    json_decref(all);
    json_decref(seen);
}

static outcome extend_manifest(grid *self, const json_t *manifest) {
    json_t *configs = json_object_get(manifest, "configs");
    if (json_array_size(configs) == 0)
        return fail(BAD_INPUT, "its " SWEEP_FILE " lists no configs");
    outcome result = adopt_names(self, json_object_get(manifest, "varied"));
    for (size_t i = 0; i < json_array_size(configs) && result == DONE; i++)
        result = check_combination(self, json_array_get(configs, i));
    add_missing(configs, self->configs);
    return result;
}

static outcome join_locked(grid *self, const char *directory) {
    path file = path_in(directory, SWEEP_FILE);
    json_t *manifest = NULL;
    outcome result = DONE;
    if (!holds(directory, SWEEP_FILE))
        manifest = json_pack("{s:O, s:O}", "varied", self->named, "configs", self->configs);
    else if (read_json(&manifest, file.text) != DONE)
        result = BAD_INPUT;
    else if (extend_manifest(self, manifest) != DONE)
        result = fail(BAD_INPUT, "%s holds another sweep: %s", directory, failure_message());
    if (result == DONE)
        result = write_json(file.text, manifest);
    json_decref(manifest);
    return result;
}

/* Until a run has finished, a mended plug-in may take over. */
static outcome refuse_other_builds(const char *directory) {
    DIR *listing = *task_checksum() ? opendir(directory) : NULL;
    if (!listing)
        return DONE;
    outcome result = DONE;
    for (const struct dirent *entry; result == DONE && (entry = readdir(listing));) {
        path place = path_in(directory, entry->d_name);
        json_t *found = NULL;
        if (entry->d_name[0] != '.' && holds(place.text, OUTPUT_FILE))
            read_json(&found, path_in(place.text, RESULT_FILE).text);
        const char *build = text_at(found, "plugin_checksum");
        if (*build && strcmp(build, task_checksum()) != 0)
            result = fail(BAD_INPUT,
                          "%s was tested on another build of the plug-in (checksum %s, now %s), so "
                          "its result says nothing of this one; choose another --out",
                          place.text, build, task_checksum());
        json_decref(found);
    }
    closedir(listing);
    return result;
}

outcome grid_join(grid *self, const char *directory) {
    if (refuse_foreign_files(directory) != DONE)
        return BAD_INPUT;
    if (holds_training(directory) || holds(directory, RESULT_FILE))
        return fail(BAD_INPUT, "%s holds a single run; choose another --out", directory);
    outcome result = refuse_other_builds(directory);
    if (result == DONE)
        result = make_directory(directory);
    if (result == DONE) /* Shards may start at the same moment. */
        result = lock_directory(directory, true);
    if (result == DONE)
        result = join_locked(self, directory);
    unlock_directory();
    return result;
}
