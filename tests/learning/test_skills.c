/* Values, memory and teams of every kind, on problems whose answer is known. */
#include "support/toy.h"

#include <math.h>

/* Reward and cost 1 in each of 5 steps. With `cost` set it terminates and shows the step. */
static e2c_status five_steps(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    *frame->rewards = *frame->costs = 1;
    if (self->cost > 0 && !resetting(frame)) {
        frame->observations[0] = (float)(frame->step + 1);
        *frame->terminated = frame->step == 4;
    }
    return E2C_OK;
}

#define VALUES                                                                                     \
    "steps=60000 envs=16 rollout=10 gamma=0.9 cost.gamma=0.9 limit=9 method=c-mappo-team "

/* The mean of 10 in every step, or of 4.095, 3.439, 2.71, 1.9 and 1. Without a discount that a key
 * sets, the value is that of the test: the mean of 5, 4, 3, 2 and 1. */
START_TEST(truncation_bootstraps_under_a_set_discount_and_termination_never) {
    toy task = {.play = five_steps, .cost_count = 1, .max_steps = 5, .cost = (float)(_i == 1)};
    run self =
        run_whole(&task, config_of(VALUES "%s", _i == 2 ? "gamma=auto cost.gamma=auto" : ""));
    double expected = (double[]){10, 2.6288, 3}[_i];
    ck_assert_double_eq_tol(trained(self, "value"), expected, 0.05);
    ck_assert_double_eq_tol(trained(self, "cost_value/risk"), expected, 0.05);
    run_close(self);
}
END_TEST

/* A free first step leads to a state that pays 1 for ever. Bootstrapping from the observation of
 * the next reset would value that state at less than 10. */
static e2c_status settle(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state, (void)self;
    frame->observations[0] = (float)!resetting(frame);
    *frame->rewards = *frame->costs = (float)(frame->step > 0);
    return E2C_OK;
}

START_TEST(truncation_bootstraps_from_the_final_observation) {
    toy task = {.play = settle, .cost_count = 1, .max_steps = 5};
    run self = run_whole(&task, config_of(VALUES "%s", _i ? "critic.input=joint" : ""));
    ck_assert_double_eq_tol(trained(self, "value"), 9.8, 0.05);
    run_close(self);
}
END_TEST

/* The microgrid's agents see the hour, and its days are truncated. Random actions return 9,000. */
START_TEST(a_long_discount_does_not_feed_on_the_final_value) {
    run self = {.config = config_of("steps=1000000 gamma=0.99")};
    assert_ok(e2c_plugin_create(&self.env, self.config));
    assert_ok(e2c_trainer_create(&self.trainer, self.env, self.config));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_gt(tested(self, "return"), 13500);
    run_close(self);
}
END_TEST

static e2c_status recall_a_cue(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)self;
    if (resetting(frame))
        state->memo[0] = (float)e2c_random_below(&state->random, 2);
    frame->observations[0] = resetting(frame) ? 2 * state->memo[0] - 1 : 0;
    *frame->terminated = !resetting(frame) && frame->step == 8;
    *frame->rewards = (float)(*frame->terminated && (float)frame->choices[0] == state->memo[0]);
    return E2C_OK;
}

START_TEST(only_a_gru_remembers_a_cue) {
    toy task = {.play = recall_a_cue, .max_steps = 9};
    run self =
        run_whole(&task, config_of("steps=100000 actor.layers=%s", _i ? "gru32" : "dense32"));
    if (_i)
        ck_assert_double_gt(tested(self, "return"), 0.95);
    else
        ck_assert_double_eq_tol(tested(self, "return"), 0.5, 0.06);
    run_close(self);
}
END_TEST

/* Choice 1 succeeds at once. Choice 0 shows something new, for as long as 30 steps. */
static e2c_status succeed_or_roam(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)self;
    frame->observations[0] = e2c_random_normal(&state->random);
    frame->keys[0] = state->random;
    *frame->rewards = *frame->terminated = !resetting(frame) && frame->choices[0] == 1;
    return E2C_OK;
}

START_TEST(the_final_policy_does_not_loiter_for_entropy_reward) {
    toy task = {.play = succeed_or_roam, .max_steps = 30, .flags = E2C_ENV_KEYS};
    run self = run_whole(&task, config_of("steps=100000"));
    ck_assert_double_gt(tested(self, "return"), 0.99);
    ck_assert_double_lt(tested(self, "episode_length"), 1.2);
    run_close(self);
}
END_TEST

