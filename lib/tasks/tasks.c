/* The list of bundled tasks, with the settings that each suggests. */
#include "tasks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct task {
    const char *name;
    e2c_status (*create)(e2c_env **env, const char *name, e2c_config *config);
    const char *limit, *gamma, *steps; /* Suggestions; null for none. */
    const char *summary;
} task;

static const task tasks[] = {
    {"rover", rover_create, .limit = "8", .steps = "2500000",
     .summary = "Rovers gather at points of interest, several at a time, without colliding."},
    {"spread", spread_create, .gamma = "0.75", .steps = "12000000",
     .summary = "Three agents cover three landmarks; collisions lower their reward."},
    {"safe-spread", safe_spread_create, .limit = "1", .gamma = "0.75", .steps = "12000000",
     .summary = "Three agents cover three landmarks, under a limit on collisions."},
    {"safe-tag", safe_tag_create, .limit = "1.2", .gamma = "0.95", .steps = "24000000",
     .summary = "Three predators catch a faster prey, under a limit on collisions."},
    {"speaker-listener", speaker_listener_create, .steps = "2000000",
     .summary = "A speaker who cannot move tells a listener which landmark to go to."},
    {"reference", reference_create, .steps = "4000000",
     .summary = "Two agents move and speak at once; each knows only the other's goal."},
};

enum { TASK_COUNT = sizeof tasks / sizeof *tasks, MESSAGE_SIZE = 512 };

e2c_status task_refuse(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    e2c_fail(message);
    return E2C_ERROR_ARGUMENT;
}

static e2c_status refuse_name(const char *name) {
    char known[MESSAGE_SIZE];
    size_t length = 0;
    for (size_t i = 0; i < TASK_COUNT; i++)
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s", i ? ", " : "",
                                   tasks[i].name);
    return task_refuse("there is no task `%.200s`; the bundled tasks are %s", name, known);
}

static e2c_status create(e2c_env **env, const task *chosen, e2c_config *config) {
    const char *const suggestions[][2] = {
        {"limit", chosen->limit}, {"gamma", chosen->gamma}, {"steps", chosen->steps}};
    for (size_t i = 0; i < sizeof suggestions / sizeof *suggestions; i++) {
        const char *key = suggestions[i][0], *value = suggestions[i][1];
        e2c_status status = value ? e2c_config_suggest(config, key, value) : E2C_OK;
        if (status != E2C_OK)
            return status;
    }
    return chosen->create(env, chosen->name, config);
}

e2c_status e2c_task_create(e2c_env **env, const char *name, e2c_config *config) {
    if (env)
        *env = NULL;
    if (!env || !name)
        return task_refuse("e2c_task_create: %s is null", env ? "name" : "env");
    const task *chosen = tasks;
    while (strcmp(chosen->name, name) != 0)
        if (++chosen == tasks + TASK_COUNT)
            return refuse_name(name);

    e2c_config *defaults = NULL;
    e2c_status status = config ? E2C_OK : e2c_config_create(&defaults);
    if (status == E2C_OK)
        status = create(env, chosen, config ? config : defaults);
    e2c_config_destroy(defaults);
    return status;
}

const char *e2c_task_name(uint32_t index) {
    return index < TASK_COUNT ? tasks[index].name : NULL;
}

const char *e2c_task_summary(uint32_t index) {
    return index < TASK_COUNT ? tasks[index].summary : NULL;
}
