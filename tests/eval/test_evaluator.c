#include "support/toy.h"

#include <math.h>

typedef struct evaluation {
    e2c_config *config;
    e2c_env *env;
    e2c_policy *policy;
    e2c_evaluator *evaluator;
} evaluation;

static evaluation prepare(const toy *task, e2c_config *config) {
    evaluation made = {.config = config, .env = toy_create(task, config)};
    assert_ok(e2c_policy_create(&made.policy, e2c_env_describe(made.env)->team, config));
    assert_ok(e2c_evaluator_create(&made.evaluator, made.policy, made.env, config));
    return made;
}

static const e2c_verdict *verdict_of(evaluation self) {
    assert_ok(e2c_evaluator_run(self.evaluator));
    return e2c_evaluator_verdict(self.evaluator);
}

static void finish(evaluation self) {
    e2c_evaluator_destroy(self.evaluator);
    e2c_policy_destroy(self.policy);
    e2c_env_destroy(self.env);
    e2c_config_destroy(self.config);
}

static e2c_status short_or_long(const e2c_frame *frame, toy_state *state, const toy *self) {
    (void)state;
    bool brief = self->cost == 0 && frame->seed % 2;
    *frame->costs = (float)!brief;
    *frame->terminated = !resetting(frame) && brief;
    return E2C_OK;
}

START_TEST(short_episodes_do_not_crowd_out_long_ones) {
    toy task = {.play = short_or_long, .cost_count = 1, .max_steps = 100};
    evaluation one = prepare(&task, config_of("envs=1 episodes=300 limit=60"));
    evaluation many = prepare(&task, config_of("envs=16 episodes=300 limit=60"));
    ck_assert_str_eq(e2c_verdict_json(verdict_of(one)), e2c_verdict_json(verdict_of(many)));
    ck_assert_double_eq_tol(e2c_verdict_finding(verdict_of(many), 0)->mean, 50, 10);
    finish(one);
    finish(many);
}
END_TEST

START_TEST(a_limit_is_on_the_sum_or_the_discounted_sum) {
    toy task = {.play = short_or_long, .cost_count = 1, .max_steps = 100, .cost = 1};
    evaluation self = prepare(&task, config_of("episodes=5 limit=70 cost.gamma=0.99 "
                                               "cost.discounted=%d",
                                               _i));
    ck_assert_double_eq_tol(e2c_verdict_finding(verdict_of(self), 0)->mean, _i ? 63.40 : 100,
                            0.005);
    ck_assert_int_eq(e2c_verdict_met(verdict_of(self)), _i);
    finish(self);
}
END_TEST

#define WANDERING "episodes=30 limit=2 envs=7 actor.layers=gru8"

START_TEST(the_hosts_loop_gives_the_same_verdict) {
    toy task = wander();
    evaluation hosted = prepare(&task, config_of(WANDERING)),
               called = prepare(&task, config_of(WANDERING));
    const e2c_env_spec *spec = e2c_env_describe(hosted.env);
    for (int running = 1; running;) {
        ck_assert_ptr_null(e2c_evaluator_verdict(hosted.evaluator));
        assert_ok(e2c_evaluator_advance(&running, hosted.evaluator));
        for (uint32_t i = 0; i < 7; i++) {
            const e2c_frame *frame = e2c_env_frame(hosted.env, i);
            if (frame->request != E2C_REQUEST_NONE)
                (resetting(frame) ? spec->reset : spec->step)(frame, spec->user);
        }
    }
    ck_assert_str_eq(e2c_verdict_json(e2c_evaluator_verdict(hosted.evaluator)),
                     e2c_verdict_json(verdict_of(called)));
    finish(hosted);
    finish(called);
}
END_TEST

/* Shadows a replay with deployed agents, which must choose what the replay chose. */
typedef struct shadow {
    e2c_agent *agents[3];
    int32_t choices[3];
    float controls[6];
    double total_reward;
} shadow;

static e2c_status follow(const e2c_frame *frame, void *user) {
    shadow *self = user;
    for (size_t i = 0; i < 3; i++) {
        if (frame->step == 0) {
            e2c_agent_reset(self->agents[i], frame->seed);
        } else {
            ck_assert_int_eq(self->choices[i], frame->choices[i]);
            ck_assert_float_eq_tol(self->controls[2 * i], frame->controls[2 * i], 1e-5f);
        }
        assert_ok(e2c_agent_act(&self->choices[i], &self->controls[2 * i], self->agents[i],
                                frame->observations + 4 * i, NULL));
    }
    self->total_reward = frame->step == 0 ? 0 : self->total_reward + *frame->rewards;
    return E2C_OK;
}

START_TEST(replays_and_deployed_agents_repeat_the_test) {
    toy task = wander();
    evaluation self = prepare(&task, config_of(WANDERING));
    shadow watcher;
    for (uint32_t i = 0; i < 3; i++)
        assert_ok(e2c_agent_create(&watcher.agents[i], self.policy, i, E2C_ACTIONS_TESTED));
    for (uint32_t k = 0; k < 30; k++) {
        const e2c_episode *episode = e2c_verdict_episode(verdict_of(self), k);
        assert_ok(
            e2c_replay(self.policy, self.env, episode->seed, E2C_ACTIONS_TESTED, follow, &watcher));
        ck_assert_double_eq_tol(watcher.total_reward, episode->total_reward, 1e-4);
    }
    for (uint32_t i = 0; i < 3; i++)
        e2c_agent_destroy(watcher.agents[i]);
    finish(self);
}
END_TEST

START_TEST(a_policy_of_another_shape_is_refused) {
    toy task = wander(), other = bandit(2);
    evaluation self = prepare(&task, config_of(WANDERING));
    e2c_env *env = toy_create(&other, NULL);
    e2c_evaluator *evaluator;
    assert_fails(e2c_evaluator_create(&evaluator, self.policy, env, NULL), E2C_ERROR_ARGUMENT, "4",
                 "1");
    assert_fails(e2c_replay(self.policy, env, 1, E2C_ACTIONS_TESTED, follow, NULL),
                 E2C_ERROR_ARGUMENT, "4", "1");
    e2c_env_destroy(env);
    finish(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, short_episodes_do_not_crowd_out_long_ones);
    tcase_add_loop_test(tests, a_limit_is_on_the_sum_or_the_discounted_sum, 0, 2);
    tcase_add_test(tests, the_hosts_loop_gives_the_same_verdict);
    tcase_add_test(tests, replays_and_deployed_agents_repeat_the_test);
    tcase_add_test(tests, a_policy_of_another_shape_is_refused);
}
