/* The signal that leads toward a chance limit which many episodes break. */
#include "constraint/episodes.h"

/* Plays one episode with no cost and one with `cost`, and updates. */
static void break_half(e2c_constraints *self, float cost) {
    float signals[CREW_AGENTS];
    for (uint32_t instance = 0; instance < 2; instance++) {
        assert_ok(e2c_constraints_begin(self, instance));
        assert_ok(e2c_constraints_step(signals, self, instance, COSTS(instance ? cost : 0)));
        assert_ok(e2c_constraints_end(self, instance));
    }
    assert_ok(e2c_constraints_update(self));
}

START_TEST(an_overrun_counts_by_its_size_in_any_units) {
    float unit = _i ? 1024 : 1;
    e2c_constraints *self = create_with(
        config_of("limit=0.1 limit.bump.kind=chance limit.bump.threshold=%g", 2 * unit));
    float signals[CREW_AGENTS];
    break_half(self, 6 * unit);
    const float costs[] = {1, 6, 14}, expected[] = {0, 1, 1.5f};
    for (int i = 0; i < 3; i++) {
        assert_ok(e2c_constraints_begin(self, 0));
        assert_ok(e2c_constraints_step(signals, self, 0, COSTS(costs[i] * unit)));
        assert_near(signals[0], expected[i]);
    }
    e2c_constraints_destroy(self);
}
END_TEST

/* Whatever its way, an episode that breaks the limit has more signal than one that keeps it. */
START_TEST(signed_costs_cannot_farm_the_guide) {
    static const char *const keys[] = {"limit=0.1", "limit=0.1 limit.bump.combine=mean",
                                       "limit=0.9 limit.bump.at_least=true"};
    e2c_constraints *self =
        create_with(config_of("%s limit.bump.kind=chance limit.bump.threshold=1", keys[_i]));
    float signals[CREW_AGENTS];
    break_half(self, 9);
    assert_ok(e2c_constraints_begin(self, 0));
    float swing = _i < 2 ? 1.125f : 0.875f;
    double total = 0;
    for (int step = 0; step < 41; step++) {
        assert_ok(e2c_constraints_step(signals, self, 0, COSTS(step % 2 ? -swing : swing)));
        total += signals[0];
    }
    ck_assert_double_gt(total, 0);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(later_costs_count_while_a_chance_limit_is_often_broken) {
    e2c_constraints *self = create("limit=0.1 limit.bump.kind=chance");
    break_half(self, 1);
    assert_ok(e2c_constraints_begin(self, 0));
    const float costs[] = {1, 0, 1}, expected[] = {1, 0, 0.5f};
    for (int step = 0; step < 3; step++) {
        float signals[CREW_AGENTS];
        assert_ok(e2c_constraints_step(signals, self, 0, COSTS(costs[step])));
        assert_near(signals[0], expected[step]);
    }
    e2c_constraints_destroy(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_overrun_counts_by_its_size_in_any_units, 0, 2);
    tcase_add_loop_test(tests, signed_costs_cannot_farm_the_guide, 0, 3);
    tcase_add_test(tests, later_costs_count_while_a_chance_limit_is_often_broken);
}
