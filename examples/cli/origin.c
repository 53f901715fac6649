#include "origin.h"

#include "report/markup.h"
#include "setup.h"

#include <string.h>

/* A file's name need not be UTF-8. */
static json_t *name_as_json(const char *name) {
    json_t *text = json_string(name);
    return text ? text : json_string(safe_name(name).text);
}

const char *task_file_name(const char *task) {
    const char *slash = strrchr(task, '/');
    return slash ? slash + 1 : task;
}

void origin_add_plugin(json_t *object, const char *task) {
    if (task_is_plugin(task))
        json_object_set_new(object, "plugin", name_as_json(task_file_name(task)));
}

/* docs/formats.md fixes how a policy file begins. */
static field checksum_of(const char *name) {
    field digits = {""};
    FILE *in = fopen(policy_file(name).text, "re");
    if (!in)
        return digits;
    if (fseek(in, sizeof(uint64_t), SEEK_SET) != 0 ||
        fscanf(in, "%*[^,],\"e2c_checksum\":\"%8[0-9a-f]", digits.text) != 1)
        digits.text[0] = '\0';
    fclose(in);
    return digits;
}

json_t *origin_of_policy(const char *name) {
    return json_pack("{s:o, s:s}", "path", name_as_json(name), "checksum", checksum_of(name).text);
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
    *origin = json_pack("{s:o, s:o*}", "task", name_as_json(task_file_name(task)), "start",
                        start ? origin_of_policy(start) : NULL);
    return DONE;
}

outcome origin_check_start(const json_t *origin, const run_place *place, const char *from) {
    const json_t *start = json_object_get(origin, "start");
    if (start && strcmp(text_at(start, "checksum"), checksum_of(from).text) == 0)
        return DONE;
    return fail(BAD_INPUT,
                "%s did not start from the policy in %s; leave out --from to continue it, or "
                "choose another --out",
                place->directory.text, from);
}
