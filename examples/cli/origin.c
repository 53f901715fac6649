#include "origin.h"

#include "report/markup.h"
#include "task.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file's name need not be UTF-8. */
static json_t *name_as_json(const char *name) {
    json_t *text = json_string(name);
    return text ? text : json_string(safe_name(name).text);
}

void origin_add_plugin(json_t *object, const char *task) {
    if (task_is_plugin(task))
        json_object_set_new(object, "plugin", name_as_json(task_file_name(task)));
}

/* The metadata of a policy's file, as docs/formats.md lays it out, and where its tensors start. */
static json_t *read_metadata(uint64_t *start, const char *name) {
    FILE *in = fopen(policy_file(name).text, "re");
    *start = 0;
    if (!in)
        return NULL;
    json_t *header =
        fread(start, sizeof *start, 1, in) ? json_loadf(in, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    json_t *metadata = json_incref(json_object_get(header, "__metadata__"));
    *start += sizeof *start;
    json_decref(header);
    fclose(in);
    return metadata;
}

json_t *origin_of_policy(const char *name) {
    uint64_t start;
    json_t *metadata = read_metadata(&start, name);
    json_t *origin =
        json_pack("{s:o, s:s, s:s}", "path", name_as_json(name), "checksum",
                  text_at(metadata, "e2c_checksum"), "weights_checksum",
                  hash_digits(hash_file(EMPTY_HASH, policy_file(name).text, start)).text);
    json_decref(metadata);
    return origin;
}

bool origin_is_policy(const json_t *origin, const char *name) {
    const char *key = json_object_get(origin, "weights_checksum") ? "weights_checksum" : "checksum";
    json_t *found = origin_of_policy(name);
    bool same = json_equal(json_object_get(origin, key), json_object_get(found, key));
    json_decref(found);
    return same;
}

bool is_checkpoint(const char *name) {
    uint64_t start;
    json_t *metadata = read_metadata(&start, name);
    bool has_run = json_object_get(metadata, "run") != NULL;
    json_decref(metadata);
    return has_run;
}

const char *origin_version(const json_t *origin) {
    return json_object_get(origin, "version") ? text_at(origin, "version") : "1.0";
}

static outcome read_origin(json_t **origin, const char *directory, const char *task) {
    outcome result = read_json(origin, path_in(directory, ORIGIN_FILE).text);
    json_t *name = name_as_json(task_file_name(task));
    if (result == DONE && !json_equal(name, json_object_get(*origin, "task")))
        result = fail(BAD_INPUT, "%s is a run of %s, not of %s", directory,
                      text_at(*origin, "task"), task_file_name(task));
    json_decref(name);
    return result;
}

outcome origin_of_run(json_t **origin, const run_place *place, const char *task, const char *from) {
    if (place->has_origin)
        return read_origin(origin, place->directory.text, task);
    path copy = path_in(place->directory.text, START_FILE);
    const char *start = place->has_start ? copy.text : place->has_checkpoint ? NULL : from;
    *origin = json_pack("{s:o, s:s, s:o*}", "task", name_as_json(task_file_name(task)), "version",
                        e2c_version(), "start", start ? origin_of_policy(start) : NULL);
    return DONE;
}

outcome origin_find_task(path *task, const char *directory) {
    json_t *origin = NULL;
    outcome result = read_json(&origin, path_in(directory, ORIGIN_FILE).text);
    *task = path_of("%s", text_at(origin, json_object_get(origin, "path") ? "path" : "task"));
    json_decref(origin);
    if (result != DONE || task_is_bundled(task->text) || access(task->text, F_OK) == 0)
        return result;
    return fail(BAD_INPUT,
                "%s is a run of %s, which is not there; give its path as the TASK, and "
                "the run as --out",
                directory, task->text);
}

bool origin_note_plugin(json_t *origin, const char *task) {
    if (!task_is_plugin(task))
        return false;
    /* Links are kept, since a run knows its plug-in by the name that it was given. */
    char *here = *task == '/' ? NULL : getcwd(NULL, 0);
    json_object_set_new(origin, "path", name_as_json(here ? path_in(here, task).text : task));
    free(here);
    const char *earlier = text_at(origin, "plugin_checksum");
    bool rebuilt = *earlier && strcmp(earlier, task_checksum()) != 0;
    if (rebuilt && !json_object_get(origin, "first_plugin_checksum"))
        json_object_set_new(origin, "first_plugin_checksum", json_string(earlier));
    json_object_set_new(origin, "plugin_checksum", json_string(task_checksum()));
    return rebuilt;
}

outcome origin_check_start(const json_t *origin, const run_place *place, const char *from) {
    if (origin_is_policy(json_object_get(origin, "start"), from))
        return DONE;
    return fail(BAD_INPUT,
                "%s did not start from the policy in %s; leave out --from to continue it, or "
                "choose another --out",
                place->directory.text, from);
}
