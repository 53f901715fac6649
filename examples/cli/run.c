#include "run.h"

#include "memory.h"
#include "origin.h"
#include "report/markup.h"
#include "task.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define RUNS_DIRECTORY "runs"

bool holds_training(const char *directory) {
    return holds(directory, CONFIG_FILE) || holds(directory, CHECKPOINT_FILE) ||
           holds(directory, POLICY_FILE) || holds(directory, METRICS_FILE) ||
           holds(directory, START_FILE);
}

static bool holds_run(const char *directory) {
    return holds_training(directory) || holds(directory, RESULT_FILE);
}

outcome refuse_foreign_files(const char *directory) {
    static const char *const openings[][2] = {
        {CONFIG_FILE, "# Run\nmethod = "},       {METRICS_FILE, "steps,iteration,progress,"},
        {ORIGIN_FILE, "{\n  \"task\": "},        {RESULT_FILE, "{\n  \"task\": "},
        {REPLAYS_FILE, "{\"typical\":"},         {REPORT_FILE, PAGE_OPENING},
        {UNFINISHED_FILE, "{\n  \"identity\": "}};
    /* Beside a checkpoint they are the run's, even if someone has edited them. */
    if (holds(directory, CHECKPOINT_FILE))
        return DONE;
    outcome result = DONE;
    for (size_t i = 0; i < COUNT_OF(openings) && result == DONE; i++)
        result = refuse_foreign_file(path_in(directory, openings[i][0]).text, openings[i][1]);
    return result;
}

/* "rover-" for `rover`, and "maze.v2-" for `build/maze.v2.so`. */
static path numbering_prefix(const char *task) {
    const char *name = task_file_name(task);
    size_t length = strlen(name) - (has_suffix(name, ".so") ? strlen(".so") : 0);
    return path_of("%.*s-", (int)length, name);
}

/* The highest number among the task's directories under runs/, or 0. */
static uint64_t latest_number(const char *task) {
    path prefix = numbering_prefix(task);
    size_t length = strlen(prefix.text);
    uint64_t latest = 0, number;
    DIR *listing = opendir(RUNS_DIRECTORY);
    if (!listing)
        return 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, prefix.text, length) != 0)
            continue;
        const char *end = parse_whole(&number, entry->d_name + length);
        if (end && !*end && number > latest)
            latest = number;
    }
    closedir(listing);
    return latest;
}

static path numbered_directory(const char *task, uint64_t number) {
    return path_of(RUNS_DIRECTORY "/%s%" PRIu64, numbering_prefix(task).text, number);
}

static outcome make_fresh_directory(path *directory, const char *task) {
    outcome result = make_directory(RUNS_DIRECTORY);
    /* Another process may take a number first. */
    for (uint64_t number = latest_number(task) + 1; result == DONE; number++) {
        *directory = numbered_directory(task, number);
        if (mkdir(directory->text, 0777) == 0)
            break;
        if (errno != EEXIST)
            result = make_directory(directory->text);
    }
    return result;
}

static outcome refuse_to_overwrite(const char *directory) {
    return fail(BAD_INPUT,
                "%s already holds a run; add --resume to continue it, or choose another --out",
                directory);
}

static outcome look_inside(run_place *place) {
    const char *directory = place->directory.text;
    place->is_locked = true;
    place->has_origin = holds(directory, ORIGIN_FILE);
    place->has_config = holds(directory, CONFIG_FILE);
    place->has_checkpoint = holds(directory, CHECKPOINT_FILE);
    place->has_start = holds(directory, START_FILE);
    bool just_begun = (place->has_config || place->has_start) && !holds(directory, RESULT_FILE) &&
                      !holds(directory, POLICY_FILE);
    if (place->has_checkpoint || just_begun)
        return DONE;
    return fail(BAD_INPUT, "%s holds results, but no " CHECKPOINT_FILE " to resume from",
                directory);
}

outcome run_find(run_place *place, const char *task, const char *out, bool resume) {
    if (out) {
        place->directory = path_of("%s", out);
    } else if (resume) {
        uint64_t latest = latest_number(task);
        if (!latest)
            return fail(BAD_INPUT, RUNS_DIRECTORY "/ holds no run of %s; name one with --out",
                        task);
        place->directory = numbered_directory(task, latest);
    } else {
        return DONE;
    }
    const char *directory = place->directory.text;
    if (holds(directory, SWEEP_FILE))
        return fail(BAD_INPUT, "%s holds a sweep; choose another --out", directory);
    outcome result = refuse_foreign_files(directory);
    if (result != DONE || !holds_run(directory))
        return result;
    if (!resume)
        return refuse_to_overwrite(directory);
    result = lock_directory(directory, false);
    return result == DONE ? look_inside(place) : result;
}

outcome run_claim(run_place *place, const char *task) {
    const char *directory = place->directory.text;
    if (!place->is_locked) {
        outcome result =
            *directory ? make_directory(directory) : make_fresh_directory(&place->directory, task);
        if (result == DONE)
            result = lock_directory(directory, false);
        if (result == DONE && holds_run(directory))
            return refuse_to_overwrite(directory);
        return result;
    }
    remove_matching(directory, "*.json.[0-9]*.tmp");
    remove_matching(directory, REPORT_FILE ".[0-9]*.tmp");
    remove_matching(path_in(directory, ASSETS_DIRECTORY).text, "*.*.[0-9]*.tmp");
    if (!place->has_checkpoint) {
        remove_matching(directory, METRICS_FILE);
        remove_matching(directory, EVENTS_FILE);
    }
    return DONE;
}

json_t *result_create(const char *task, const e2c_env *env, const e2c_config *config,
                      const e2c_verdict *verdict) {
    json_t *result =
        json_pack("{s:s, s:I, s:i, s:f}", "task", e2c_env_describe(env)->name, "seed",
                  (json_int_t)config_number(config, "seed"), "steps", 0, "train_seconds", 0.0);
    origin_add_plugin(result, task);
    if (task_is_plugin(task))
        json_object_set_new(result, "plugin_checksum", json_string(task_checksum()));
    json_object_set_new(result, "version", json_string(e2c_version()));
    json_object_update_new(result, json_loads(e2c_verdict_json(verdict), 0, NULL));
    return result;
}

double run_steps(const char *directory) {
    e2c_config *config = NULL;
    bool read = e2c_config_create(&config) == E2C_OK &&
                e2c_config_read(config, path_in(directory, CONFIG_FILE).text) == E2C_OK;
    double steps = read ? config_number(config, "steps") : NAN;
    e2c_config_destroy(config);
    return steps;
}

double next_checkpoint_time(const e2c_config *config) {
    return monotonic_seconds() + config_number(config, "checkpoint.seconds");
}
