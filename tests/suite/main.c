/* The program behind suite.py. Run it in the build directory, where it finds the plug-ins.
 *
 *   task list                                    the table, as one JSON object a line
 *   task random NAME                             the return of random actions
 *   task train NAME DIRECTORY SEED SCALE KEYS    one run: its verdicts, then its result as JSON */
#include "suite/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void list_tasks(void) {
    static const char *const sets[] = {"default", "quick", "long"};
    const task *row;
    for (uint32_t i = 0; (row = task_at(i)); i++)
        printf("{\"name\": \"%s\", \"environment\": \"%s\", \"keys\": \"%s\", \"steps\": %.0f, "
               "\"floor\": %.9g, \"floor_source\": \"%s\", \"best\": %.9g, "
               "\"best_source\": \"%s\", \"seconds\": %g, \"set\": \"%s\"}\n",
               row->name, row->environment, row->keys, row->steps, row->floor.value,
               row->floor.source, row->best.value, row->best.source, row->seconds, sets[row->set]);
}

static e2c_status play_randomly(const task *chosen) {
    e2c_env *env;
    e2c_config *config;
    e2c_check *check = NULL;
    e2c_status status = task_open(&env, &config, chosen, NULL);
    if (status == E2C_OK)
        status = e2c_check_create(&check, env, config);
    if (status == E2C_OK) {
        const e2c_metrics *metrics = e2c_check_metrics(check);
        for (uint32_t i = 0; e2c_metrics_name(metrics, i); i++)
            printf("%s=%.7g ", e2c_metrics_name(metrics, i), e2c_metrics_value(metrics, i));
        putchar('\n');
    }
    e2c_check_destroy(check);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    return status;
}

static e2c_status train(const task *chosen, char *const *words) {
    run_settings settings = {.directory = words[0],
                             .seed = strtoull(words[1], NULL, 10),
                             .scale = strtod(words[2], NULL),
                             .keys = words[3]};
    run_result result;
    RETURN_ON_ERROR(task_run(&result, chosen, &settings));
    printf("%s\n{\"return\": %.9g, \"met\": %s, \"seconds\": %.2f}\n", result.verdicts,
           result.team_return, result.met ? "true" : "false", (double)clock() / CLOCKS_PER_SEC);
    return E2C_OK;
}

int main(int count, char **words) {
    const task *chosen = count > 2 ? task_named(words[2]) : NULL;
    e2c_status status = E2C_OK;
    if (count == 2 && strcmp(words[1], "list") == 0)
        list_tasks();
    else if (count > 2 && !chosen)
        status = e2c_fail("no task has that name: see `task list`");
    else if (count == 3 && strcmp(words[1], "random") == 0)
        status = play_randomly(chosen);
    else if (count == 7 && strcmp(words[1], "train") == 0)
        status = train(chosen, words + 3);
    else
        status = e2c_fail("usage: task list | random NAME | train NAME DIRECTORY SEED SCALE KEYS");
    if (status != E2C_OK)
        fprintf(stderr, "%s\n", e2c_error_message());
    return status == E2C_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
