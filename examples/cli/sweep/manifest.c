/* sweep.json, which keeps a directory to one experiment. `varied` has the keys that name runs, with
 * the values of the first run ever; `config` has all that was in force in that run. A later
 * command belongs to the sweep if, given those values, it arrives at the same config. */
#include "../report/markup.h"
#include "../run.h"
#include "grid.h"

#include <string.h>
#include <unistd.h>

static outcome start_manifest(const grid *self, const char *file) {
    json_t *keys = grid_keys(self, 0), *varied = json_object(), *resolved = NULL, *name;
    size_t i;
    json_array_foreach(self->named, i, name) {
        const char *key = json_string_value(name);
        json_object_set(varied, key, json_object_get(keys, key));
    }
    outcome result = grid_resolve(&resolved, self, keys);
    json_t *manifest = json_pack("{s:o, s:o*}", "varied", varied, "config", resolved);
    if (result == DONE)
        result = write_json(file, manifest);
    json_decref(manifest);
    json_decref(keys);
    return result;
}

static outcome adopt_names(grid *self, json_t *varied) {
    size_t i;
    json_t *each;
    json_array_foreach(self->named, i, each) {
        if (!json_object_get(varied, json_string_value(each)))
            return fail(BAD_INPUT, "%s does not vary there", json_string_value(each));
    }
    json_array_clear(self->named);
    const char *key;
    json_object_foreach(varied, key, each) {
        if (!json_object_get(self->values, key))
            return fail(BAD_INPUT, "%s varies there, and is not given here", key);
        json_array_append_new(self->named, json_string(key));
    }
    return DONE;
}

static const char *value_or_unset(const json_t *config, const char *key) {
    return json_object_get(config, key) ? text_at(config, key) : "not set";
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

static outcome extend_manifest(grid *self, const json_t *manifest) {
    json_t *varied = json_object_get(manifest, "varied"), *resolved = NULL;
    json_t *keys = grid_keys(self, 0);
    json_object_update(keys, varied);
    outcome result = adopt_names(self, varied);
    if (result == DONE)
        result = grid_resolve(&resolved, self, keys);
    if (result == DONE)
        result = compare_configs(json_object_get(manifest, "config"), resolved);
    json_decref(keys);
    json_decref(resolved);
    return result;
}

static outcome join_locked(grid *self, const char *directory) {
    path file = path_in(directory, SWEEP_FILE);
    if (!holds(directory, SWEEP_FILE))
        return start_manifest(self, file.text);
    json_t *manifest = NULL;
    outcome result = read_json(&manifest, file.text);
    if (result == DONE && extend_manifest(self, manifest) != DONE)
        result = fail(BAD_INPUT, "%s holds another sweep: %s", directory, failure_message());
    json_decref(manifest);
    return result;
}

outcome grid_join(grid *self, const char *directory) {
    if (refuse_foreign_files(directory) != DONE)
        return BAD_INPUT;
    if (holds_training(directory) || holds(directory, RESULT_FILE))
        return fail(BAD_INPUT, "%s holds a single run; choose another --out", directory);
    int lock = -1;
    outcome result = make_directory(directory);
    if (result == DONE) /* Shards may start at the same moment. */
        result = lock_directory(&lock, directory, true);
    if (result == DONE)
        result = join_locked(self, directory);
    if (lock >= 0)
        close(lock);
    return result;
}
