/* The entropy reward leads once the task's reward has long had nothing to teach. Multipliers wait
 * for that reward, and a futile search for it starts again. */
#include "support/toy.h"

#include <math.h>
#include <stdbool.h>

enum { HORIZON = 1000 };

typedef enum reward {
    NOTHING,
    TIME,
    SQUARED_EFFORT,
    LENGTH_OF_EFFORT,
    PRICED_CHOICE,
    DISTANCE, /* This and those below are news. */
    DISTANCE_AND_EFFORT,
    SURVIVAL,
    EFFORT_AND_GOAL,
    REWARDS
} reward;

static e2c_status reset(const e2c_frame *frame, void *user) {
    (void)user;
    uint64_t random = frame->seed;
    *frame->observations = *(float *)frame->instance = e2c_random_uniform(&random, -9, 9);
    return E2C_OK;
}

static e2c_status step(const e2c_frame *frame, void *user) {
    float x = frame->controls[0], y = frame->controls[1], *place = frame->instance;
    float effort = 0.1f * x * x + 0.3f * y * y;
    *frame->observations = *place += 0.01f * x;
    const float rewards[REWARDS] = {[TIME] = -7,
                                    [SQUARED_EFFORT] = -effort - 1,
                                    [LENGTH_OF_EFFORT] = -hypotf(x, y),
                                    [PRICED_CHOICE] = *frame->choices == 1 ? -0.01f : 0,
                                    [DISTANCE] = -fabsf(*place),
                                    [DISTANCE_AND_EFFORT] = -fabsf(*place) - 10 * effort,
                                    [SURVIVAL] = 1,
                                    [EFFORT_AND_GOAL] =
                                        (frame->step % 100 == 50 ? 100.0f : 0) - effort};
    *frame->rewards = rewards[*(reward *)user];
    return E2C_OK;
}

static e2c_progress pause_now_and_then(e2c_trainer *trainer, void *user) {
    (void)user;
    double iteration = metric_of(e2c_trainer_metrics(trainer), "iteration");
    return iteration == 4 || iteration == 22 ? E2C_PAUSE : E2C_CONTINUE;
}

