/* Loads a policy and lets its first agent act, with no trainer and no environment.
 *
 *     deploy policy.safetensors */
#include <e2c/policy.h>

#include <stdio.h>
#include <stdlib.h>

static void check(e2c_status status) {
    if (status != E2C_OK) {
        fprintf(stderr, "%s\n", e2c_error_message());
        exit(EXIT_FAILURE);
    }
}

/* Room for any agent. A robot would know its own sizes. */
static float observation[E2C_MAX_SIZE], controls[E2C_MAX_SIZE];
static int32_t choices[E2C_MAX_SIZE];

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: deploy POLICY\n");
        return EXIT_FAILURE;
    }
    e2c_policy *policy;
    e2c_agent *agent;
    check(e2c_policy_load(&policy, arguments[1], NULL));
    check(e2c_agent_create(&agent, policy, 0, E2C_ACTIONS_TESTED));
    const e2c_group *group = &e2c_policy_team(policy)->groups[0];

    e2c_agent_reset(agent, 1); /* At the start of each episode. */
    for (int step = 0; step < 5; step++) {
        observation[0] = 0.1f * (float)step; /* Read the sensors here, in their own units. */
        check(e2c_agent_act(choices, controls, agent, observation, NULL));

        printf("step %d:", step);
        for (uint32_t i = 0; i < group->choice_count; i++)
            printf(" %d", (int)choices[i]);
        for (uint32_t i = 0; i < group->control_count; i++)
            printf(" %+.3f", controls[i]);
        printf("\n");
    }
    e2c_agent_destroy(agent);
    e2c_policy_destroy(policy);
    return EXIT_SUCCESS;
}
