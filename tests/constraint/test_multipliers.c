/* How a multiplier answers its cost. */
#include "constraint/episodes.h"

START_TEST(gradient_rule_follows_cost_less_limit) {
    e2c_constraints *self =
        create(GRADIENT "multiplier.scaled=false multiplier.initial=1 limit=25");
    assert_near(multiplier_after(self, _i ? 5 : 35), _i ? 0 : 2);
    e2c_constraints_destroy(self);
}
END_TEST

/* Errors 1, 0.5, -0.5, -1, 0.5. Each moves the integral by 0.1 × error, to 0.1, 0.15, 0.1, 0, 0.05.
 * Smoothed 0.5, 0.5, 0, -0.5, 0. Rise 0.5, 0, 0, 0, 0.5. */
START_TEST(pid_rule_matches_a_worked_sequence) {
    e2c_constraints *self =
        create(GAINS "multiplier.derivative=2 multiplier.scaled=false limit=10");
    const float costs[] = {11, 10.5f, 9.5f, 9, 10.5f};
    const double expected[] = {1.35, 0.4, 0.1, 0, 1.05};
    for (int i = 0; i < 5; i++)
        assert_near(multiplier_after(self, costs[i]), expected[i]);
    e2c_constraints_destroy(self);
}
END_TEST

/* A scaled error of 1 is smoothed to 0.5, for a push of (0.002 + 0.01) × 0.5 in all. That adds
 * itself to a small λ and multiplies a larger one by e^(push / 0.15), but the integral's part of it
 * adds at most 2 / 0.15 times itself. */
START_TEST(a_multiplier_rises_in_proportion_and_then_linearly) {
    const double before[] = {0, 1.5, 10},
                 after[] = {0.006, 1.5 * exp(0.04), (10 + 0.002 / 0.15) * exp(0.005 / 0.15)};
    e2c_constraints *self = create_with(
        config_of(GAINS "margin=0 limit=1 multiplier.rate=0.002 multiplier.proportional=0.01 "
                        "multiplier.initial=%g",
                  before[_i]));
    ck_assert_double_eq_tol(multiplier_after(self, 2), after[_i], 5e-4);
    e2c_constraints_destroy(self);
}
END_TEST

/* One update in 50, or in 200, sees a failure. It is limited as a chance, or as a cost of 40. */
START_TEST(a_multiplier_follows_a_failure_that_few_updates_see) {
    bool often = _i % 2, chance = _i < 2;
    e2c_constraints *self =
        create(chance ? "limit=0.001 limit.bump.kind=chance multiplier.initial=1"
                      : "limit=0.04 multiplier.initial=1");
    if (!chance)
        constraints_expect(self, 0, 40, 40);
    uint64_t random = 1;
    for (int update = 0; update < 8000; update++) {
        for (int episode = 0; episode < 10; episode++)
            run_episode(self, 0, 1,
                        COSTS(e2c_random_uniform(&random, 0, 1) < (often ? 2e-3 : 5e-4) ? 40 : 0));
        assert_ok(e2c_constraints_update(self));
    }
    double lambda = e2c_constraints_multiplier(self, 0, 0);
    ck_assert_msg(often ? lambda > 5 : lambda < 0.5, "the multiplier is %g", lambda);
    e2c_constraints_destroy(self);
}
END_TEST

/* A cost that is nothing for long, then a hundred times its limit for a while, and then gone. */
START_TEST(a_multiplier_neither_spikes_nor_stays_up) {
    e2c_constraints *self = create("limit=5");
    for (int i = 0; i < 100; i++)
        ck_assert_double_eq(multiplier_after(self, 0), 0);
    double before = 0.15;
    for (int i = 0; i < 200; i++) {
        double now = multiplier_after(self, 500);
        ck_assert_double_lt(now, 12 * before);
        before = fmax(now, 0.15);
    }
    for (int i = 0; i < 150; i++)
        multiplier_after(self, 0);
    ck_assert_double_eq(e2c_constraints_multiplier(self, 0, 0), 0);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(a_fixed_part_of_the_cost_changes_no_multiplier) {
    e2c_constraints *small = create_with(config_of(GAINS "limit=100"));
    e2c_constraints *large = create_with(config_of(GAINS "limit=10000"));
    uint64_t stream = 3;
    for (int i = 0; i < 50; i++) {
        float excess = (float)e2c_random_below(&stream, 6) - 1;
        assert_near(multiplier_after(small, 100 + excess), multiplier_after(large, 10000 + excess));
    }
    ck_assert_double_gt(e2c_constraints_multiplier(large, 0, 0), 0.5);
    e2c_constraints_destroy(small);
    e2c_constraints_destroy(large);
}
END_TEST

START_TEST(unreachable_limit_does_not_wind_up) {
    e2c_constraints *self = create(GAINS "multiplier.max=2 limit=1");
    for (int i = 0; i < 500; i++)
        ck_assert_double_le(multiplier_after(self, 100), 2);
    assert_near(e2c_constraints_multiplier(self, 0, 0), 2);
    for (int i = 0; i < 40; i++)
        multiplier_after(self, 0);
    ck_assert_double_lt(e2c_constraints_multiplier(self, 0, 0), 1.5);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(a_limit_raised_past_the_cost_loses_its_multiplier) {
    e2c_constraints *self = create("limit=1");
    for (int i = 0; i < 100; i++)
        multiplier_after(self, 10);
    assert_ok(e2c_constraints_set_limit(self, "bump", _i ? 11 : 9));
    ck_assert_int_eq(e2c_constraints_multiplier(self, 0, 0) == 0, _i);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(multiplier_holds_until_an_episode_ends) {
    e2c_constraints *self =
        create(GRADIENT "multiplier.initial=1 multiplier.scaled=false limit=999.75");
    assert_ok(e2c_constraints_begin(self, 1));
    for (int rollout = 0; rollout < 15; rollout++) {
        run_steps(self, 1, 64, COSTS(1));
        assert_ok(e2c_constraints_update(self));
        ck_assert_double_eq(e2c_constraints_multiplier(self, 0, 0), 1);
        ck_assert_double_nan(constraints_reading(self, 0).mean);
    }
    run_steps(self, 1, 40, COSTS(1));
    assert_ok(e2c_constraints_end(self, 1));
    for (int update = 0; update < 2; update++) {
        assert_ok(e2c_constraints_update(self));
        assert_near(constraints_reading(self, 0).mean, 1000);
        assert_near(e2c_constraints_multiplier(self, 0, 0), 1.025);
    }
    e2c_constraints_destroy(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, gradient_rule_follows_cost_less_limit, 0, 2);
    tcase_add_test(tests, pid_rule_matches_a_worked_sequence);
    tcase_add_loop_test(tests, a_multiplier_rises_in_proportion_and_then_linearly, 0, 3);
    tcase_add_loop_test(tests, a_multiplier_follows_a_failure_that_few_updates_see, 0, 4);
    tcase_add_test(tests, a_multiplier_neither_spikes_nor_stays_up);
    tcase_add_test(tests, a_fixed_part_of_the_cost_changes_no_multiplier);
    tcase_add_test(tests, unreachable_limit_does_not_wind_up);
    tcase_add_loop_test(tests, a_limit_raised_past_the_cost_loses_its_multiplier, 0, 2);
    tcase_add_test(tests, multiplier_holds_until_an_episode_ends);
}