START_TEST(only_a_reward_with_news_quiets_the_entropy_reward) {
    reward kind = _i;
    const uint32_t alternatives = 3;
    e2c_group group = {sizeof group,      .agent_count = 1,   .observation_size = 1,
                       .choice_count = 1, .control_count = 2, .choice_sizes = &alternatives};
    e2c_team team = {sizeof team, &group, .group_count = 1};
    e2c_env_spec spec = {
        sizeof spec,    .team = &team, .max_steps = HORIZON,          .user = &kind,
        .reset = reset, .step = step,  .instance_size = sizeof(float)};
    e2c_config *config = config_of("envs=16 rollout=100 entropy.until=0 learning_rate=0 threads=1 "
                                   "actor.layers=dense8 critic.layers=dense8");
    e2c_env *env;
    e2c_trainer *trainer;
    assert_ok(e2c_env_create(&env, &spec, config));
    assert_ok(e2c_trainer_create(&trainer, env, config));
    assert_ok(e2c_trainer_on_progress(trainer, pause_now_and_then, NULL));
    assert_ok(e2c_trainer_run(trainer));
    /* Chance gets some time to find a reward first. */
    ck_assert_double_lt(metric_of(e2c_trainer_metrics(trainer), "entropy_weight"), 0.051);
    assert_ok(e2c_trainer_run(trainer));

    double weight = metric_of(e2c_trainer_metrics(trainer), "entropy_weight");
    bool dense = kind >= DISTANCE && kind != EFFORT_AND_GOAL;
    ck_assert_msg(kind < DISTANCE ? weight > 0.9 : weight < 0.051, "the weight is %g", weight);
    ck_assert_msg(dense ? weight == 0 : weight > 0.04, "the weight is %g", weight);
    bool far_apart = kind < DISTANCE || kind == EFFORT_AND_GOAL;
    ck_assert_double_eq_tol(metric_of(e2c_trainer_metrics(trainer), "gae"), far_apart ? 0.98 : 0.9,
                            1e-6);
    e2c_trainer_destroy(trainer);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

/* Whatever is done, a step earns 1 with the chance of the toy's reward, and costs its second. */
static e2c_status pay_by_chance(const e2c_frame *frame, toy_state *state, const toy *self) {
    *frame->rewards = (float)(e2c_random_uniform(&state->random, 0, 1) < self->reward[0]);
    *frame->costs = self->reward[1];
    return E2C_OK;
}

static toy lottery(float chance, float cost) {
    return (toy){.play = pay_by_chance, .cost_count = 1, .max_steps = 1, .reward = {chance, cost}};
}

START_TEST(a_multiplier_waits_for_a_reward_but_not_for_ever) {
    static const struct {
        float reward;
        const char *keys;
        uint32_t waits; /* Iterations. 100 events fade to a sum of 300 in the fourth. */
    } cases[] = {
        {1, "", 3}, {0, "", 10}, {0, "multiplier.ease=1", 20}, {0, "multiplier.ease=0", 0}};
    toy task = lottery(cases[_i].reward, 1);
    run self =
        run_open(&task, config_of("limit=0.5 steps=4000 envs=10 rollout=10 %s", cases[_i].keys));
    for (uint32_t i = 0; i <= cases[_i].waits; i++) {
        run_iterations(self, 1);
        ck_assert_int_eq(trained(self, "multiplier/risk") > 0, i == cases[_i].waits);
    }
    run_close(self);
}
END_TEST

START_TEST(a_waiting_multiplier_can_still_fall) {
    toy task = lottery(0, 1);
    run self =
        run_open(&task, config_of("limit=2 steps=4000 envs=10 rollout=10 multiplier.initial=1"));
    run_iterations(self, 5);
    ck_assert_double_lt(trained(self, "multiplier/risk"), 0.5);
    run_close(self);
}
END_TEST

START_TEST(a_multiplier_stays_low_while_successes_are_rare_but_not_for_ever) {
    static const struct {
        const char *keys;
        float chance;
        bool held;
    } cases[] = {
        {"", 0.3f, true}, {"", 1, false}, {"", 0, false}, {"multiplier.ease=0", 0.3f, false}};
    toy task = lottery(cases[_i].chance, 1);
    run self =
        run_open(&task, config_of("limit=0.5 steps=2000 envs=2 rollout=10 %s", cases[_i].keys));
    run_iterations(self, 55);
    double halfway = trained(self, "multiplier/risk");
    ck_assert_msg(cases[_i].held ? halfway > 0 && halfway < 0.5 : halfway > 2, "%g", halfway);
    run_iterations(self, 40);
    ck_assert_double_gt(trained(self, "multiplier/risk"), 10);
    run_close(self);
}
END_TEST

START_TEST(only_a_search_that_has_found_nothing_starts_again) {
    static const struct {
        const char *keys;
        float reward;
        bool warm;
        uint32_t restarts; /* After iteration 64, and 128. By 256 the multipliers' wait is over. */
    } cases[] = {{"", 0, false, 2},
                 {"", 1, false, 0},
                 {"", 0, true, 0},
                 {"method=c-mappo-team", 0, false, 0},
                 {"multiplier.initial=1 multiplier.rate=0", 0, false, 0}};
    toy task = lottery(cases[_i].reward, 0);
    run self = run_open(&task, config_of("limit=1 steps=8000 envs=1 rollout=8 learning_rate=0 "
                                         "actor.layers=dense8 critic.layers=dense8 "
                                         "actor.learn_deviation=false %s",
                                         cases[_i].keys));
    if (cases[_i].warm) {
        e2c_policy *first;
        assert_ok(e2c_policy_create(&first, e2c_env_describe(self.env)->team, self.config));
        assert_ok(e2c_trainer_warm_start(self.trainer, first));
        e2c_policy_destroy(first);
    }
    run_iterations(self, 10);
    uint32_t restarts = 0;
    for (uint32_t iteration = 11; iteration <= 260; iteration++) {
        uint64_t before = run_digest(self);
        run_iterations(self, 1);
        if (run_digest(self) != before)
            ck_assert_uint_eq(iteration, 64u << restarts++);
    }
    ck_assert_uint_eq(restarts, cases[_i].restarts);
    run_close(self);
}
END_TEST

START_TEST(actors_start_again_if_no_multiplier_makes_them_as_safe_as_they_began) {
    toy task = lottery(1, 2);
    run self = run_open(&task, config_of("limit=1 steps=8000 envs=1 rollout=8 learning_rate=0 "
                                         "multiplier.initial=40 multiplier.rate=0"));
    run_iterations(self, 1);
    task.reward[1] = _i ? 3 : 1.9f;
    run_iterations(self, 62);
    uint64_t before = run_digest(self);
    run_iterations(self, 1);
    ck_assert_int_eq(run_digest(self) != before, _i);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, only_a_reward_with_news_quiets_the_entropy_reward, 0, REWARDS);
    tcase_add_loop_test(tests, a_multiplier_waits_for_a_reward_but_not_for_ever, 0, 4);
    tcase_add_test(tests, a_waiting_multiplier_can_still_fall);
    tcase_add_loop_test(tests, a_multiplier_stays_low_while_successes_are_rare_but_not_for_ever, 0,
                        4);
    tcase_add_loop_test(tests, actors_start_again_if_no_multiplier_makes_them_as_safe_as_they_began,
                        0, 2);
    tcase_add_loop_test(tests, only_a_search_that_has_found_nothing_starts_again, 0, 5);
}
