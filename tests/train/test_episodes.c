/* Where episodes, rollouts and agents begin and end. These look inside the trainer, at the
 * advantages of its first rollout, when every value is still that of the mean reward
 * for ever. */
#include "support/toy.h"
#include "train/trainer.h"

#include <math.h>

static size_t row_of(run self, uint32_t instance, uint32_t step, uint32_t agent) {
    const episode_driver *driver = &self.trainer->driver;
    const lane *part = &driver->lanes[instance / driver->lane_size];
    size_t slot = rollout_slot(&self.trainer->rollout, part, step) + instance - part->first;
    return slot * self.env->team.agent_count + agent;
}

static float advantage_at(run self, uint32_t instance, uint32_t step, uint32_t agent) {
    return self.trainer->advantages
        .raw[row_of(self, instance, step, agent) * self.trainer->plan.head_count];
}

static e2c_status pay_at_step_three(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state, (void)self;
    *frame->rewards = !resetting(frame) && frame->step == 3 ? 2 : 0;
    return E2C_OK;
}

START_TEST(a_reward_on_the_last_step_of_a_rollout_counts) {
    toy task = {.play = pay_at_step_three};
    run first = run_open(&task, config_of("envs=1 rollout=4 gamma=0.9 gae=0.5 method=mappo"));
    run_iterations(first, 1);
    const float expected[] = {-0.6895625f, -0.42125f, 0.175f, 1.5f};
    for (uint32_t step = 0; step < 4; step++)
        ck_assert_float_eq_tol(advantage_at(first, 0, step, 0), expected[step], 1e-6f);
    run_close(first);
}
END_TEST

/* With `cost` set, instance 1 terminates in its third step. */
static e2c_status end_the_second(const e2c_frame *frame, toy_state *state, const toy *self) {
    for (int i = 0; i < 2; i++)
        frame->observations[i] = e2c_random_normal(&state->random);
    *frame->rewards = 1;
    *frame->terminated = self->cost > 0 && frame->index == 1 && frame->step == 2;
    return E2C_OK;
}

START_TEST(an_episodes_end_leaves_other_instances_alone) {
    toy whole = bandit(2), broken;
    whole.play = end_the_second;
    broken = whole;
    whole.cost = 0;
    const char *keys = "envs=3 rollout=6 actor.layers=gru8 gamma=0.5 gae=1 method=mappo";
    run a = run_open(&whole, config_of("%s", keys)), b = run_open(&broken, config_of("%s", keys));
    run_iterations(a, 1);
    run_iterations(b, 1);
    size_t size = actor_memory_size(a.trainer->policy->actors);
    for (uint32_t i = 0; i < 3; i++) {
        int differs = memcmp(a.trainer->actors.memories[0] + i * size,
                             b.trainer->actors.memories[0] + i * size, size * sizeof(float));
        ck_assert_int_eq(differs != 0, i == 1);
        for (uint32_t step = 0; i != 1 && step < 6; step++)
            ck_assert_float_eq(advantage_at(a, i, step, 1), advantage_at(b, i, step, 1));
    }
    ck_assert_float_eq(advantage_at(b, 1, 2, 0), -1);
    ck_assert_float_eq(advantage_at(b, 1, 0, 0), -0.25f);
    run_close(a);
    run_close(b);
}
END_TEST

static e2c_status last_three_five_or_seven(const e2c_frame *frame, toy_state *state,
                                           const toy *self) {
    (void)self;
    for (int i = 0; i < 12; i++)
        frame->observations[i] = 100 + 10 * e2c_random_normal(&state->random);
    *frame->rewards = (float)frame->choices[0];
    frame->active[1] = resetting(frame) || frame->step % 3 != 1;
    *frame->terminated = !resetting(frame) && frame->step + 1 == 3 + 2 * (frame->seed % 3);
    return E2C_OK;
}

/* The weights are large and the rate is 0, so a wrong memory or input would move the ratios. */
START_TEST(the_update_sees_what_the_rollout_saw) {
    toy task = wander();
    task.play = last_three_five_or_seven;
    run fixed = run_open(
        &task,
        config_of("envs=5 rollout=%d chunk=4 actor.layers=dense8-gru8 "
                  "critic.layers=gru8 learning_rate=0 actor.learn_deviation=1 clip=0.001 limit=1",
                  _i));
    net_initialise(fixed.trainer->policy->actors->net, 7, 2);
    for (int iteration = 0; iteration < 4; iteration++) {
        run_iterations(fixed, 1);
        ck_assert_double_eq(trained(fixed, "losses/clipfrac"), 0);
        ck_assert_double_lt(fabs(trained(fixed, "summed_kl")), 1e-6);
        ck_assert_double_gt(fixed.trainer->optimiser.sums[LOSS_ACTIONS], 5 * _i * 2);
        for (uint32_t w = 0; w < pool_workers(fixed.trainer->driver.pool); w++)
            for (uint32_t row = 0; row < tile_sequences(4) * 4; row++)
                ck_assert_float_eq_tol(fixed.trainer->ppo.comparisons[w].log_ratios[row], 0, 1e-5f);
    }
    run_close(fixed);
}
END_TEST

/* Agent 1 sits out steps 3 to 5, observing `reward[0]`. With `cost` set, so does everyone. */
static e2c_status sit_out(const e2c_frame *frame, toy_state *state, const toy *self) {
    uint64_t next = resetting(frame) ? 0 : frame->step + 1;
    if (!resetting(frame) && !frame->active[1])
        ck_assert(frame->choices[1] == 0 && frame->controls[2] == 0);
    for (int agent = 0; agent < 3; agent++) {
        frame->active[agent] = (agent != 1 && self->cost == 0) || next < 3 || next > 5;
        for (int i = 0; i < 4; i++) {
            float seen = next == 0 || next == 6 ? 1 : e2c_random_normal(&state->random);
            frame->observations[4 * agent + i] = frame->active[agent] ? seen : self->reward[0];
        }
    }
    *frame->rewards = frame->controls[0] + (float)frame->choices[1];
    return E2C_OK;
}

