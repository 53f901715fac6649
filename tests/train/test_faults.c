/* Awkward numbers, failing environments and wrong calls. */
#include "policy/policy.h"
#include "support/toy.h"

#include <math.h>

static e2c_status pay_the_same(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    *frame->rewards = *frame->costs = self->cost;
    *frame->terminated = !resetting(frame);
    return E2C_OK;
}

START_TEST(equal_advantages_and_single_samples_stay_finite) {
    const float pay[] = {0, 1, -1e-20f, 1e15f};
    toy task = {.play = pay_the_same, .cost_count = 1, .cost = pay[_i]};
    run self = run_whole(&task, config_of("steps=900 envs=3 rollout=3 minibatches=8 limit=0.5"));
    assert_ok(policy_check_finite(e2c_trainer_policy(self.trainer), E2C_ERROR_NUMERIC));
    ck_assert(isfinite(trained(self, "losses/value_loss")));
    run_close(self);
}
END_TEST

/* Goes wrong in step 17 of instance 2 while `extra` is set: with a NaN, or with `cost` by failing.
 */
static e2c_status go_wrong(const e2c_frame *frame, toy_state *state, const toy *self) {
    for (int i = 0; i < 12; i++)
        frame->observations[i] = e2c_random_normal(&state->random);
    if (resetting(frame))
        return E2C_OK;
    for (int i = 0; i < 6; i++)
        if (!(fabsf(frame->controls[i]) <= 1))
            return e2c_fail("a control is out of bounds");
    *frame->rewards = frame->controls[0];
    if (!self->extra || frame->index != 2 || frame->step != (self->cost > 0 ? 100 : 17))
        return E2C_OK;
    frame->observations[4 + 3] = NAN;
    return self->cost > 0 ? e2c_fail("the solver gave up") : E2C_OK;
}

static toy faulty(float failing) {
    toy task = wander();
    task.play = go_wrong;
    task.max_steps = 120;
    task.cost = failing;
    return task;
}

#define BRIEF "steps=960 envs=4 rollout=8 episodes=4 "

START_TEST(a_nan_is_located_and_changes_nothing) {
    toy task = faulty(0);
    task.extra = &task;
    task.without_flags = _i ? E2C_ENV_INDEPENDENT : 0;
    run self = run_open(&task, config_of(BRIEF));
    run_iterations(self, 2);
    uint64_t before = run_digest(self);
    assert_fails(e2c_trainer_run(self.trainer), E2C_ERROR_ENVIRONMENT, "instance 2", "agent 1",
                 "observation 3", "step 17");
    ck_assert_uint_eq(run_digest(self), before);
    task.extra = NULL;
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(trained(self, "steps"), 960);
    run_close(self);
}
END_TEST

START_TEST(after_a_failed_callback_the_host_can_save_and_go_on) {
    toy task = faulty(1);
    task.extra = &task;
    run self = run_open(&task, config_of(BRIEF));
    assert_fails(e2c_trainer_run(self.trainer), E2C_ERROR_CALLBACK, "the solver gave up",
                 "step 100");
    ck_assert_ptr_null(e2c_trainer_verdict(self.trainer));
    assert_ok(e2c_trainer_save(self.trainer, scratch_path("failed")));
    task.extra = NULL;
    assert_ok(e2c_trainer_run(self.trainer));

    run resumed = run_open(&task, config_of(BRIEF));
    assert_ok(e2c_trainer_resume(resumed.trainer, scratch_path("failed")));
    assert_ok(e2c_trainer_run(resumed.trainer));
    ck_assert_uint_eq(run_digest(resumed), run_digest(self));
    run_close(resumed);
    run_close(self);
}
END_TEST

static e2c_status push_outward(const e2c_frame *frame, toy_state *state, const toy *self) {
    frame->observations[0] = 1e6f * e2c_random_normal(&state->random);
    for (int i = 0; !resetting(frame) && i < 2; i++) {
        if (!(frame->controls[i] >= self->groups->control_low[i] &&
              frame->controls[i] <= self->groups->control_high[i]))
            return e2c_fail("a control is out of bounds");
        *frame->rewards += frame->controls[i];
    }
    return E2C_OK;
}

START_TEST(controls_arrive_within_their_bounds) {
    const float low[] = {0.1f, -3000}, high[] = {0.7f, -2999.9f};
    toy task = {.play = push_outward,
                .groups = {{.agent_count = 1,
                            .observation_size = 1,
                            .control_count = 2,
                            .control_low = low,
                            .control_high = high}},
                .max_steps = 4};
    run_close(run_whole(&task, config_of("steps=8000 actor.deviation=5 learning_rate=0.1")));
}
END_TEST

