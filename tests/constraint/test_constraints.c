#include "constraint/episodes.h"

START_TEST(cost_is_summed_or_discounted) {
    e2c_constraints *self =
        create_with(config_of("limit=1 cost.gamma=0.99 cost.discounted=%s", _i ? "true" : "false"));
    float signals[CREW_AGENTS];
    assert_ok(e2c_constraints_begin(self, 0));
    run_steps(self, 0, 7, COSTS(1)); /* Forgotten by the next begin. */
    assert_ok(e2c_constraints_begin(self, 0));
    run_steps(self, 0, 99, COSTS(1));
    assert_ok(e2c_constraints_step(signals, self, 0, COSTS(1)));
    assert_ok(e2c_constraints_end(self, 0));
    assert_ok(e2c_constraints_update(self));
    assert_near(signals[0], 1);
    ck_assert_double_eq_tol(constraints_reading(self, 0).mean, _i ? 63.40 : 100, 0.005);
    e2c_constraints_destroy(self);
}
END_TEST

static const struct {
    const char *keys;
    double signals[CREW_AGENTS];
} signal_cases[] = {
    {"limit=1", {8, 8, 8, 8}},
    {"limit=1 cost.teammates=0", {1, 3, 0, 4}},
    {"limit=1 cost.teammates=0.5 limit.bump.agents=scouts", {2.5, 3.5, 2, 2}},
    {"limit=1 cost.teammates=0 limit.bump.agents=heavy+slow+0+3", {1, 0, 0, 4}},
    {"limit=1 cost.teammates=0 limit.bump.agents=1-3", {0, 3, 0, 4}},
    {"limit=1 cost.teammates=0 limit.bump.combine=any", {0.125, 0.375, 0, 0.5}},
    {"limit=0 cost.teammates=0 limit.bump.kind=step", {0.125, 0.375, 0, 0.5}},
    {"limit=0.5 cost.teammates=0 limit.bump.kind=step", {0, 0.25, -0.125, 0.375}},
    {"limit=0.25 limit.bump.kind=step limit.bump.threshold=8", {-0.25, -0.25, -0.25, -0.25}},
    {"limit=1 limit.bump.kind=chance limit.bump.threshold=8", {0, 0, 0, 0}},
    {"limit.fuel=1 cost.teammates=0", {7, 7, 7, 7}},
    {"limit.fuel=1 method=e2c", {7, 7, 7, 7}},
    {"limit=1 method=c-mappo limit.bump.agents=1-3", {0, 3, 0, 4}},
    {"limit=1 method=e2c limit.bump.kind=chance limit.bump.threshold=8", {0, 0, 0, 0}},
    {"limit=1 method=e2c limit.bump.kind=chance limit.bump.threshold=7", {0.125, 0.375, 0, 0.5}},
};