static toy with_pause(float unseen, float everyone) {
    toy task = wander();
    task.play = sit_out;
    task.max_steps = 10;
    task.reward[0] = unseen;
    task.cost = everyone;
    return task;
}

#define PAUSING "steps=400 envs=4 rollout=10 episodes=4 limit=1 actor.layers=gru8 "

START_TEST(an_inactive_agents_observations_are_ignored) {
    toy zeros = with_pause(0, 0), junk = with_pause(NAN, 0);
    run a = run_whole(&zeros, config_of(PAUSING)), b = run_whole(&junk, config_of(PAUSING));
    ck_assert_uint_eq(run_digest(a), run_digest(b));
    run_close(a);
    run_close(b);
}
END_TEST

START_TEST(an_agent_rejoins_with_a_fresh_memory) {
    toy task = with_pause(0, 0);
    run self = run_open(&task, config_of(PAUSING "envs=1 rollout=1 learning_rate=0"));
    /* So late in a run that the normaliser stays as it is. */
    self.trainer->plan.keys.steps = 1e15;
    self.trainer->at.steps = 1e15 - 100;
    float after_first[3][8];
    run_iterations(self, 1);
    memcpy(after_first, self.trainer->actors.memories[0], sizeof after_first);
    run_iterations(self, 6);
    const float *now = self.trainer->actors.memories[0];
    float own = 0, other = 0;
    for (int i = 0; i < 8; i++) {
        other += fabsf(now[i] - after_first[0][i]);
        own += fabsf(now[8 + i] - after_first[1][i]);
    }
    ck_assert_float_lt(own, 1e-5f);
    ck_assert_float_gt(other, 1e-2f);
    run_close(self);
}
END_TEST

START_TEST(rollouts_with_nobody_active_stay_finite) {
    toy task = with_pause(NAN, 1);
    run self = run_whole(&task, config_of(PAUSING "rollout=1"));
    assert_ok(policy_check_finite(self.trainer->policy, E2C_ERROR_NUMERIC));
    ck_assert(isfinite(tested(self, "return")));
    run_close(self);
}
END_TEST

static e2c_status cost_one(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state, (void)self;
    *frame->costs = 1;
    return E2C_OK;
}

START_TEST(multipliers_wait_for_long_episodes) {
    toy task = {.play = cost_one, .cost_count = 1, .max_steps = 1000};
    run self =
        run_open(&task, config_of("steps=5000 envs=1 rollout=64 limit=500 multiplier.ease=0"));
    run_iterations(self, 15);
    ck_assert_double_eq(trained(self, "multiplier/risk"), 0);
    ck_assert_double_nan(trained(self, "cost/risk"));
    run_iterations(self, 1);
    ck_assert_double_eq(trained(self, "cost/risk"), 1000);
    double raised = trained(self, "multiplier/risk");
    ck_assert_double_gt(raised, 0);
    run_iterations(self, 15);
    ck_assert_double_eq(trained(self, "multiplier/risk"), raised);
    ck_assert_double_eq(trained(self, "total_cost/risk"), 31 * 64);
    run_close(self);
}
END_TEST

/* The agent acts in one step of every `cost`, and never in the last third of an episode. */
static e2c_status act_now_and_then(const e2c_frame *frame, toy_state *state, const toy *self) {
    state->memo[0] = resetting(frame) ? 0 : state->memo[0] + 1;
    *frame->active = (int)state->memo[0] % (int)self->cost == 0 && state->memo[0] < 20;
    *frame->rewards = 1;
    return E2C_OK;
}

START_TEST(the_trace_covers_ten_decisions) {
    toy task = {.play = act_now_and_then, .max_steps = 30, .cost = (float)_i};
    run self = run_whole(&task, config_of("steps=600 envs=4 rollout=75 episodes=2 validations=0"));
    const char *recorded = e2c_trainer_setting(self.trainer, "cost.gae");
    ck_assert_double_eq_tol(trained(self, "gae"), 1 - 0.1 / _i, 1e-6);
    ck_assert_double_eq_tol(strtod(recorded, NULL), 1 - 0.1 / _i, 1e-3);
    run_close(self);
}
END_TEST

START_TEST(decisions_may_lie_further_apart_than_a_rollout) {
    toy task = {.play = act_now_and_then, .max_steps = 20, .cost = 10};
    run self = run_open(&task, config_of("envs=4 rollout=10"));
    run_iterations(self, 3);
    ck_assert_double_eq_tol(trained(self, "gae"), 0.99, 1e-6);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, decisions_may_lie_further_apart_than_a_rollout);
    tcase_add_loop_test(tests, the_trace_covers_ten_decisions, 1, 6);
    tcase_add_test(tests, a_reward_on_the_last_step_of_a_rollout_counts);
    tcase_add_test(tests, an_episodes_end_leaves_other_instances_alone);
    tcase_add_loop_test(tests, the_update_sees_what_the_rollout_saw, 8, 11);
    tcase_add_test(tests, an_inactive_agents_observations_are_ignored);
    tcase_add_test(tests, an_agent_rejoins_with_a_fresh_memory);
    tcase_add_test(tests, rollouts_with_nobody_active_stay_finite);
    tcase_add_test(tests, multipliers_wait_for_long_episodes);
}
