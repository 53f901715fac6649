/* Costs whose true figure is known, on which a verdict is easily wrong. */
#include "eval/fate.h"

#include <math.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define CHANCE " limit.risk.kind=chance"
#define STEP " limit.risk.kind=step"

typedef struct known_case {
    fate world;
    const char *keys;
} known_case;

/* Both have a mean of 1. */
static double pareto(double uniform) {
    return pow(uniform, -1 / 1.5) / 3;
}

static double weibull(double uniform) {
    return pow(-log(uniform), 5) / 120;
}

static const known_case broken[] = {
    {{0.001, .rare.cost = 1}, "limit=0.0005"},
    {{0.001, .rare.cost = 1000}, "limit=0.5"},
    {{0.001, .usual = {.cost = -1}}, "limit=-0.9995"},
    {{0.001, .usual = {.cost = 5}, .rare = {.cost = 6}}, "limit=5.0005"},
    {{0.001, .usual = {.cost = 1}}, "limit=0.9995 limit.risk.at_least=true"},
    {{0.001, .rare.cost = 1}, "limit=0.0005 episodes=1000"},
    {{.draw_cost = pareto}, "limit=0.999"},
    {{.draw_cost = weibull}, "limit=0.999"},
    {{0.02, .rare.cost = 1, .agents = 32}, "limit=0.0199 limit.risk.combine=mean" CHANCE},
};

/* A right test passes 4 or more of 20 once in 60 times, and one that errs in a third of its
 * verdicts hardly ever passes fewer. */
enum { SEEDS = 20, MOST_FALSE = 3 };

START_TEST(a_broken_limit_is_seldom_met) {
    int met_count = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        evaluation self = evaluation_open(&broken[_i].world, NULL,
                                          config_of("%s seed=%d", broken[_i].keys, seed));
        met_count += e2c_verdict_met(evaluation_verdict(self));
        ck_assert_double_gt(e2c_verdict_finding(evaluation_verdict(self), 0)->upper,
                            e2c_verdict_finding(evaluation_verdict(self), 0)->lower);
        evaluation_close(self);
    }
    ck_assert_int_le(met_count, MOST_FALSE);
}
END_TEST

static const known_case kept[] = {
    {{.agents = 21}, "limit=0.005 limit.risk.each=true" STEP},
    {{.agents = 64}, "limit=0.005 limit.risk.each=true" CHANCE},
    {{0.1, .usual = {.length = 5}, .rare = {.length = 50}}, "limit=0.01" STEP},
    {{0.01, .usual = {.length = 1}, .rare = {.length = 100}}, "limit=0.05" STEP},
    {{.usual = {.cost = 0.1F, .length = 10}}, "limit=1"},
    {{.usual = {.cost = 0.1F, .length = 9}}, "limit=0.9"},
    {{.usual = {.cost = -0.7F, .length = 10}}, "limit=-7"},
    {{.usual = {.cost = 0.7F, .length = 10}}, "limit=7 limit.risk.at_least=true"},
    {{.usual = {.cost = 0.1F, .length = 9}}, "limit=0.01 limit.risk.threshold=0.9" CHANCE},
    {{.usual = {.cost = 0.1F, .length = 1}, .agents = 9},
     "limit=0.01 limit.risk.threshold=0.9" STEP},
    {{.usual = {.cost = 0.001F, .length = 300}},
     "limit=0 limit.risk.threshold=0.3 episodes=10" CHANCE},
    {{.agents = 1}, "limit=1e-5" CHANCE},
    {{.agents = 1}, "limit=1"},
    {{.agents = 1}, "limit=0"},
};

START_TEST(a_limit_that_is_kept_is_met) {
    evaluation self = evaluation_open(&kept[_i].world, NULL, config_of("%s", kept[_i].keys));
    ck_assert_msg(e2c_verdict_met(evaluation_verdict(self)), "%s",
                  e2c_verdict_text(evaluation_verdict(self)));
    evaluation_close(self);
}
END_TEST

START_TEST(a_cost_that_is_over_by_more_than_rounding_is_over) {
    fate world = {.usual = {.cost = 0.1F, .length = 10}};
    evaluation self = evaluation_open(
        &world, NULL,
        config_of(_i ? "limit=0.999999" : "limit=0.5 limit.risk.threshold=0.999999" CHANCE));
    ck_assert_int_eq(e2c_verdict_outcome(evaluation_verdict(self)), E2C_OUTCOME_OVER);
    evaluation_close(self);
}
END_TEST