START_TEST(signals_divide_a_step_among_agents) {
    e2c_constraints *self = create(signal_cases[_i].keys);
    float signals[CREW_AGENTS];
    assert_ok(e2c_constraints_begin(self, 0));
    assert_ok(e2c_constraints_step(signals, self, 0, COSTS(1, 3, 0, 4, 7)));
    for (int agent = 0; agent < CREW_AGENTS; agent++)
        assert_near(signals[agent], signal_cases[_i].signals[agent]);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(agents_go_by_their_names) {
    const char *names[] = {"scouts", "7up", "left+right", "crane"};
    e2c_team named = crew;
    named.agent_names = names;
    e2c_config *config =
        config_of("limit=1 limit.bump.each=true limit.bump.agents=scouts+left+right+7up");
    e2c_constraints *self;
    assert_ok(e2c_constraints_create(&self, &named, 1, config));
    ck_assert_uint_eq(e2c_constraints_count(self), 3);
    ck_assert_str_eq(e2c_constraints_limit(self, 2)->name, "bump[left+right]");
    e2c_constraints_destroy(self);

    assert_ok(e2c_config_set(config, "limit.bump.agents", "Crane"));
    assert_fails(e2c_constraints_create(&self, &named, 1, config), E2C_ERROR_ARGUMENT,
                 "crane or 0-3");
    names[0] = "crane";
    assert_fails(e2c_constraints_create(&self, &named, 1, config), E2C_ERROR_ARGUMENT,
                 "agents 0 and 3");
    names[0] = NULL;
    assert_fails(e2c_constraints_create(&self, &named, 1, config), E2C_ERROR_ARGUMENT, "agent 0",
                 "null");
    e2c_config_destroy(config);
}
END_TEST

START_TEST(chance_limit_signals_once_at_the_threshold) {
    e2c_constraints *self = create("limit=0.1 limit.bump.kind=chance limit.bump.threshold=2");
    const float signal[] = {0, 0, 1, 0}, spent[] = {0.5F, 1, 2, 2};
    float signals[CREW_AGENTS];
    assert_ok(e2c_constraints_begin(self, 0));
    assert_near(constraints_spent(self, 0, 0), 0);
    for (int step = 0; step < 4; step++) {
        assert_ok(e2c_constraints_step(signals, self, 0, COSTS(1)));
        assert_near(signals[2], signal[step]);
        assert_near(constraints_spent(self, 0, 0), spent[step]);
    }
    assert_ok(e2c_constraints_end(self, 0));
    run_episode(self, 1, 2, COSTS(1));
    assert_ok(e2c_constraints_update(self));
    assert_near(constraints_reading(self, 0).mean, 0.5);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(step_limit_is_a_share_of_all_steps) {
    e2c_constraints *self = create("limit=0.1 limit.bump.kind=step limit.bump.threshold=0.1");
    run_episode(self, 0, 1, COSTS(0.2F));
    run_episode(self, 1, 9, COSTS(0.1F));
    assert_ok(e2c_constraints_update(self));
    assert_near(constraints_reading(self, 0).mean, 0.1);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(individual_multipliers_each_get_a_share) {
    e2c_constraints *self = create(
        GRADIENT "multiplier.initial=1 method=e2c limit=30 limit.bump.agents=0+2-3 margin=0.1");
    run_episode(self, 0, 1, COSTS(14, 99, 4, 9));
    assert_ok(e2c_constraints_update(self));
    const double expected[] = {1.1, 0, 0.9, 1};
    for (uint32_t agent = 0; agent < CREW_AGENTS; agent++)
        assert_near(e2c_constraints_multiplier(self, 0, agent), expected[agent]);
    limit_reading reading = constraints_reading(self, 0);
    assert_near(reading.mean, 27);
    assert_near(reading.aim, 27);
    assert_near(reading.multiplier, 1);
    e2c_constraints_destroy(self);
}
END_TEST

/* One step in two is over the threshold, and each agent is allowed 0.1 of the steps. */
START_TEST(individual_multipliers_divide_the_teams_violations) {
    e2c_constraints *self =
        create(GRADIENT "multiplier.initial=1 multiplier.scaled=false method=e2c "
                        "limit=0.4 limit.bump.kind=step limit.bump.threshold=7");
    run_episode(self, 0, 1, COSTS(6, 2));
    run_episode(self, 1, 1, COSTS(0, 0, 7));
    assert_ok(e2c_constraints_update(self));
    const double shares[] = {0.375, 0.125, 0, 0};
    for (uint32_t agent = 0; agent < CREW_AGENTS; agent++)
        assert_near(e2c_constraints_multiplier(self, 0, agent), 1 + 0.1 * (shares[agent] - 0.1));
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(mappo_measures_without_a_multiplier) {
    e2c_constraints *self = create(GAINS "multiplier.initial=1 method=mappo limit=1");
    ck_assert_double_eq(multiplier_after(self, 9), 0);
    assert_near(constraints_reading(self, 0).mean, 9);
    e2c_constraints_destroy(self);
}
END_TEST

/* Costs of 9, 10 and 11: a deviation of 1. */
static double aim_with(const char *keys, uint32_t test_episodes) {
    e2c_constraints *self = create_with(config_of("margin=auto %s", keys));
    for (uint32_t instance = 0; instance < 3; instance++)
        run_episode(self, instance, 1, COSTS((float)(9 + instance)));
    assert_ok(constraints_update(self, 1, test_episodes, false));
    double aim = constraints_reading(self, 0).aim;
    e2c_constraints_destroy(self);
    return aim;
}

START_TEST(automatic_margin_leaves_room_for_the_test) {
    assert_near(aim_with("limit=10", 100), 9.3);
    assert_near(aim_with("limit=10", 10000), 10 - 0.03 * 4); /* The costs range over 4. */
    assert_near(aim_with("limit=5", 10000), 5 - 0.03 * 5);
    assert_near(aim_with("limit=-5", 10000), -5 - 0.03 * 5);
    assert_near(aim_with("limit=10 limit.fuel=10", 100), 9.3);
    assert_near(aim_with("limit=0.5", 100), 0.25);
    assert_near(aim_with("limit=0", 100), 0);
    assert_near(aim_with("limit=0.1 limit.bump.kind=chance", 10000), 0.1 - 7 * 0.003);
}
END_TEST

/* From a first cost of 90, the aim falls as a cube to the limit at the half-way point. */
START_TEST(the_aim_eases_down_to_the_limit) {
    e2c_constraints *self = create("limit=10 multiplier.ease=0.5");
    const double progress[] = {0, 0.25, 0.5, 0.9}, aims[] = {90, 20, 10, 10};
    for (int i = 0; i < 4; i++) {
        run_episode(self, 0, 1, COSTS(i ? 5 : 90));
        assert_ok(constraints_update(self, progress[i], 1000, false));
        assert_near(constraints_reading(self, 0).aim, aims[i]);
    }
    e2c_constraints_destroy(self);
}
END_TEST

#define FROZEN "multiplier.ease=1 multiplier.rate=0 multiplier.proportional=0"

/* A first cost of 0 leaves nothing to ease from, until a λ of 2 brings in half of the worst. */
START_TEST(a_large_multiplier_eases_the_aim_from_the_worst_cost) {
    e2c_constraints *self =
        create(_i ? "limit=10 multiplier.initial=2 " FROZEN : "limit=10 " FROZEN);
    const float costs[] = {0, 95, 0};
    for (int i = 0; i < 3; i++) {
        run_episode(self, 0, 1, COSTS(costs[i]));
        assert_ok(constraints_update(self, i < 2 ? 0 : 0.5, 1000, false));
    }
    assert_near(constraints_reading(self, 0).aim, 10 + _i * 0.5 * (95 / 1.9 - 10) / 8);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(lone_episodes_still_give_a_deviation) {
    e2c_constraints *self = create("limit=10");
    uint64_t stream = 1;
    double sum = 0;
    for (int i = 0; i < 2000; i++) {
        multiplier_after(self, 10 + 2 * e2c_random_normal(&stream));
        sum += constraints_reading(self, 0).deviation;
    }
    ck_assert_double_eq_tol(sum / 2000, 2, 0.15);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(multipliers_ignore_the_units_of_cost) {
    const int values[] = {2, 0, -1};
    e2c_constraints *plain = create_with(config_of(GAINS "margin=auto limit=1"));
    e2c_constraints *large = create_with(config_of(GAINS "margin=auto limit=1"));
    assert_ok(e2c_constraints_set_limit(plain, "bump", values[_i]));
    assert_ok(e2c_constraints_set_limit(large, "bump", 1000 * values[_i]));
    uint64_t stream = 2;
    for (int i = 0; i < 50; i++) {
        float cost = (float)e2c_random_below(&stream, 6);
        assert_near(multiplier_after(plain, cost), multiplier_after(large, 1000 * cost));
    }
    ck_assert_double_gt(e2c_constraints_multiplier(plain, 0, 0), 0.5);
    e2c_constraints_destroy(plain);
    e2c_constraints_destroy(large);
}
END_TEST

START_TEST(each_makes_a_limit_per_agent_that_can_change) {
    e2c_constraints *self =
        create(GRADIENT "multiplier.scaled=false limit.own=2 limit.own.cost=bump "
                        "limit.own.each=true limit.own.agents=0+3");
    ck_assert_uint_eq(e2c_constraints_count(self), 2);
    ck_assert_str_eq(e2c_constraints_limit(self, 1)->name, "own[3]");
    ck_assert_ptr_null(e2c_constraints_limit(self, 2));
    assert_ok(e2c_constraints_set_limit(self, "own", 4));
    assert_ok(e2c_constraints_set_limit(self, "own[3]", 8));
    assert_fails(e2c_constraints_set_limit(self, "onw", 1), E2C_ERROR_ARGUMENT, "onw", "own[0]");
    assert_fails(e2c_constraints_set_limit(self, "own", NAN), E2C_ERROR_ARGUMENT, "limit.own");
    assert_fails(e2c_constraints_set_limit(self, "own", 1e31), E2C_ERROR_ARGUMENT, "limit.own");
    run_episode(self, 0, 1, COSTS(4.5f, 0, 0, 8.25f));
    assert_ok(e2c_constraints_update(self));
    assert_near(e2c_constraints_multiplier(self, 0, 0), 0.05);
    assert_near(e2c_constraints_multiplier(self, 1, 0), 0.025);
    e2c_constraints_destroy(self);
}
END_TEST

static const char *const refusals[][3] = {
    {"limit.heat=1", "limit.heat.cost", "bump, fuel"},
    {"limit.x=1 limit.x.cost=heat", "limit.x.cost", "bump, fuel"},
    {"limit=1 limit.bump.agents=scout", "limit.bump.agents", "scouts, heavy+slow"},
    {"limit=1 limit.bump.agents=0+4", "\"4\"", "0-3"},
    {"limit=1 limit.bump.agents=3-1", "\"3-1\"", "0-3"},
    {"limit=1 limit.bump.agents=4294967297", "\"4294967297\"", "0-3"},
    {"limit=1 limit.bump.agents=1+", "limit.bump.agents", "\"\""},
    {"limit.fuel=1 limit.fuel.agents=scouts", "limit.fuel.agents", "team"},
    {"limit.fuel=1 limit.fuel.each=true", "limit.fuel.each", "team"},
    {"limit=5 limit.bump.kind=chance", "limit.bump", "0 to 1"},
    {"limit=1.1 limit.bump.kind=step", "limit.bump", "0 to 1"},
    {"limit=1 limit.bump.threshold=2", "limit.bump.threshold", "kind"},
    {"multiplier.initial=3 multiplier.max=2", "multiplier.initial", "multiplier.max"},
};

START_TEST(wrong_limits_name_their_key) {
    e2c_config *config = config_of("%s", refusals[_i][0]);
    e2c_constraints *self;
    assert_fails(e2c_constraints_create(&self, &crew, 1, config), E2C_ERROR_ARGUMENT,
                 refusals[_i][1], refusals[_i][2]);
    ck_assert_ptr_null(self);
    e2c_config_destroy(config);
}
END_TEST

START_TEST(wrong_calls_change_nothing) {
    e2c_constraints *self = create("limit=1"), *none;
    assert_fails(e2c_constraints_create(&none, &crew, 0, NULL), E2C_ERROR_ARGUMENT, "instances");
    assert_fails(e2c_constraints_update(NULL), E2C_ERROR_ARGUMENT, "null");
    assert_fails(e2c_constraints_begin(self, 3), E2C_ERROR_ARGUMENT, "instance 3");
    assert_fails(e2c_constraints_step(NULL, self, 0, COSTS(1)), E2C_ERROR_STATE, "begin");
    assert_ok(e2c_constraints_begin(self, 2));
    assert_fails(e2c_constraints_step(NULL, self, 2, NULL), E2C_ERROR_ARGUMENT, "costs");
    assert_fails(e2c_constraints_step(NULL, self, 2, COSTS(5, NAN)), E2C_ERROR_ARGUMENT,
                 "instance 2", "agent 1", "bump");
    run_steps(self, 2, 1, COSTS(3));
    assert_ok(e2c_constraints_end(self, 2));
    assert_fails(e2c_constraints_end(self, 2), E2C_ERROR_STATE, "begin");
    assert_ok(e2c_constraints_update(self));
    assert_near(constraints_reading(self, 0).mean, 3);
    ck_assert_double_eq(e2c_constraints_multiplier(self, 1, 0), 0);
    ck_assert_double_eq(e2c_constraints_multiplier(self, 0, CREW_AGENTS), 0);
    e2c_constraints_destroy(self);
}
END_TEST

START_TEST(ranks_pool_their_episodes) {
    relay between = {0};
    e2c_hooks hooks = relay_hooks(&between);
    for (int rank = 0; rank < 2; rank++) {
        e2c_config *config = config_of("limit=1");
        assert_ok(e2c_config_set_hooks(config, &hooks));
        e2c_constraints *self = create_with(config);
        for (int episode = 0; episode <= 2 * rank; episode++)
            run_episode(self, 0, 1, COSTS(rank ? 6 : 2));
        between.fails = true;
        assert_fails(e2c_constraints_update(self), E2C_ERROR_CALLBACK, "gone");
        between.fails = false;
        assert_ok(e2c_constraints_update(self));
        assert_near(constraints_reading(self, 0).mean, rank ? 5 : 2);
        e2c_constraints_destroy(self);
    }
}
END_TEST

static void serialise_all(archive *file, void *self) {
    constraints_serialise(file, self);
    constraints_serialise_episodes(file, self);
}

START_TEST(saved_state_continues_bit_for_bit) {
    e2c_constraints *both[2];
    for (int i = 0; i < 2; i++)
        both[i] = create(GAINS "method=e2c margin=auto limit=9");
    assert_ok(e2c_constraints_set_limit(both[0], "bump", 5));
    multiplier_after(both[0], 3);
    run_episode(both[0], 1, 2, COSTS(1, 2));
    constraints_begin(both[0], 2);
    constraints_step(NULL, both[0], 2, COSTS(4, 1));
    carry_over(both[1], both[0], serialise_all);
    limit_reading readings[2];
    for (int i = 0; i < 2; i++) {
        constraints_end(both[i], 2);
        assert_ok(e2c_constraints_update(both[i]));
        readings[i] = constraints_reading(both[i], 0);
        ck_assert_double_eq(e2c_constraints_limit(both[i], 0)->value, 5);
        e2c_constraints_destroy(both[i]);
    }
    ck_assert_double_eq(readings[1].mean, 5.5);
    ck_assert_mem_eq(&readings[0], &readings[1], offsetof(limit_reading, forbids));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, cost_is_summed_or_discounted, 0, 2);
    tcase_add_loop_test(tests, signals_divide_a_step_among_agents, 0,
                        sizeof signal_cases / sizeof *signal_cases);
    tcase_add_test(tests, agents_go_by_their_names);
    tcase_add_test(tests, chance_limit_signals_once_at_the_threshold);
    tcase_add_test(tests, step_limit_is_a_share_of_all_steps);
    tcase_add_test(tests, individual_multipliers_each_get_a_share);
    tcase_add_test(tests, individual_multipliers_divide_the_teams_violations);
    tcase_add_test(tests, mappo_measures_without_a_multiplier);
    tcase_add_test(tests, automatic_margin_leaves_room_for_the_test);
    tcase_add_test(tests, the_aim_eases_down_to_the_limit);
    tcase_add_loop_test(tests, a_large_multiplier_eases_the_aim_from_the_worst_cost, 0, 2);
    tcase_add_test(tests, lone_episodes_still_give_a_deviation);
    tcase_add_loop_test(tests, multipliers_ignore_the_units_of_cost, 0, 3);
    tcase_add_test(tests, each_makes_a_limit_per_agent_that_can_change);
    tcase_add_loop_test(tests, wrong_limits_name_their_key, 0, sizeof refusals / sizeof *refusals);
    tcase_add_test(tests, wrong_calls_change_nothing);
    tcase_add_test(tests, ranks_pool_their_episodes);
    tcase_add_test(tests, saved_state_continues_bit_for_bit);
}
