#include "history.h"

#include "origin.h"
#include "report/markup.h"
#include "report/measure.h"
#include "task.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

json_t *history_of(const e2c_policy *policy) {
    json_t *history = json_array();
    const char *text;
    for (uint32_t i = 0; (text = e2c_policy_verdict_json_at(policy, i)); i++) {
        json_t *verdict = json_loads(text, 0, NULL);
        json_object_set_new(verdict, "conditions",
                            json_loads(e2c_policy_conditions_json_at(policy, i), 0, NULL));
        json_array_append_new(history, verdict ? verdict : json_object());
    }
    return history;
}

json_t *history_read(const char *name) {
    e2c_policy *policy = NULL;
    e2c_policy_load(&policy, policy_file(name).text, NULL);
    json_t *history = history_of(policy);
    e2c_policy_destroy(policy);
    return history;
}

bool history_has_miss(const json_t *history) {
    for (size_t i = 0; i < json_array_size(history); i++)
        if (standing_of(json_array_get(history, i)) != STANDING_MET)
            return true;
    return false;
}

static json_t *conditions_at(const json_t *history, size_t index) {
    return json_object_get(json_array_get(history, index), "conditions");
}

/* Those that are the same in every test, but for the seed. */
static json_t *common_keys(const json_t *history) {
    json_t *common = json_copy(json_object_get(conditions_at(history, 0), "keys")), *value;
    json_object_del(common, "seed");
    const char *key;
    void *next;
    for (size_t i = 1; i < json_array_size(history); i++) {
        const json_t *keys = json_object_get(conditions_at(history, i), "keys");
        json_object_foreach_safe(common, next, key, value) {
            if (!json_equal(value, json_object_get(keys, key)))
                json_object_del(common, key);
        }
    }
    return common;
}

json_t *history_places(const json_t *history) {
    json_t *places = json_array(), *common = common_keys(history), *value;
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *conditions = conditions_at(history, i);
        const char *task = text_at(conditions, "task"), *remark = text_at(conditions, "note"), *key;
        path place = *remark ? path_of("%s (%s)", task, remark) : path_of("%s", task);
        json_t *keys = json_object_get(conditions, "keys");
        json_object_foreach(keys, key, value) {
            if (!json_object_get(common, key))
                place = path_of("%s %s=%s", place.text, key, text_at(keys, key));
        }
        json_array_append_new(places, json_string_nocheck(place.text));
    }
    json_decref(common);
    return places;
}

void history_show(const json_t *history) {
    say("Verdicts recorded in the policy:\n");
    json_t *places = history_places(history), *verdict;
    size_t i;
    json_array_foreach(history, i, verdict) {
        say("  %zu. %s: %s; %s\n", i + 1, verdict_word(verdict),
            json_string_value(json_array_get(places, i)), verdict_figures(verdict).text);
    }
    json_decref(places);
}

outcome history_check_writable(const char *name) {
    path file = policy_file(name), copy = file;
    const char *directory = dirname(copy.text);
    if (is_checkpoint(name) || (strcmp(task_file_name(file.text), POLICY_FILE) == 0 &&
                                holds(directory, ORIGIN_FILE) && !holds(directory, RESULT_FILE)))
        return fail(BAD_INPUT,
                    "%s cannot keep a verdict, since its run will write it again; record in the "
                    "policy of a finished run, or in a copy of " POLICY_FILE,
                    file.text);
    if (access(file.text, W_OK) != 0 || access(directory, W_OK) != 0)
        return fail(BAD_INPUT, "cannot record a verdict in %s: %s", file.text, strerror(errno));
    return DONE;
}

/* Saving replaces the file, so a process that had to wait for its turn finds another there. */
static int lock_file(const char *name) {
    for (;;) {
        int held = open(name, O_RDWR | O_CLOEXEC);
        if (held < 0 || flock(held, LOCK_EX) != 0 || is_open_as(name, held))
            return held;
        close(held);
    }
}

/* The first verdict has no note, so that is left out of the comparison. */
static bool last_is_repeat(const e2c_policy *policy) {
    json_t *history = history_of(policy), *each;
    size_t i, last = json_array_size(history) - 1;
    bool repeat = false;
    json_array_foreach(history, i, each) {
        json_object_del(json_object_get(each, "conditions"), "note");
    }
    for (i = 0; i < last; i++)
        repeat |= json_equal(json_array_get(history, i), json_array_get(history, last));
    json_decref(history);
    return repeat;
}

static outcome add_to_file(const char *file, finished_test test) {
    path build = path_of("%s %s", safe_name(task_file_name(test.task)).text, task_checksum());
    e2c_policy *policy = NULL;
    outcome result = from_work(e2c_policy_load(&policy, file, test.config));
    if (result == DONE)
        result = from_work(e2c_policy_add_verdict(policy, test.verdict, test.env, test.config,
                                                  task_is_plugin(test.task) ? build.text : NULL));
    if (result == DONE && !last_is_repeat(policy))
        result = from_work(e2c_policy_save(policy, file));
    e2c_policy_destroy(policy);
    return result;
}

outcome history_record(const char *name, const json_t *origin, finished_test test) {
    path file = policy_file(name);
    int held = lock_file(file.text);
    outcome result = origin_is_policy(origin, name)
                         ? add_to_file(file.text, test)
                         : fail(FAILED,
                                "%s is no longer the policy that was tested, so the verdict is not "
                                "recorded",
                                file.text);
    if (held >= 0)
        close(held);
    return result;
}
