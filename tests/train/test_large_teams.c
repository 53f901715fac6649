/* Work that is left out: the rows of inactive agents, and a value head for each agent's limit. */
#include "support/toy.h"
#include "train/trainer.h"

#include <math.h>

enum { TEAM = 20 };

/* Choice 1 earns the team 1, and costs the agent that is `cost` places on. */
static e2c_status pass_the_cost(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    uint32_t agents = self->groups[0].agent_count;
    for (uint32_t i = 0; !resetting(frame) && i < agents; i++) {
        *frame->rewards += (float)frame->choices[i];
        frame->costs[(i + (uint32_t)self->cost) % agents] = (float)frame->choices[i];
    }
    *frame->terminated = !resetting(frame);
    return E2C_OK;
}

static toy team_of(uint32_t agents, float places) {
    toy task = bandit(agents);
    task.play = pass_the_cost;
    task.cost = places;
    return task;
}

START_TEST(limits_that_share_a_head_steer_whoever_causes_the_cost) {
    static const char *const forms[] = {"method=c-mappo", "limit.risk.kind=chance",
                                        "cost.teammates=1", "critic.input=joint"};
    toy task = team_of(TEAM, _i == 2);
    run self = run_open(&task, config_of("limit=0.5 limit.risk.each=true steps=8192 envs=32 "
                                         "rollout=4 actor.layers=dense4 critic.layers=dense4 "
                                         "entropy.weight=0 learning_rate=0.02 multiplier.rate=0 "
                                         "multiplier.proportional=0 multiplier.initial=30 %s",
                                         forms[_i]));
    ck_assert_uint_eq(self.trainer->plan.head_count, self.trainer->plan.first_limit_head + 1);
    run_iterations(self, 30);
    ck_assert_double_lt(trained(self, "cost/risk"), 0.2 * TEAM);
    run_close(self);
}
END_TEST

START_TEST(memory_is_linear_in_agents_with_a_limit_each) {
    size_t used[2];
    for (int i = 0; i < 2; i++) {
        toy task = team_of(i ? E2C_MAX_AGENTS : E2C_MAX_AGENTS / 8, 0);
        run self = run_open(&task, config_of("limit=0.5 limit.risk.each=true envs=1 rollout=8 "
                                             "limit.risk.kind=chance episodes=10 threads=1 "
                                             "actor.layers=dense4 critic.layers=dense4"));
        run_iterations(self, 1);
        used[i] = self.trainer->memory.used;
        run_close(self);
    }
    ck_assert_uint_le(used[1], 8 * used[0]);
}
END_TEST

/* Each agent is active in a random half of the steps, and has rewards of its own throughout. */
static e2c_status come_and_go(const e2c_frame *frame, toy_state *state, const toy *self) {
    for (uint32_t i = 0; i < self->groups[0].agent_count; i++) {
        frame->observations[i] = e2c_random_normal(&state->random);
        frame->active[i] = resetting(frame) || e2c_random_below(&state->random, 2);
        frame->rewards[i] =
            resetting(frame) ? 0 : frame->observations[i] + (float)frame->choices[i];
    }
    return E2C_OK;
}

START_TEST(leaving_out_inactive_rows_changes_no_gradient) {
    static const char *const forms[] = {"", "actor.shared=false", "actor.layers=gru4 chunk=2"};
    toy task = bandit(_i == 0 ? 150 : 5);
    task.play = come_and_go;
    task.flags = E2C_ENV_AGENT_REWARDS;
    task.max_steps = 7;
    run both[2];
    for (int i = 0; i < 2; i++) {
        both[i] = run_open(&task, config_of("envs=3 rollout=8 epochs=1 minibatches=1 %s "
                                            "critic.layers=dense8 reward.teammates=0",
                                            forms[_i]));
        const dataset *data = &both[i].trainer->rollout.data;
        for (learner *one = data->learners; i && one < data->learners + data->learner_count;
             one++) {
            one->active = NULL;
            one->stand_in = false;
        }
        run_iterations(both[i], 1);
    }
    const sharded_optimiser *lean = &both[0].trainer->optimiser,
                            *full = &both[1].trainer->optimiser;
    float largest = 0;
    for (size_t i = 0; i < full->gradient_count; i++) {
        ck_assert_float_eq_tol(lean->gradients[i], full->gradients[i], 1e-5f);
        largest = fmaxf(largest, fabsf(full->gradients[i]));
    }
    ck_assert_float_gt(largest, 1e-2f);
    ck_assert_double_eq(lean->sums[LOSS_VALUES], full->sums[LOSS_VALUES]);
    ck_assert_double_eq(lean->sums[LOSS_ACTIONS], full->sums[LOSS_ACTIONS]);
    run_close(both[0]);
    run_close(both[1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, limits_that_share_a_head_steer_whoever_causes_the_cost, 0, 4);
    tcase_add_test(tests, memory_is_linear_in_agents_with_a_limit_each);
    tcase_add_loop_test(tests, leaving_out_inactive_rows_changes_no_gradient, 0, 3);
}
