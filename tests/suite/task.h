/* The suite's tasks, and how one is trained and scored. Only the public API of 1.0 is called, so
 * the same program measures any build of the library, on all tasks but those with lists of
 * entities. */
#ifndef SUITE_TASK_H
#define SUITE_TASK_H

#include "suite/world.h"

typedef enum task_set { SET_DEFAULT, SET_QUICK, SET_LONG } task_set; /* Quick is within default. */

/* One end of a task's scale of returns, and where the figure comes from. */
typedef struct mark {
    double value;
    const char *source;
} mark;

typedef struct task {
    const char *name;
    const char *environment; /* A world, a bundled task, or a plug-in's path within the build. */
    const char *keys;        /* Its limits and `env.` keys, with spaces between. */
    double steps;
    mark floor, best;
    double seconds; /* Roughly, on one core: the longest runs start first. */
    task_set set;
    bool known_answer; /* tests/learning/test_cases.c holds the learner to it. */

    /* If set, the run starts from a policy that was trained for `first_steps` with these keys. */
    const char *first_keys;
    double first_steps;

    /* If above 0, the limit is changed to `later_limit` after this share of the steps. */
    double change_at, later_limit;

    /* If set, the return is that of a second test, with these keys. The verdict stays the run's own
     * unless `retest_judges`. */
    const char *retest;
    bool retest_judges;
} task;

/* Null past the last. */
const task *task_at(uint32_t index);
const task *task_named(const char *name);

typedef struct run_settings {
    uint64_t seed;
    double scale;          /* Multiplies the budget. */
    const char *keys;      /* More keys, which override the task's; or null. */
    const char *directory; /* For metrics.csv and policy.safetensors; or null. */
} run_settings;

typedef struct run_result {
    double team_return;
    bool met;
    char verdicts[4096]; /* As text: each stage's, in order. */
} run_result;

e2c_status task_run(run_result *result, const task *self, const run_settings *settings);

/* The task's environment, with `keys`, which may be null, on top of its own. The caller destroys
 * both results, after a failure too. */
e2c_status task_open(e2c_env **env, e2c_config **config, const task *self, const char *keys);

/* 0 at the floor and 1 at the best. */
static inline double task_share(const task *self, double team_return) {
    return (team_return - self->floor.value) / (self->best.value - self->floor.value);
}

#endif
