/* A simulator that exists once and owns its loop: it trains, then tests the policy again.
 *
 * Two pumps fill one tank, which drains all the time. A fuller tank pays more, but each step in
 * which it spills is a cost. */
#include <e2c/e2c.h>
#include <stdio.h>
#include <stdlib.h>

enum { PUMPS = 2, EPISODE_STEPS = 20 };

static struct {
    uint64_t random;
    float level; /* 1 is full. */
} tank;

static void check(e2c_status status) {
    if (status == E2C_OK)
        return;
    fprintf(stderr, "host_loop: %s\n", e2c_error_message());
    exit(EXIT_FAILURE);
}

/* Does what the frame asks for. Training, validation and tests all look like this. */
static void serve(const e2c_frame *frame) {
    if (frame->request == E2C_REQUEST_RESET) {
        tank.random = frame->seed;
        tank.level = e2c_random_uniform(&tank.random, 0.2F, 0.8F);
    } else if (frame->request == E2C_REQUEST_STEP) {
        tank.level *= e2c_random_uniform(&tank.random, 0.7F, 0.9F);
        for (int pump = 0; pump < PUMPS; pump++)
            tank.level += 0.1F * (frame->controls[pump] + 1);
        if (tank.level > 1) {
            tank.level = 1;
            frame->costs[0] = 1;
        }
        frame->rewards[0] = tank.level;
    } else {
        return;
    }
    for (int pump = 0; pump < PUMPS; pump++)
        frame->observations[pump] = tank.level;
}

static e2c_env *describe_tank(const e2c_config *config) {
    e2c_group pumps = {sizeof pumps, .agent_count = PUMPS, .observation_size = 1,
                       .control_count = 1};
    e2c_cost spill = {sizeof spill, .name = "spill", .scope = E2C_COST_PER_TEAM};
    e2c_team team = {sizeof team, .groups = &pumps, .group_count = 1, .costs = &spill,
                     .cost_count = 1};
    e2c_env_spec spec = {sizeof spec, .name = "tank", .team = &team, .max_steps = EPISODE_STEPS,
                         .max_instances = 1}; /* No callbacks. */
    e2c_env *env = NULL;
    check(e2c_env_create(&env, &spec, config));
    return env;
}

int main(void) {
    e2c_config *config = NULL;
    check(e2c_config_create(&config));
    check(e2c_config_set(config, "steps", "100000"));
    check(e2c_config_set(config, "limit", "1")); /* One spill in an episode, on average. */
    e2c_env *env = describe_tank(config);
    const e2c_frame *frame = e2c_env_frame(env, 0);
    int running = 0;

    e2c_trainer *trainer = NULL;
    check(e2c_trainer_create(&trainer, env, config));
    while (check(e2c_trainer_advance(&running, trainer)), running)
        serve(frame);
    printf("After training\n%s", e2c_verdict_text(e2c_trainer_verdict(trainer)));

    e2c_evaluator *evaluator = NULL;
    check(e2c_config_set(config, "seed", "2"));
    check(e2c_evaluator_create(&evaluator, e2c_trainer_policy(trainer), env, config));
    while (check(e2c_evaluator_advance(&running, evaluator)), running)
        serve(frame);
    printf("\nOn other episodes\n%s", e2c_verdict_text(e2c_evaluator_verdict(evaluator)));

    e2c_evaluator_destroy(evaluator);
    e2c_trainer_destroy(trainer);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
    return EXIT_SUCCESS;
}