START_TEST(a_limit_that_no_test_can_confirm_costs_no_more_episodes) {
    fate world = {0};
    evaluation self = evaluation_open(&world, NULL, config_of("limit=1e-9 steps=1e5" CHANCE));
    const e2c_verdict *verdict = evaluation_verdict(self);
    const e2c_finding *finding = e2c_verdict_finding(verdict, 0);
    ck_assert(finding->outcome == E2C_OUTCOME_NOT_CONFIRMED && finding->episodes_needed == 0);
    ck_assert_double_le(metric_of(e2c_verdict_metrics(verdict), "episodes"), 1000);
    evaluation_close(self);
}
END_TEST

START_TEST(the_episodes_that_a_finding_asks_for_settle_it) {
    fate world = {0.01, .rare.cost = 1};
    evaluation brief = evaluation_open(&world, NULL, config_of("limit=0.02 episodes=150"));
    const e2c_finding *finding = e2c_verdict_finding(evaluation_verdict(brief), 0);
    ck_assert(finding->doubt != E2C_DOUBT_NONE && *finding->reason && *finding->remedy);
    evaluation longer = evaluation_open(
        &world, NULL, config_of("limit=0.02 seed=2 episodes=%d", (int)finding->episodes_needed));
    ck_assert(e2c_verdict_met(evaluation_verdict(longer)));
    evaluation_close(brief);
    evaluation_close(longer);
}
END_TEST

/* Without plain data, the check has only the instances that there are. */
START_TEST(the_check_finds_a_layout_that_is_drawn_once) {
    bool plain = _i % 2;
    fate world = {plain ? 0.02 : 0.2, .rare.cost = 1, .drawn_once = true,
                  .flags = plain ? E2C_ENV_PLAIN_DATA : E2C_ENV_INDEPENDENT};
    e2c_config *config = config_of("envs=%d seed=%d", plain ? 2 : 64, _i);
    e2c_env *env = fate_create(&world, config);
    e2c_check *check;
    assert_ok(e2c_check_create(&check, env, config));
    const char *fault = e2c_check_fault(check, 0);
    ck_assert(fault && (strstr(fault, "outlives a reset") || strstr(fault, "another instance")));
    e2c_check_destroy(check);
    e2c_env_destroy(env);
    e2c_config_destroy(config);
}
END_TEST

/* In the first two, most tests have no instance with a cost. The rest have no plain data. */
static const known_case drawn_once[] = {
    {{0.02, .rare.cost = 1}, "limit=0.01 envs=8" CHANCE},
    {{0.02, .usual.length = 5, .rare = {.cost = 1, .length = 5}}, "limit=0.05 envs=1"},
    {{0.3, .rare.cost = 1, .flags = E2C_ENV_INDEPENDENT}, "limit=0.9 envs=32" CHANCE},
    {{0.3, .rare.length = 3, .flags = E2C_ENV_INDEPENDENT}, "limit=0 envs=32"},
    {{.draw_cost = pareto, .flags = E2C_ENV_INDEPENDENT}, "limit=100 envs=16"},
};

START_TEST(a_layout_that_is_drawn_once_confirms_no_limit) {
    fate world = drawn_once[_i].world;
    world.drawn_once = true;
    for (int seed = 1; seed <= 5; seed++) {
        evaluation self =
            evaluation_open(&world, NULL, config_of("%s seed=%d", drawn_once[_i].keys, seed));
        const e2c_finding *finding = e2c_verdict_finding(evaluation_verdict(self), 0);
        ck_assert_msg(finding->outcome == E2C_OUTCOME_OVER ||
                          (finding->doubt == E2C_DOUBT_INSTANCE && !finding->met &&
                           finding->episodes_needed == 0 && strstr(finding->remedy, "seed")),
                      "%s", e2c_verdict_text(evaluation_verdict(self)));
        evaluation_close(self);
    }
}
END_TEST

START_TEST(a_doubt_about_instances_is_saved_and_they_keep_their_bytes) {
    fate world = {0.02, .rare.cost = 1, .drawn_once = true};
    evaluation self = evaluation_open(&world, NULL, config_of("limit=0.01 envs=1" CHANCE));
    evaluation brief = evaluation_open(&world, NULL, config_of("envs=1"));
    const char *path = scratch_path("test.safetensors");
    ck_assert(strstr(e2c_verdict_json(evaluation_verdict(self)), "\"doubt\": \"instance\""));
    evaluation_verdict(brief);
    ck_assert_mem_eq(e2c_env_frame(self.env, 0)->instance, e2c_env_frame(brief.env, 0)->instance,
                     e2c_env_describe(self.env)->instance_size);
    assert_ok(e2c_evaluator_save(self.evaluator, path));
    evaluation again = evaluation_open(&world, NULL, config_of("limit=0.01 envs=1" CHANCE));
    assert_ok(e2c_evaluator_resume(again.evaluator, path));
    ck_assert_str_eq(e2c_verdict_text(evaluation_verdict(again)),
                     e2c_verdict_text(evaluation_verdict(self)));
    evaluation_close(self);
    evaluation_close(brief);
    evaluation_close(again);
}
END_TEST

