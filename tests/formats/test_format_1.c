/* Files that release 1.0 wrote, which every later release must open whole. Never rewrite them.
 * Each checkpoint is from iteration 39 of the 40 that led to its policy. */
#include "support/toy.h"

#include <stdio.h>

static const struct {
    const char *task;
    double policy_actions, checkpoint_actions; /* From weighted_actions, when they were written. */
} runs[] = {{"rover", 19.74110, 22.76225}, {"safe-spread", 449.00000, 449.00000}};

static const char *fixture(int index, const char *ending) {
    static char path[128];
    snprintf(path, sizeof path, "tests/formats/1/%s%s", runs[index].task, ending);
    return path;
}

static double weighted_actions(const e2c_policy *policy) {
    e2c_agent *agent;
    assert_ok(e2c_agent_create(&agent, policy, 1, E2C_ACTIONS_TESTED));
    e2c_agent_reset(agent, 7);
    uint64_t stream = 1;
    double sum = 0;
    for (int step = 1; step <= 20; step++) {
        float observation[18], controls[2] = {0};
        int32_t choice = 0;
        for (int i = 0; i < 18; i++)
            observation[i] = e2c_random_uniform(&stream, 0, 1);
        assert_ok(e2c_agent_act(&choice, controls, agent, observation, NULL));
        sum += step * ((double)choice + controls[0] - controls[1]);
    }
    e2c_agent_destroy(agent);
    return sum;
}

START_TEST(a_policy_acts_as_it_did) {
    e2c_policy *policy;
    assert_ok(e2c_policy_load(&policy, fixture(_i, "-policy.safetensors"), NULL));
    ck_assert_str_eq(e2c_policy_task(policy), runs[_i].task);
    ck_assert_ptr_nonnull(strstr(e2c_policy_verdict_json(policy), "collision"));
    ck_assert_double_eq_tol(weighted_actions(policy), runs[_i].policy_actions, 1e-3);
    e2c_policy_destroy(policy);
}
END_TEST

START_TEST(a_checkpoint_resumes_to_its_verdict) {
    run self = {.config = config_of("threads=1")};
    assert_ok(e2c_config_read(self.config, fixture(_i, ".ini")));
    assert_ok(e2c_task_create(&self.env, runs[_i].task, self.config));
    assert_ok(e2c_trainer_create(&self.trainer, self.env, self.config));
    assert_ok(e2c_trainer_resume(self.trainer, fixture(_i, "-checkpoint.safetensors")));
    ck_assert_double_eq(trained(self, "steps"), 3900);
    ck_assert_double_eq_tol(weighted_actions(e2c_trainer_policy(self.trainer)),
                            runs[_i].checkpoint_actions, 1e-3);
    assert_ok(e2c_trainer_run(self.trainer));
    ck_assert_double_eq(trained(self, "steps"), 4000);
    ck_assert_double_eq(tested(self, "episodes"), 8);
    run_close(self);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_policy_acts_as_it_did, 0, 2);
    tcase_add_loop_test(tests, a_checkpoint_resumes_to_its_verdict, 0, 2);
}