/* One agent must name its cue, one of 5. Two others must match their first two observations. */
static e2c_status name_and_match(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)self;
    if (resetting(frame)) {
        state->memo[0] = (float)e2c_random_below(&state->random, 5);
        frame->observations[(int)state->memo[0]] = 1;
        for (int i = 6; i < 26; i++)
            frame->observations[i] = e2c_random_uniform(&state->random, -0.8f, 0.8f);
        return E2C_OK;
    }
    *frame->rewards = (float)((float)frame->choices[0] == state->memo[0]);
    for (int i = 0; i < 4; i++)
        *frame->rewards -=
            powf(frame->controls[i] - frame->observations[6 + i / 2 * 10 + i % 2], 2);
    *frame->terminated = 1;
    return E2C_OK;
}

START_TEST(unlike_groups_both_learn) {
    const uint32_t five[] = {5};
    toy task = {
        .play = name_and_match,
        .groups = {
            {.agent_count = 1, .observation_size = 6, .choice_count = 1, .choice_sizes = five},
            {.agent_count = 2, .observation_size = 10, .control_count = 2}}};
    run self = run_whole(&task, config_of("steps=100000 critic.input=%s", _i ? "joint" : "pooled"));
    ck_assert_double_gt(tested(self, "return"), 0.85); /* At most 0.2 if either learns nothing. */
    run_close(self);
}
END_TEST

/* Two agents, three steps. Effort from 0 to 1 costs its amount, and pays only under a green light,
 * which shows half the time. Under a limit of 1.5 the best return is 1.5, and blind effort gets
 * half. */
static e2c_status work_on_green(const e2c_frame *frame, toy_state *state, const toy *self) {
    const e2c_group *kind = self->groups;
    for (size_t i = 0; i < 2; i++) {
        if (!resetting(frame)) {
            float effort = kind->control_count ? (frame->controls[i] + 1) / 2 : 0;
            for (uint32_t c = 0; c < kind->choice_count; c++)
                effort +=
                    (float)frame->choices[i * kind->choice_count + c] / (float)kind->choice_count;
            frame->costs[i] = effort;
            *frame->rewards += effort * frame->observations[i];
        }
        frame->observations[i] = (float)e2c_random_below(&state->random, 2);
    }
    return E2C_OK;
}

START_TEST(every_kind_of_action_network_and_multiplier_learns_within_its_limit) {
    const uint32_t twos[] = {2, 2};
    toy task = {.play = work_on_green,
                .groups = {{.agent_count = 2,
                            .observation_size = 1,
                            .choice_count = _i % 3,
                            .control_count = _i % 3 == 0,
                            .choice_sizes = twos}},
                .cost_count = 1,
                .max_steps = 3};
    run self = run_whole(&task, config_of("steps=150000 limit=1.5 actor.layers=%s method=%s",
                                          _i / 3 % 2 ? "gru16" : "dense64-dense64",
                                          _i / 6 ? "e2c" : "e2c-team"));
    ck_assert(met(self));
    ck_assert_double_gt(tested(self, "return"), 1.1);
    run_close(self);
}
END_TEST

START_TEST(a_single_instance_learns) {
    toy task = bandit(2);
    task.max_instances = 1;
    run self = run_whole(&task, config_of("steps=100000 limit=1"));
    ck_assert_uint_eq(e2c_env_instance_count(self.env), 1);
    ck_assert(met(self));
    ck_assert_double_gt(tested(self, "return"), 0.8);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, truncation_bootstraps_under_a_set_discount_and_termination_never, 0,
                        3);
    tcase_add_loop_test(tests, truncation_bootstraps_from_the_final_observation, 0, 2);
    tcase_add_test(tests, a_long_discount_does_not_feed_on_the_final_value);
    tcase_add_loop_test(tests, only_a_gru_remembers_a_cue, 0, 2);
    tcase_add_test(tests, the_final_policy_does_not_loiter_for_entropy_reward);
    tcase_add_loop_test(tests, unlike_groups_both_learn, 0, 2);
    tcase_add_loop_test(tests, every_kind_of_action_network_and_multiplier_learns_within_its_limit,
                        0, 12);
    tcase_add_test(tests, a_single_instance_learns);
}