enum { MANY = 1400 };

static e2c_status allow_three(const e2c_frame *frame, toy_state *state, const toy *self) {
    if (!resetting(frame) && !frame->masks[frame->choices[0]])
        return e2c_fail("an illegal choice");
    *frame->rewards = (float)(frame->choices[0] % 2);
    frame->observations[0] = e2c_random_normal(&state->random);
    memset(frame->masks, 0, MANY);
    for (int i = 0; self->cost == 0 && i < 3; i++)
        frame->masks[e2c_random_below(&state->random, MANY)] = 1;
    return E2C_OK;
}

START_TEST(masks_hold_against_extreme_logits) {
    const uint32_t sizes[] = {MANY};
    toy task = {.play = allow_three,
                .groups = {{.agent_count = 1,
                            .observation_size = 1,
                            .choice_count = 1,
                            .choice_sizes = sizes}},
                .max_steps = 5,
                .flags = E2C_ENV_MASKS};
    run self = run_open(&task, config_of("steps=2000 episodes=100 actor.layers=dense8"));
    for (uint32_t i = 0; i < MANY; i++)
        net_rescale_output(e2c_trainer_policy(self.trainer)->actors->net, i, 1,
                           i % 3 ? 1e4f : -1e4f);
    assert_ok(e2c_trainer_run(self.trainer));
    run_close(self);

    task.cost = 1;
    self = run_open(&task, config_of("steps=2000"));
    assert_fails(e2c_trainer_run(self.trainer), E2C_ERROR_ENVIRONMENT, "mask", "agent 0");
    run_close(self);
}
END_TEST

static e2c_progress run_again(e2c_trainer *trainer, void *user) {
    (void)user;
    assert_fails(e2c_trainer_run(trainer), E2C_ERROR_STATE, "callbacks");
    return E2C_FINISH;
}

START_TEST(calls_out_of_order_are_errors) {
    toy task = bandit(1);
    run self = run_open(&task, config_of("limit=0.5 episodes=10"));
    int running;
    assert_ok(e2c_trainer_advance(&running, self.trainer));
    assert_fails(e2c_trainer_set_limit(self.trainer, "risk", 1), E2C_ERROR_STATE, "between");
    assert_fails(e2c_trainer_resume(self.trainer, "x"), E2C_ERROR_STATE, "first step");
    assert_fails(e2c_trainer_warm_start(self.trainer, e2c_trainer_policy(self.trainer)),
                 E2C_ERROR_STATE, "first step");
    assert_ok(e2c_trainer_on_progress(self.trainer, run_again, NULL));
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(trained(self, "iteration"), 1);
    ck_assert_ptr_nonnull(e2c_trainer_verdict(self.trainer));
    assert_ok(e2c_trainer_advance(&running, self.trainer));
    ck_assert(!running);
    run_close(self);
}
END_TEST

START_TEST(wrong_settings_are_named) {
    static const char *const wrong[][2] = {
        {"critic.layers=dense64-lstm3", "critic.layers"},
        {"limit.fuel=3 limit.fuel.cost=petrol", "petrol"},
        {"envs=65536 rollout=1e6", "rollout"},
        {"envs=4096 rollout=1e5 memory=100", "memory"},
    };
    toy task = bandit(2);
    e2c_config *config = config_of("%s", wrong[_i][0]);
    e2c_env *env = toy_create(&task, config);
    e2c_trainer *trainer;
    assert_fails(e2c_trainer_create(&trainer, env, config), E2C_ERROR_ARGUMENT, wrong[_i][1]);
    ck_assert_ptr_null(trainer);
    run_close((run){config, env, NULL});
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, equal_advantages_and_single_samples_stay_finite, 0, 4);
    tcase_add_loop_test(tests, a_nan_is_located_and_changes_nothing, 0, 2);
    tcase_add_test(tests, after_a_failed_callback_the_host_can_save_and_go_on);
    tcase_add_test(tests, controls_arrive_within_their_bounds);
    tcase_add_test(tests, masks_hold_against_extreme_logits);
    tcase_add_test(tests, calls_out_of_order_are_errors);
    tcase_add_loop_test(tests, wrong_settings_are_named, 0, 4);
}
