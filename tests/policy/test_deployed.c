/* A policy after training: the manual's sample repeats its test, and later tests stay with it. */
#include "policy/samples.h"
#include "policy/shifts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The `main` of examples/deploy.c. */
int deploy_sample(int count, char **arguments);

enum { EPISODES = 20 };

typedef struct evaluation {
    e2c_config *config;
    e2c_env *env;
    e2c_evaluator *evaluator;
    const e2c_verdict *verdict;
} evaluation;

static evaluation evaluate(const e2c_policy *policy, const char *name, const char *keys) {
    evaluation self = {.config = config_of("episodes=%d envs=6 threads=1 %s", EPISODES, keys)};
    assert_ok(shifts_create(&self.env, name, self.config));
    assert_ok(e2c_evaluator_create(&self.evaluator, policy, self.env, self.config));
    assert_ok(e2c_evaluator_run(self.evaluator));
    self.verdict = e2c_evaluator_verdict(self.evaluator);
    return self;
}

static void finish(evaluation self) {
    e2c_evaluator_destroy(self.evaluator);
    e2c_env_destroy(self.env);
    e2c_config_destroy(self.config);
}

/* Makes the test the policy's own, as a trainer does. */
static void record_as_own(e2c_policy *policy, evaluation test) {
    json_t *keys = config_to_json(test.config);
    assert_ok(policy_record(policy, "shifts", keys, e2c_verdict_json(test.verdict)));
    json_decref(keys);
}

static double return_of_sample(const char *path, uint64_t seed) {
    char seed_text[24], line[128];
    snprintf(seed_text, sizeof seed_text, "%" PRIu64, seed);
    FILE *output = tmpfile();
    fflush(stdout);
    int kept = dup(STDOUT_FILENO);
    dup2(fileno(output), STDOUT_FILENO);
    int status = deploy_sample(3, (char *[]){(char[]){"deploy"}, (char *)path, seed_text});
    fflush(stdout);
    dup2(kept, STDOUT_FILENO);
    close(kept);
    ck_assert_int_eq(status, EXIT_SUCCESS);
    rewind(output);
    ck_assert_ptr_nonnull(fgets(line, sizeof line, output));
    fclose(output);
    return strtod(strrchr(line, ' '), NULL);
}

/* The keys of a policy, and of its test. */
static const char *const deployments[][2] = {{"", ""},
                                             {"actions=greedy", ""},
                                             {"actor.shared=false", ""},
                                             {"", "env.scouts=1"},
                                             {"", "env.scouts=7"}};

START_TEST(the_sample_repeats_a_test_in_which_agents_wait_and_stop) {
    e2c_policy *policy = shifts_policy(deployments[_i][0]);
    evaluation test = evaluate(policy, "shifts", deployments[_i][1]);
    record_as_own(policy, test);
    const char *path = scratch_path("policy");
    assert_ok(e2c_policy_save(policy, path));
    for (uint32_t k = 0; k < EPISODES; k++) {
        const e2c_episode *episode = e2c_verdict_episode(test.verdict, k);
        ck_assert_double_eq_tol(return_of_sample(path, episode->seed), episode->total_reward, 1e-3);
    }
    finish(test);
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(separate_weights_do_not_serve_another_team_size) {
    e2c_policy *policy = shifts_policy("actor.shared=false");
    evaluation test = {.config = config_of("env.scouts=3")};
    assert_ok(shifts_create(&test.env, "shifts", test.config));
    assert_fails(e2c_evaluator_create(&test.evaluator, policy, test.env, test.config),
                 E2C_ERROR_ARGUMENT, "its own weights", "scouts", "expected 2 agents, found 3");
    finish(test);
    e2c_policy_destroy(policy);
}
END_TEST

static e2c_policy *saved_and_loaded(e2c_policy *policy) {
    assert_ok(e2c_policy_save(policy, scratch_path("policy")));
    e2c_policy_destroy(policy);
    assert_ok(e2c_policy_load(&policy, scratch_path("policy"), NULL));
    return policy;
}

START_TEST(a_later_verdict_stays_beside_the_earlier_ones) {
    e2c_policy *policy = shifts_policy("");
    evaluation tests[] = {
        evaluate(policy, "shifts", "limit=10"),
        evaluate(policy, "hangar", "limit=900 actions=greedy seed=5 env.scouts=4")};
    if (_i)
        record_as_own(policy, tests[0]);
    else
        assert_ok(
            e2c_policy_add_verdict(policy, tests[0].verdict, tests[0].env, tests[0].config, NULL));
    policy = saved_and_loaded(policy);
    const char *first = e2c_policy_verdict_json(policy);
    assert_fails(e2c_policy_add_verdict(policy, tests[1].verdict, tests[1].env, NULL, "a\nb"),
                 E2C_ERROR_ARGUMENT, "note");
    assert_ok(
        e2c_policy_add_verdict(policy, tests[1].verdict, tests[1].env, tests[1].config, "\"v2\""));
    ck_assert_ptr_eq(e2c_policy_verdict_json(policy), first);
    policy = saved_and_loaded(policy);

    ck_assert_str_eq(e2c_policy_verdict_json(policy), e2c_verdict_json(tests[0].verdict));
    ck_assert_str_eq(e2c_policy_conditions_json_at(policy, 0),
                     "{\"task\": \"shifts\", \"agents\": [2, 2], \"actions\": \"sampled\", "
                     "\"keys\": {\"seed\": \"1\", \"env.scouts\": \"2\"}}");
    ck_assert_str_eq(
        e2c_policy_conditions_json_at(policy, 1),
        "{\"task\": \"hangar\", \"agents\": [4, 2], \"actions\": \"greedy\", "
        "\"keys\": {\"seed\": \"5\", \"env.scouts\": \"4\"}, \"note\": \"\\\"v2\\\"\"}");
    for (uint32_t i = 0; i < 2; i++) {
        ck_assert_str_eq(e2c_policy_verdict_json_at(policy, i), e2c_verdict_json(tests[i].verdict));
        finish(tests[i]);
    }
    ck_assert(!e2c_policy_verdict_json_at(policy, 2) && !e2c_policy_conditions_json_at(policy, 2));
    ck_assert_int_eq(e2c_policy_action_mode(policy), E2C_ACTIONS_SAMPLED);
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(a_later_verdict_that_is_damaged_is_refused) {
    e2c_policy *policy = shifts_policy(""), *loaded;
    archive *file;
    assert_ok(archive_create(&file, &policy->memory));
    assert_ok(policy_write(file, policy));
    archive_set_text(file, "verdict.1", _i ? "{}" : "[");
    assert_ok(archive_save(file, scratch_path("policy")));
    assert_fails(e2c_policy_load(&loaded, scratch_path("policy"), NULL), E2C_ERROR_FORMAT,
                 _i ? "conditions.1" : "verdict.1");
    archive_destroy(file);
    e2c_policy_destroy(policy);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_sample_repeats_a_test_in_which_agents_wait_and_stop, 0,
                        sizeof deployments / sizeof *deployments);
    tcase_add_test(tests, separate_weights_do_not_serve_another_team_size);
    tcase_add_loop_test(tests, a_later_verdict_stays_beside_the_earlier_ones, 0, 2);
    tcase_add_loop_test(tests, a_later_verdict_that_is_damaged_is_refused, 0, 2);
}
