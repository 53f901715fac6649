/* A task for trying ranks. For five steps, two agents each choose between safe and risky; risky
 * pays what the agent sees, and costs 1. So a limit should be spent on the best offers.
 *
 * `env.microseconds` of CPU go into each step. Faults come from the process's environment, so that
 * they can differ between ranks and between runs with the same settings: FAULT is `create`, `open`,
 * `step` or `kill`, and the last two strike after FAULT_AFTER steps. */
#include <e2c/e2c.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { AGENTS = 2, EPISODE_STEPS = 5 };

typedef struct table {
    uint64_t random;
    float offers[AGENTS];
} table;

static int32_t microseconds;
static const char *fault;
static long steps_to_fault;

static bool planned(const char *name) {
    return fault && strcmp(fault, name) == 0;
}

static double cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static void deal(const e2c_frame *frame) {
    table *self = frame->instance;
    for (int agent = 0; agent < AGENTS; agent++)
        frame->observations[agent] = self->offers[agent] = e2c_random_uniform(&self->random, 0, 1);
}

static e2c_status open_table(const e2c_frame *frame, void *user) {
    (void)frame, (void)user;
    return planned("open") ? e2c_fail("no licence is left") : E2C_OK;
}

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    ((table *)frame->instance)->random = frame->seed;
    deal(frame);
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    (void)user;
    if (steps_to_fault-- == 0) {
        if (planned("kill"))
            raise(SIGKILL);
        if (planned("step"))
            return e2c_fail("the table caught fire");
    }
    if (microseconds > 0)
        for (double end = cpu_microseconds() + microseconds; cpu_microseconds() < end;)
            continue;
    const table *self = frame->instance;
    for (int agent = 0; agent < AGENTS; agent++) {
        frame->costs[agent] = (float)frame->choices[agent];
        frame->rewards[0] += frame->costs[agent] * self->offers[agent];
    }
    frame->terminated[0] = frame->step + 1 == EPISODE_STEPS;
    deal(frame);
    return E2C_OK;
}

e2c_status e2c_plugin_create(e2c_env **env, e2c_config *config) {
    const char *after = getenv("FAULT_AFTER");
    steps_to_fault = after ? strtol(after, NULL, 10) : 0;
    fault = getenv("FAULT");
    if (planned("create"))
        return e2c_fail("the map is missing");
    e2c_status status =
        e2c_config_declare_integer(&microseconds, config, "env.microseconds", 0, 1000000);
    if (status != E2C_OK)
        return status;
    e2c_group players = {sizeof players, .agent_count = AGENTS, .observation_size = 1,
                         .choice_count = 1, .choice_sizes = (uint32_t[]){2}};
    e2c_cost risk = {sizeof risk, .name = "risk"};
    e2c_team team = {sizeof team, &players, &risk, .group_count = 1, .cost_count = 1};
    e2c_env_spec spec = {
        .struct_size = sizeof spec,
        .name = "offers",
        .team = &team,
        .flags = E2C_ENV_PLAIN_DATA,
        .instance_size = sizeof(table),
        .open = open_table,
        .reset = reset,
        .step = step,
    };
    return e2c_env_create(env, &spec, config);
}