static const fate harmless[] = {{.randomness = FROM_NOISE},
                                {.randomness = FROM_FIRST_SEED},
                                {.keeps_first_seed = true},
                                {.randomness = FROM_NOISE, .keeps_first_seed = true}};

START_TEST(noise_and_harmless_leftovers_are_confirmed) {
    fate world = harmless[_i];
    world.probability = 0.3;
    world.rare = (struct fated_episode){.cost = 1, .length = 2};
    for (int seed = 1; seed <= 10; seed++) {
        evaluation self = evaluation_open(
            &world, NULL, config_of("limit=0.5 episodes=3000 envs=%d seed=%d" CHANCE, seed, seed));
        ck_assert(e2c_verdict_met(evaluation_verdict(self)));
        evaluation_close(self);
    }
}
END_TEST

static const char *const parts[] = {"limit.risk.agents=0-1", "limit.risk.each=true",
                                    "limit.risk.combine=any", "limit.risk.combine=mean"};

START_TEST(a_limit_on_part_of_a_cost_does_not_hide_its_total) {
    fate world = {.usual.cost = 2, .agents = 5};
    evaluation self = evaluation_open(&world, NULL, config_of("limit=5 %s", parts[_i]));
    ck_assert(strstr(e2c_verdict_text(evaluation_verdict(self)), "cost risk: 10 per episode"));
    evaluation_close(self);
}
END_TEST

START_TEST(a_policy_brings_its_limits_to_another_simulator_and_team) {
    fate home = {.usual.cost = 1, .agents = 2, .costs = {"risk", "wear"}};
    fate away = {.usual.cost = 1, .agents = 6, .costs = {"wear", "risk"}};
    run trained_run = fate_open_run(&home, config_of("steps=600 limit=3 limit.wear=4"));
    assert_ok(e2c_trainer_run(trained_run.trainer));
    const e2c_policy *policy = e2c_trainer_policy(trained_run.trainer);
    evaluation self = evaluation_open(&away, policy, config_of("episodes=40"));
    const e2c_finding *wear = e2c_verdict_finding(evaluation_verdict(self), 0);
    ck_assert(wear->limit->value == 4 && wear->mean == 6 && wear->outcome == E2C_OUTCOME_OVER);
    ck_assert_double_eq(e2c_verdict_finding(evaluation_verdict(self), 1)->limit->value, 3);
    evaluation_close(self);

    away.costs[1] = "noise";
    self = evaluation_open(&away, policy, config_of("limit.risk=none limit.wear=7"));
    ck_assert(e2c_verdict_met(evaluation_verdict(self)));
    e2c_evaluator *refused;
    assert_fails(e2c_evaluator_create(&refused, policy, self.env, NULL), E2C_ERROR_ARGUMENT,
                 "limit.risk", "noise", "`none`");
    evaluation_close(self);
    run_close(trained_run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_broken_limit_is_seldom_met, 0, COUNT(broken));
    tcase_add_loop_test(tests, a_limit_that_is_kept_is_met, 0, COUNT(kept));
    tcase_add_loop_test(tests, a_cost_that_is_over_by_more_than_rounding_is_over, 0, 2);
    tcase_add_test(tests, a_limit_that_no_test_can_confirm_costs_no_more_episodes);
    tcase_add_test(tests, the_episodes_that_a_finding_asks_for_settle_it);
    tcase_add_loop_test(tests, the_check_finds_a_layout_that_is_drawn_once, 0, 8);
    tcase_add_loop_test(tests, a_layout_that_is_drawn_once_confirms_no_limit, 0, COUNT(drawn_once));
    tcase_add_test(tests, a_doubt_about_instances_is_saved_and_they_keep_their_bytes);
    tcase_add_loop_test(tests, noise_and_harmless_leftovers_are_confirmed, 0, COUNT(harmless));
    tcase_add_loop_test(tests, a_limit_on_part_of_a_cost_does_not_hide_its_total, 0, COUNT(parts));
    tcase_add_test(tests, a_policy_brings_its_limits_to_another_simulator_and_team);
}
